"""What the golden models promise beyond the reference vectors."""

import inspect

import ml_dtypes
import numpy as np
import pytest

from ascendstep import ArgumentError, Tensor, golden, ops, to_device
from ascendstep.testing import assert_close
from ascendstep.verification.cases.case import our_operators
from ascendstep.verification.cases.random_cases import random_case
from ascendstep.verification.running.inputs import make_arguments
from ascendstep.verification.running.targets import as_keywords

ADAM_SCALARS = (1.0, 1.0, 0.01, 0.1, 0.9, 0.99, 1e-3)


def frozen(values, dtype):
    array = np.array(values, dtype)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_adam_w_rounds_numbers_to_the_dtype_and_keeps_the_shape(dtype, shape):
    var, m, v, grad = (frozen(np.full(shape, value), dtype) for value in (1.5, 0.25, 0.5, -2))
    from_numbers = golden.apply_adam_w(var, m, v, *ADAM_SCALARS, grad, device="sim")
    from_tensors = golden.apply_adam_w(var, m, v, *(frozen([x], dtype) for x in ADAM_SCALARS), grad)
    for one, other in zip(from_numbers, from_tensors, strict=True):
        assert (one.dtype, one.shape, one.tobytes()) == (dtype, shape, other.tobytes())


def test_sgd_takes_mixed_dtypes_and_no_master_for_float32():
    half = [frozen([9], ml_dtypes.bfloat16), frozen([2], ml_dtypes.bfloat16), frozen([1], np.float32)]
    single = [frozen(1, np.float32), frozen(2, np.float32), None]
    weights, weights32 = golden.multi_mp_sgd_update(half + single, [0.25, 0.5], [0, 0], clip_gradient=0)
    assert [(w.dtype, w.tolist()) for w in weights] == [(ml_dtypes.bfloat16, [0.5]), (np.float32, 0.0)]
    assert (weights32[0].tolist(), weights32[1]) == ([0.5], None)


def test_sgd_refuses_lists_that_do_not_fit():
    with pytest.raises(ArgumentError, match="2 weights need 6 tensors"):
        golden.multi_mp_sgd_update([np.ones(1, np.float32)] * 3, [1], [0], num_weights=2)


def test_mask_padding_continues_the_stream():
    short, long = (golden.dropout_gen_mask_v2([n], 0.5, 1, 2) for n in (3, 128))
    assert short.tobytes() == long.tobytes()


def test_probabilities_next_to_zero_and_one_take_the_shortcut():
    assert golden.dropout_gen_mask_v2([4096], 2**-52, 1, 0, "bfloat16").min() == 255
    assert golden.dropout_gen_mask_v2([4096], 2**-51, 1, 0, "bfloat16").min() < 255
    x, none, every = frozen([np.inf], np.float16), np.zeros(16, np.uint8), np.full(16, 255, np.uint8)
    assert golden.dropout_do_mask(x, none, 2**-52).tolist() == [np.inf]
    assert golden.dropout_do_mask(x, every, 1 - 2**-52).tolist() == [0]


@pytest.mark.parametrize("prob", [-0.1, 1.1, float("nan")])
def test_bad_probabilities_are_refused(prob):
    with pytest.raises(ArgumentError, match="prob is"):
        golden.dropout_gen_mask_v2([1], prob, 0, 0)


def leaves(tree):
    return [leaf for item in tree for leaf in leaves(item)] if isinstance(tree, list | tuple) else [tree]


@pytest.mark.parametrize("kind", ["torch", "device"])
@pytest.mark.parametrize("name", our_operators())
def test_every_model_takes_and_gives_any_kind_of_tensor(name, kind):
    torch = pytest.importorskip("torch")

    def convert(value):
        if not isinstance(value, np.ndarray):
            return [convert(item) for item in value] if isinstance(value, list) else value
        if kind == "device":
            return to_device(value, "sim")
        tensor = torch.from_numpy(value.astype(np.float64)).to(getattr(torch, value.dtype.name))
        return tensor.requires_grad_(tensor.is_floating_point())

    operator = our_operators()[name]
    keywords = as_keywords(operator, make_arguments(random_case(operator, 0, 0, operator.spec.dtypes[-1:], 99)))
    outputs = getattr(golden, name)(**{key: convert(value) for key, value in keywords.items()})
    assert {type(leaf) for leaf in leaves(outputs) if leaf is not None} == {
        Tensor if kind == "device" else torch.Tensor
    }
    assert_close(outputs, getattr(golden, name)(**keywords), standard="exact")


@pytest.mark.parametrize("name", our_operators())
def test_every_model_has_the_parameters_and_defaults_of_its_namesake(name):
    def parameters(function):
        found = inspect.signature(function).parameters.values()
        positional = [(p.name, p.default) for p in found if p.kind is not p.KEYWORD_ONLY]
        return positional, {p.name: p.default for p in found if p.name not in ("stream", "implementation")}

    assert parameters(getattr(golden, name)) == parameters(getattr(ops, name))


def test_a_mask_s_shape_and_dtype_are_written_as_for_ops():
    torch = pytest.importorskip("torch")
    assert_close(golden.dropout_gen_mask_v2(9, 0.3, 1, 0, torch.half), golden.dropout_gen_mask_v2([9], 0.3, 1, 0, "f2"))


ONE, TWO = np.ones(1, np.float16), np.ones(2, np.float16)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        (
            "apply_adam_w",
            (TWO, TWO, TWO, *ADAM_SCALARS, ONE),
            r"grad has shape \[1\], but must have shape \[2\] like var",
        ),
        ("multi_mp_sgd_update", ([TWO, ONE, TWO], [1], [0]), r"grads\[0\] has shape"),
        ("multi_mp_sgd_update", ([TWO, TWO, None], [1], [0]), "data holds a None"),
        ("multi_sgd", ([TWO], [ONE], [ONE], 0.1), r"grads\[0\] has shape"),
        ("dropout_do_mask", (TWO, TWO, 0.5), "x is float16 and mask float16"),
        ("dropout_gen_mask_v2", ([-1], 0.5, 0, 0), "shape is"),
        ("dropout_gen_mask_v2", ([1], 0.5, 0, 0, "fp99"), "prob_dtype is fp99"),
    ],
)
def test_what_has_no_answer_is_refused(name, arguments, message):
    with pytest.raises(ArgumentError, match=f"^{name}: {message}"):
        getattr(golden, name)(*arguments)
