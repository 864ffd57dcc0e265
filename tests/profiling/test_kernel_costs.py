"""What our kernels move and execute, which is exact, and the modelled speed that follows from it."""

import pytest

from profiles import profile, total

# Whole granules on every core, so that no repeat is partly filled.
ELEMENTS = 48 * 256 * 30


# Bytes in and out and vector passes, for each element; then the bytes of step counts and sums that are written besides.
@pytest.mark.parametrize(
    ("call", "read", "written", "passes", "besides"),
    [
        ("apply_adam_w", 16, 12, 14, 0),
        ("apply_adam_w --set amsgrad=true", 20, 12, 15, 0),
        ("apply_adam_w --dtype bfloat16", 8, 6, 21, 0),
        ("multi_adam_w", 16, 12, 15, 4),
        ("multi_adam_w --dtype bfloat16", 16, 14, 22, 4),
        ("multi_sgd --set steps=1", 12, 8, 8, 4),
        ("multi_sgd --set steps=1 --dtype bfloat16", 12, 10, 15, 4),
        ("multi_mp_sgd_update --dtype float16", 6, 6, 7, 0),
        ("multi_mp_sgd_mom_update --dtype float16", 10, 10, 8, 0),
        ("multi_norm", 4, 0, 4, 49 * 8),
        ("dropout_do_mask", 4.125, 4, 2, 0),
        ("dropout_do_mask --dtype float16", 2.125, 2, 4, 0),
        ("dropout_do_mask --set prob=1", 0, 4, 1, 0),
    ],
)
def test_each_byte_moves_once(call, read, written, passes, besides):
    kernel = profile(*call.split(), "--shape", ELEMENTS)
    assert (kernel["bytes_read"], kernel["bytes_written"]) == (read * ELEMENTS, written * ELEMENTS + besides)
    assert kernel["distinct_bytes"] == kernel["bytes_read"] + kernel["bytes_written"]
    assert round(total(kernel, "repeats", "V") * 64 / ELEMENTS) == passes


@pytest.mark.parametrize(
    ("call", "copies", "vector_calls"),
    [
        ("apply_adam_w", 7, 14),
        ("apply_adam_w --dtype float16", 7, 21),
        ("multi_adam_w", 8, 15),
        ("multi_sgd --set steps=1", 6, 8),
        ("multi_mp_sgd_mom_update --dtype float16", 6, 8),
        ("multi_norm", 5, 4),
        ("dropout_do_mask", 3, 2),
        ("dropout_gen_mask_v2", 1, 373),
    ],
)
def test_instructions_of_one_tile(call, copies, vector_calls):
    kernel = profile(*call.split(), "--shape", 1024)
    assert total(kernel, "count", "MTE2") + total(kernel, "count", "MTE3") == copies
    assert total(kernel, "count", "V") == vector_calls


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_adam_w_has_at_most_two_bank_conflicts(dtype):
    kernel = profile("apply_adam_w", "--dtype", dtype, "--shape", ELEMENTS)
    assert total(kernel, "bank_conflict_cycles", "V") <= 2 * ELEMENTS / 64


def test_the_mask_keeps_the_vector_pipe_busy():
    elements = 48 * 4 * 5632
    kernel = profile("dropout_gen_mask_v2", "--shape", elements)
    repeats = total(kernel, "repeats", "V")
    assert round(repeats * 64 / elements) == 90
    assert total(kernel, "bank_conflict_cycles", "V") < repeats / 100
    assert kernel["shares"]["V"] > 0.88


@pytest.mark.parametrize(("shape", "cores"), [(1500, 1), (8192, 8), (65536, 22), (300_000, 48), ("200@64", 44)])
def test_little_work_starts_few_cores(shape, cores):
    assert profile("multi_mp_sgd_update", "--shape", shape)["cores"] == cores


# Each is more than this chip's 96 MiB of L2 in all, and less without the inputs that are only read.
@pytest.mark.parametrize(
    "call",
    [
        "apply_adam_w --shape 7000000",
        "apply_adam_w --shape 14000000 --dtype bfloat16",
        "multi_sgd --shape 10000000",
        "dropout_do_mask --shape 14000000",
    ],
)
def test_inputs_that_are_read_once_leave_l2_to_the_results(call):
    kernel = profile(*call.split(), "--soc", "Ascend910B4")
    moved = kernel["bytes_read"] + kernel["bytes_written"]
    assert kernel["hbm_bytes"] == pytest.approx(moved, rel=0.01)
    # The cores wait only for the reads, and the results are charged afterwards.
    share = kernel["write_back_microseconds"] / kernel["microseconds"]
    assert share == pytest.approx(kernel["bytes_written"] / moved, rel=0.15)
    assert kernel["roofline_microseconds"] > 0.88 * kernel["microseconds"]
