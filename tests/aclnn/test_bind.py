import gc
import os
import shlex
import subprocess

import numpy as np
import pytest

import ascendstep
from ascendstep import ArgumentError, DeviceError, aclnn, golden, paths
from atlas_machine import PHASE_ONE, TESTS

ECHO_HEADER = """
/* 功能描述 aclnnStatus aclnnEchoGetWorkspaceSize(int old); */
ACLNN_API aclnnStatus aclnnEchoGetWorkspaceSize(
    const aclTensor *tensor, const aclTensorList* tensors,  // may be empty (or null), too
    const aclScalar* scalar, const aclScalarList* scalars, const aclIntArray* ints, const aclFloatArray* floats,
    const aclBoolArray* bools, char* text, const aclDataType dtype, bool flag, int8_t small, uint64_t large,
    float narrow, double wide, uint64_t* workspaceSize, aclOpExecutor** executor);
"""
GOOD = {
    "tensor": np.zeros((2, 3, 4, 5), np.float16),
    "tensors": [np.zeros(2, np.int64), np.zeros((), np.bool_)],
    "scalar": 0.5,
    "scalars": [-3, True, np.float32(1.5)],
    "ints": np.array([1, -(2**40)]),
    "floats": (0.25, 2),
    "bools": [True, False],
    "text": "mean",
    "dtype": "bfloat16",
    "flag": True,
    "small": -128,
    "large": 2**64 - 1,
    "narrow": 0.125,
    "wide": 1e300,
}
X = np.linspace(-1, 1, 200, dtype=np.float32).reshape(10, 20)
MASK = golden.dropout_gen_mask_v2([200], 0.5, 3, 0)


@pytest.fixture(scope="module")
def echo(tmp_path_factory):
    package = tmp_path_factory.mktemp("op_api")
    for folder in ("include", "lib"):
        (package / folder).mkdir()
    (package / "include/aclnn_echo.h").write_bytes(ECHO_HEADER.replace("\n", "\r\n").encode("gbk"))
    library = package / "lib/libcust_opapi.so"
    flags = ["-std=c++17", "-shared", "-fPIC", f"-I{paths.INCLUDE}", "-o", library]
    subprocess.run([*shlex.split(os.environ.get("CXX", "c++")), TESTS / "atlas/echo.cpp", *flags], check=True)
    return aclnn.bind("aclnnEcho", library=library)


def received(echo, **changes):
    with pytest.raises(DeviceError) as caught:
        echo(*(GOOD | changes).values(), device="sim")
    assert caught.value.status == 361001
    return str(caught.value).splitlines()[:-1]


def test_every_kind_of_argument_arrives(echo):
    assert received(echo) == [
        "dtype 1 format 0 shape 2 3 4 5",
        "dtype 9 format 2 shape 2, dtype 12 format 2 shape",
        "dtype 11 0.5",
        "dtype 9 -3, dtype 12 1, dtype 0 1.5",
        "1, -1099511627776",
        "0.25, 2",
        "1, 0",
        "mean",
        "27 1 -128 18446744073709551615 0.125 1e+300",
    ]


def test_none_is_a_null_pointer(echo):
    assert received(echo, **dict.fromkeys(list(GOOD)[:8]))[:8] == ["null"] * 8


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("tensor", 1.0),
        ("tensor", np.zeros(2, object)),
        ("tensors", [np.zeros(1), None]),
        ("tensors", 3),
        ("scalar", "1"),
        ("scalar", 2**63),
        ("scalar", np.zeros(1)),
        ("scalars", [1, None]),
        ("ints", [1.5]),
        ("ints", "12"),
        ("floats", ["1"]),
        ("bools", [2]),
        ("text", b"mean"),
        ("text", "me\0an"),
        ("dtype", "float7"),
        ("dtype", None),
        ("flag", "yes"),
        ("small", 128),
        ("large", -1),
        ("large", 1.0),
        ("wide", None),
    ],
)
def test_a_wrong_argument_is_named_and_leaks_nothing(echo, name, value):
    library = ascendstep.get_device("sim").library
    gc.collect()
    before = library.ascendstepLiveObjects()
    with pytest.raises(ArgumentError, match=rf"aclnnEcho: {name}\b"):
        echo(*(GOOD | {name: value}).values(), device="sim")
    gc.collect()
    assert library.ascendstepLiveObjects() == before


def test_a_wrong_count_lists_the_arguments(echo):
    for call in (echo, echo.get_workspace_size):
        with pytest.raises(ArgumentError, match="given 1 arguments, but takes 14: tensor, tensors, "):
            call(None, device="sim")


@pytest.mark.parametrize("device", ["sim", "cpu"])
def test_one_call_on_arrays_of_any_layout(device):
    do_mask = aclnn.bind("aclnnDropoutDoMask")
    assert repr(do_mask).startswith("aclnnDropoutDoMask(const aclTensor* self, const aclTensor* mask, double prob,")
    out = np.zeros((10, 20), np.float32).T
    do_mask(X.T, MASK, 0.5, out, device=device)
    assert out.tolist() == golden.dropout_do_mask(X.T, MASK, 0.5).tolist()
    with pytest.raises(ArgumentError, match="out is read-only"):
        do_mask(X, MASK, 0.5, np.broadcast_to(np.float32(0), X.shape), device=device)


def test_an_output_that_the_prototype_calls_const_still_comes_back():
    parameters = "const aclTensor*, const aclTensor*, double, const aclTensor* y"
    x = X.copy()
    aclnn.bind(PHASE_ONE.format("aclnnDropoutDoMask", parameters))(x, MASK, 0.5, x, device="sim")
    assert x.tolist() == golden.dropout_do_mask(X, MASK, 0.5).tolist()


def test_the_raw_pair_keeps_its_tensors_alive():
    do_mask, out = aclnn.bind("aclnnDropoutDoMaskGetWorkspaceSize"), ascendstep.empty(X.shape, "float32", "sim")
    x, mask = ascendstep.to_device(X, "sim"), ascendstep.to_device(MASK, "sim")
    size, executor = do_mask.get_workspace_size(x, mask, 0.5, out)
    del x, mask
    gc.collect()
    do_mask.launch(ascendstep.empty(size, "uint8", "sim"), size, executor)
    assert out.numpy().tolist() == golden.dropout_do_mask(X, MASK, 0.5).tolist()
    with pytest.raises(ArgumentError, match="already run"):
        do_mask.launch(ascendstep.empty(size, "uint8", "sim"), size, executor)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("aclnnAdd", "no header declares it, and no CANN toolkit is set up"),
        (b"aclnnAdd", "takes a name or a prototype"),
        ("int add(int, int);", "found 0"),
        (PHASE_ONE.format("aclnnA", "int a") + PHASE_ONE.format("aclnnB", "int b"), "found 2"),
        ("aclnnStatus aclnnAGetWorkspaceSize(int a);", "must end in"),
        (PHASE_ONE.format("aclnnA", "const Unknown* a"), "cannot read the prototype"),
        (PHASE_ONE.format("aclnnA", "void* a"), r"no Python value stands for void\* a"),
        (PHASE_ONE.format("aclnnA", "int " + "*" * 5000), "cannot"),
        (PHASE_ONE.format("aclnnA", "int a, " * 5000), "at most 20000 characters"),
    ],
    ids=range(9),
)
def test_what_cannot_be_bound(text, message):
    with pytest.raises(ArgumentError, match=message):
        aclnn.bind(text)


def test_a_missing_library_or_function(tmp_path):
    prototype = PHASE_ONE.format("aclnnNothing", "int a")
    with pytest.raises(DeviceError, match="aclnnNothingGetWorkspaceSize is in none of"):
        aclnn.bind(prototype)(1, device="cpu")
    with pytest.raises(DeviceError, match=r"libnone\.so"):
        aclnn.bind(prototype, library=tmp_path / "libnone.so")(1, device="cpu")
