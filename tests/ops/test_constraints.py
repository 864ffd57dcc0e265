"""Breaks each rule of each spec at the C pair, and expects its status, its message and unchanged tensors."""

import math

import numpy as np
import pytest

import ascendstep
from ascendstep.errors import PARAM_INVALID, PARAM_NULLPTR
from ascendstep.spec import MAX_LIST_LENGTH, specs
from operator_calls import contents, main_dtype, phase_one, run_pair, small_arguments, upload


def zeros(like, shape=None, dtype=None):
    return ascendstep.to_device(np.zeros(like.shape if shape is None else shape, dtype or like.dtype), like.device)


def longer(tensor):
    return zeros(tensor, shape=(tensor.size + 1,))


def strided(tensor, step):
    memory = zeros(tensor, shape=(2 * tensor.size,))
    return memory.as_strided(tensor.shape, [step * stride for stride in tensor.strides])


def tensor_faults(spec, parameter):
    """Each is a name, how to spoil a tensor, and a part of the message."""
    yield "dtype", lambda tensor, _: zeros(tensor, dtype="float64"), "is float64, but must be"
    yield "rank", lambda tensor, _: zeros(tensor, shape=(1,) * 9), "has 9 dimensions, but may have at most 8"
    if parameter.dtype == "T" and parameter is not spec.leader:
        yield "mixed_dtypes", lambda tensor, _: zeros(tensor, dtype="bfloat16"), "is bfloat16, but must be float16 like"
    if parameter.like:
        yield "shape", lambda tensor, _: longer(tensor), "but must have shape"
    if parameter.elements:
        yield "elements", lambda tensor, _: longer(tensor), f"elements, but must have {parameter.elements}"
    if parameter.one_per and parameter.type == "tensor":
        yield "one_per", lambda tensor, _: longer(tensor), f"one for each of {parameter.one_per}"
    if parameter.per_group_of:
        yield "groups", lambda tensor, _: longer(tensor), f"one for each 64 of {parameter.per_group_of}"
    if parameter.mask_of:
        yield "short_mask", lambda tensor, _: zeros(tensor, shape=(tensor.size - 1,)), "bytes, but must have"
    if parameter.mask_of and parameter.is_output:
        yield "long_mask", lambda tensor, _: longer(tensor), "bytes, but must have"
    if (
        parameter.is_output
        and parameter.elements != 1
        and (parameter.like or parameter.mask_of or parameter is spec.leader)
    ):
        yield "zero_stride", lambda tensor, _: strided(tensor, 0), "has a zero stride"
        if parameter.access == "write":
            yield "strided", lambda tensor, _: strided(tensor, 2), "is strided, but must be contiguous"


def faults(spec, parameter):
    """Each is a name, the arguments to replace (given the good ones), a status and a part of the message."""
    name = parameter.python

    def setting(value, **others):
        return lambda _: {name: value, **others}

    def last_item(spoil):
        if parameter.type == "tensor":
            return lambda good: {name: spoil(good[name], good)}
        return lambda good: {name: [*good[name][:-1], spoil(good[name][-1], good)]}

    if parameter.required_with:
        flag = spec.parameter(parameter.required_with).python
        yield "null", setting(None, **{flag: True}), PARAM_NULLPTR, f"is required with {parameter.required_with}"
    elif parameter.type not in ("bool", "int", "double", "dtype") and not parameter.optional:
        yield "null", setting(None), PARAM_NULLPTR, "is null, but is required"
    if parameter.is_tensor and (parameter.sample is not None or not parameter.nullable):
        for fault, spoil, message in tensor_faults(spec, parameter):
            yield fault, last_item(spoil), PARAM_INVALID, message
        if parameter.type == "tensors":
            yield "no_items", setting([]), PARAM_INVALID, "has 0 tensors, but must have 1 to 256"
            too_many = MAX_LIST_LENGTH + 1
            yield "many_items", lambda good: {name: good[name][:1] * too_many}, PARAM_INVALID, "has 257 tensors"
    if (
        parameter.type != "tensor"
        and (parameter.like or parameter.one_per or parameter.per_group_of)
        and parameter.sample is not None
    ):
        yield "count", lambda good: {name: [*good[name], good[name][0]]}, PARAM_INVALID, "one for each of"
    if parameter.type == "shape":
        yield "negative", setting([2, -1]), PARAM_INVALID, "no negative length"
        yield "overflow", setting([1 << 40, 1 << 40]), PARAM_INVALID, "at most 2^56 elements"
        yield "rank", setting([1] * 9), PARAM_INVALID, "has 9 dimensions"
    if parameter.range and not parameter.is_tensor:
        low, high = parameter.range
        outside = [bound for bound in (low - 1, max(high + 1, math.nextafter(high, math.inf))) if math.isfinite(bound)]
        for value in outside + ([math.nan] if parameter.type == "double" else []):
            yield str(value), setting(value), PARAM_INVALID, "but must be in ["
    if parameter.finite and parameter.type == "double":
        yield "too_large", setting(1e39), PARAM_INVALID, "is 1e+39, but must be finite in float32"
    if parameter.finite and parameter.type == "floats":
        yield "nan", last_item(lambda *_: math.nan), PARAM_INVALID, "is nan, but must be finite"
    if parameter.choices:
        yield "choice", setting("int32"), PARAM_INVALID, "is int32, but must be"


def refusal(spec, arguments, device):
    before = contents(arguments)
    with pytest.raises(ascendstep.ArgumentError) as raised:
        phase_one(spec, arguments, device)
    assert contents(arguments) == before
    assert spec.aclnn in str(raised.value)
    return raised.value


@pytest.mark.parametrize(
    ("spec", "parameter", "replace", "status", "message"),
    [
        pytest.param(spec, parameter, *fault, id=f"{spec.name}-{parameter.python}-{name}")
        for spec in specs().values()
        for parameter in spec.parameters
        for name, *fault in faults(spec, parameter)
    ],
)
def test_a_broken_rule_is_refused(device, spec, parameter, replace, status, message):
    good = upload(small_arguments(spec, main_dtype(spec)), device)
    error = refusal(spec, {**good, **replace(good)}, device)
    assert error.status == status
    assert parameter.name in str(error)
    assert message in str(error)


@pytest.mark.parametrize("spec", specs().values(), ids=specs())
def test_the_unbroken_call_is_accepted_in_every_dtype(device, spec):
    """Phase one also runs the OpDef's inference, and fails unless that gives the outputs' shapes and dtypes."""
    for dtype in spec.dtypes:
        arguments = upload(small_arguments(spec, dtype), device)
        before = contents(arguments)
        run_pair(spec, arguments, device)
        assert contents(arguments) != before


def test_dense_outputs_must_not_overlap(device):
    spec = specs()["apply_adam_w"]
    good = upload(small_arguments(spec, "float32"), device)
    shape, size = good["var"].shape, good["var"].size
    memory = zeros(good["var"], shape=(2 * size,))
    first = memory.as_strided(shape)

    error = refusal(spec, {**good, "m": first, "v": memory.as_strided(shape, offset=size - 1)}, device)
    assert (error.status, "mRef and vRef overlap" in str(error)) == (PARAM_INVALID, True)
    assert "mRef and grad overlap" in str(
        refusal(spec, {**good, "m": first, "grad": memory.as_strided(shape, offset=1)}, device)
    )
    run_pair(spec, {**good, "m": first, "v": memory.as_strided(shape, offset=size)}, device)


def test_a_list_has_one_dtype(device):
    spec = specs()["multi_mp_sgd_update"]
    good = upload(small_arguments(spec, "float16"), device)
    weights = [*good["weights"][:-1], zeros(good["weights"][-1], dtype="bfloat16")]
    error = refusal(spec, {**good, "weights": weights}, device)
    assert "weightsRef[6] is bfloat16, but must be float16 like weightsRef[0]" in str(error)
