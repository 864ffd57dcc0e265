"""Two processes over gloo give the result of one. They run all of tests/torch_ranks.py once, as starting is slow."""

import itertools
import os
import subprocess
import sys

import pytest
import torch

import compact_ranks
import owner_ranks
import shampoo_ranks
import torch_ranks
from ascendstep.torch import AdamW, Shampoo
from torch_ranks import BAD_STEP, OPTIONS, STEPS, make_model, make_scaler, train, weights_of
from torch_steps import ELEMENTWISE, KINDS, assert_close, assert_same, ours, parameters

each_kind = pytest.mark.parametrize("kind", KINDS)
each_elementwise_kind = pytest.mark.parametrize("kind", ELEMENTWISE)


@pytest.fixture(scope="module")
def backend():
    """tests/with_torch_npu runs this file's tests again, with "hccl"."""
    return "gloo"


@pytest.fixture(scope="module")
def results(tmp_path_factory, backend):
    """Gives a scenario's result, which both ranks must agree on."""
    folder = tmp_path_factory.mktemp("ranks")
    environment = {**os.environ, "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
    command = [sys.executable, torch_ranks.__file__]
    ranks = [subprocess.Popen([*command, str(rank), folder, backend], env=environment) for rank in range(2)]
    try:
        assert [rank.wait(timeout=600) for rank in ranks] == [0, 0]
    finally:
        for rank in ranks:
            rank.kill()
    first, second = (torch.load(folder / f"rank{rank}.pt", "cpu", weights_only=True) for rank in range(2))

    def result(scenario, kind):
        if backend == "gloo" and torch.__version__ < "2.8" and "fsdp" in scenario.split("_"):
            pytest.skip("this gloo sums the gradients that FSDP2 asks it to average; the tests on two cards run it")
        assert_same(first[scenario, kind], second[scenario, kind])
        return first[scenario, kind]

    return result


def in_one_process(kind, dtype=torch.float32, scaler=None, **options):
    model = make_model(dtype)
    optimizer = ours(kind, model.parameters(), **options)
    train(model, optimizer, scaler=scaler)
    assert {state["step"].item() for state in optimizer.state.values()} == {len(set(range(STEPS)) - {BAD_STEP})}
    assert optimizer.grad_norm is None or optimizer.grad_norm > OPTIONS["max_grad_norm"]
    return weights_of(model)


@pytest.mark.parametrize(
    ("kind", "scenario"),
    [
        *itertools.product(KINDS, ["ddp", "zero", "pipeline", "experts"]),
        *itertools.product(KINDS, ["fsdp", "fsdp_with_replicas", "fsdp_with_whole_parameters"]),
        *itertools.product(ELEMENTWISE, ["fsdp1"]),
        ("AdamW", "fsdp_offloaded"),
        ("AdamW", "zero_offloaded"),
    ],
)
def test_the_norm_and_the_skip_are_global(results, kind, scenario):
    torch.testing.assert_close(results(scenario, kind), in_one_process(kind, **OPTIONS), rtol=0, atol=1e-6)


@each_elementwise_kind
@pytest.mark.parametrize("scenario", ["fsdp_with_a_scaler", "fsdp_with_a_scaler_and_fused", "pipeline_with_a_scaler"])
def test_the_scalers_flag_is_global(results, kind, scenario):
    assert_close(results(scenario, kind), in_one_process(kind, scaler=make_scaler()))


@each_elementwise_kind
def test_a_sharded_scaler_skips_and_backs_off_on_all_ranks(results, kind):
    for steps, scale, weight in results("sharded_scaler", kind).tolist():
        assert (steps, scale, weight) == (1, 128, pytest.approx(0.99, abs=2e-3))


@each_kind
def test_zero_takes_scaled_float16_gradients_and_resumes(results, kind):
    assert_close(
        results("zero_in_float16_resumed", kind), in_one_process(kind, torch.float16, make_scaler(), **OPTIONS)
    )


@each_kind
@pytest.mark.parametrize("scenario", ["zero_with_an_idle_rank", "stage_without_gradients"])
def test_a_rank_without_gradients_still_learns_the_norm(results, kind, scenario):
    assert results(scenario, kind) == 3


@each_elementwise_kind
def test_partial_gradients_are_summed(results, kind):
    assert results("partial_gradients", kind) == 6


@each_kind
def test_a_distributed_checkpoint_resumes_bit_for_bit(results, kind):
    straight, resumed = results("fsdp_in_bfloat16_resumed", kind)
    assert {tensor.dtype for tensor in resumed if tensor.dim()} == {torch.float32}
    assert_same(resumed, straight)


def shampoo_in_one_process():
    model = make_model()
    train(model, Shampoo(model.parameters(), **shampoo_ranks.OPTIONS))
    return weights_of(model)


@pytest.mark.parametrize(
    ("scenario", "shares"),
    [("ddp", True), ("ddp_unshared", False), ("named_group", True), ("zero_resumed", True), ("fsdp", True)],
)
def test_shampoo_divides_its_roots(results, scenario, shares):
    *weights, matrices = results(scenario, "roots")
    torch.testing.assert_close(weights, shampoo_in_one_process(), rtol=0, atol=2e-6)
    # The model has six full sides, and three steps refresh them.
    assert matrices.sum() == (18 if shares else 36)
    assert matrices.min() > 0


def test_shampoo_leaves_the_ranks_own_models_alone(results):
    assert results("different_models", "roots").tolist() == [18, 0]


@pytest.mark.parametrize("scenario", ["muon_by_rows_and_columns", "muon_with_replicas"])
def test_each_of_muons_matrices_has_one_owner_and_the_bits_of_one_process(results, scenario):
    *tensors, updates = results(scenario, "owners")
    assert_same(tensors, owner_ranks.stepped(parameters(owner_ranks.DTYPES, owner_ranks.SHAPES)))
    assert updates.sum() == owner_ranks.STEPS * len(owner_ranks.SHAPES)
    assert updates.min() > 0


def test_placements_that_no_owner_can_gather_are_refused(results):
    assert results("refused_placements", "owners").all()


@pytest.mark.parametrize("placement", ["shard", "replica", "partial"])
def test_dropout_differs_between_shards_and_not_between_replicas(results, placement):
    x, y, gradient = results(f"dropout_{placement}", None)
    assert set(gradient.flatten().tolist()) == {0, 2}
    assert torch.equal(y, x * gradient)
    assert not torch.equal(*y.chunk(2, dim=1))


def test_compact_state_is_divided_saved_and_resharded(results):
    model = compact_ranks.make_model()
    starts = compact_ranks.train(model, None, [])
    alone = compact_ranks.train(model, AdamW(model.parameters(), **compact_ranks.OPTIONS), range(compact_ranks.STEPS))
    unbroken, resumed, resharded = results("compact_fsdp", "AdamW")
    assert_same(resumed, unbroken)
    # The norm's last bit and the dither depend on the sharding.
    for weights in (results("compact_zero", "AdamW"), unbroken, resharded, results("compact_fsdp_switched", "AdamW")):
        for start, actual, expected in zip(starts, weights, alone, strict=True):
            assert (actual - expected).norm() < 0.03 * (expected - start).norm()
