"""Two ranks over gloo. Each runs this file as a program, once for all the tests."""

import functools
import itertools
import os
import subprocess
import sys

import pytest
import torch

import ascendstep
from ascendstep.launch.counts import counting
from ascendstep.torch import SGD, AdamW, Shampoo
from recipes import run_recipe

STAGES = (1, 2, 3)
PRECISIONS = ("fp32", "bf16")
OPTIMIZERS = {
    "ours": AdamW,
    "torch": torch.optim.AdamW,
    "clipping": functools.partial(SGD, max_grad_norm=1.0),
    "shampoo": Shampoo,
}
each_stage = pytest.mark.parametrize("stage", STAGES)


def make_engine(deepspeed, make_optimizer, stage):
    torch.manual_seed(0)
    model = torch.nn.Linear(32, 256)
    optimizer = make_optimizer([{"params": [model.weight]}, {"params": [model.bias], "lr": 0.1}], lr=0.01)
    buckets = {"reduce_bucket_size": 10000, "allgather_bucket_size": 10000}
    config = {
        "train_micro_batch_size_per_gpu": 4,
        "zero_allow_untested_optimizer": True,
        "gradient_clipping": 1.0,
        "zero_optimization": {"stage": stage, **buckets},
    }
    return deepspeed.initialize(model=model, optimizer=optimizer, config=config, dist_init_required=False)[0]


def train(engine):
    """Returns the losses, or the refusal."""
    torch.manual_seed(1)
    data, losses = torch.randn(2, 4, 32)[torch.distributed.get_rank()], []
    try:
        for _ in range(4):
            loss = engine(data).square().sum()
            engine.backward(loss)
            engine.step()
            losses.append(loss.item())
    except ascendstep.ArgumentError as error:
        return str(error)
    return losses


def compact(deepspeed, stage, folder):
    """Returns the losses before a checkpoint, after it, and after resuming from it."""
    first, second = (make_engine(deepspeed, functools.partial(AdamW, compact=True), stage) for _ in range(2))
    before = train(first)
    assert any("ratio" in state for state in first.basic_optimizer.state.values())
    first.save_checkpoint(f"{folder}/{stage}")
    second.load_checkpoint(f"{folder}/{stage}")
    return before, train(first), train(second)


def recipe(stage, precision, stock):
    """Returns the losses, and the plans that a further step makes. Each parameter is a group, as for layered rates."""
    changes = {'"stage": 2': f'"stage": {stage}'}
    if precision == "bf16":
        changes['"gradient_clipping"'] = '"bf16": {"enabled": True}, "gradient_clipping"'
        changes["AdamW(model.parameters()"] = 'AdamW([{"params": [param]} for param in model.parameters()]'
    done = run_recipe("DeepSpeed", stock, changes)
    done["engine"].backward(done["engine"](**done["batch"]).loss)
    with counting("cpu") as counts:
        done["engine"].step()
    return {"losses": done["losses"], "plans": counts.plans, "launches": counts.launches}


def run_rank(folder):
    import deepspeed

    # This optional speed-up is slow to compile.
    sys.modules["deepspeed.comm.torch"].build_shm_op = lambda: None
    rank = int(os.environ["RANK"])
    torch.distributed.init_process_group("gloo", f"file://{folder}/store", rank=rank, world_size=2)
    deepspeed.init_distributed("gloo", dist_init_required=False, auto_mpi_discovery=False)
    results = {("compact", stage): compact(deepspeed, stage, folder) for stage in STAGES}
    for (name, make), stage in itertools.product(OPTIMIZERS.items(), STAGES):
        results[name, stage] = train(make_engine(deepspeed, make, stage))
    results |= {case: recipe(*case) for case in itertools.product(STAGES, PRECISIONS, (False, True))}
    torch.save(results, f"{folder}/{rank}.pt")
    torch.distributed.destroy_process_group()


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deepspeed")
    shared = {"DS_ACCELERATOR": "cpu", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    shared |= {"WORLD_SIZE": "2", "LOCAL_SIZE": "2", "PYTHONPATH": os.pathsep.join(sys.path)}
    processes = [
        subprocess.Popen([sys.executable, __file__, folder], env=os.environ | shared | {"RANK": r, "LOCAL_RANK": r})
        for r in "01"
    ]
    try:
        assert [process.wait(timeout=600) for process in processes] == [0, 0]
    finally:
        for process in processes:
            process.kill()
    return [torch.load(folder / f"{rank}.pt", weights_only=True) for rank in range(2)]


@each_stage
def test_adam_w_with_deepspeeds_clipping_follows_pytorch(ranks, stage):
    for results in ranks:
        assert results["ours", stage] == pytest.approx(results["torch", stage], rel=1e-5)
        assert results["ours", stage][-1] < results["ours", stage][0]


@each_stage
def test_compact_state_follows_pytorch_and_resumes_bit_for_bit(ranks, stage):
    for results in ranks:
        before, unbroken, resumed = results["compact", stage]
        assert before == pytest.approx(results["torch", stage], rel=0.01)
        assert resumed == unbroken


@each_stage
@pytest.mark.parametrize(("name", "advice"), [("clipping", "gradient_clipping"), ("shampoo", "whole matrices")])
def test_what_pieces_would_spoil_is_refused_on_every_rank(ranks, stage, name, advice):
    assert all(advice in results[name, stage] for results in ranks)


@each_stage
@pytest.mark.parametrize("precision", PRECISIONS)
def test_the_recipe_follows_pytorch_and_a_steady_step_makes_no_plan(ranks, stage, precision):
    for results in ranks:
        ours, stock = (results[stage, precision, is_stock] for is_stock in (False, True))
        # The last bit of a master can decide that of a bfloat16 weight.
        assert ours["losses"] == pytest.approx(stock["losses"], rel=1e-5 if precision == "fp32" else 1e-3)
        assert ours["losses"][-1] < 0.95 * ours["losses"][0]
        assert (ours["plans"], ours["launches"]) == (0, 1 if precision == "fp32" else 16)


if __name__ == "__main__":
    run_rank(sys.argv[1])
