"""One rank of test_two_cards.py. It saves what each check raised, and ends as the Llama example, resuming."""

import contextlib
import copy
import io
import json
import os
import runpy
import sys
import traceback
from pathlib import Path

import pytest
import torch
import torch.distributed as dist
import torch.distributed._functional_collectives as functional
import torch_npu

from ascendstep.torch import AdamW

EXAMPLE = str(Path(__file__).parents[3] / "examples/train_llama_on_npus.py")
RANK = int(os.environ["RANK"])


def npu(values, dtype=torch.float32):
    return torch.tensor(values, dtype=dtype).npu()


def reductions():
    for name, expected in {"SUM": 5, "AVG": 2.5, "PRODUCT": 6, "MIN": 2, "MAX": 3}.items():
        x = npu(2 + RANK, torch.bfloat16)
        dist.all_reduce(x, getattr(dist.ReduceOp, name))
        assert x.item() == expected
    x = npu([2 + RANK])
    dist.all_reduce(x, dist._make_nccl_premul_sum(0.5))
    assert x.item() == 2.5
    dist.reduce(x, 1)
    assert x.item() == [2.5, 5][RANK]
    dist.reduce_scatter_tensor(x, npu([1 + RANK, 10]))
    assert x.item() == [3, 20][RANK]
    dist.reduce_scatter(x, [npu([1]), npu([RANK])])
    assert x.item() == [2, 1][RANK]
    assert functional.all_reduce(npu([RANK]), "max", dist.group.WORLD).tolist() == [1]


def movements():
    x = npu([RANK, 5], torch.int64)
    whole = x.new_zeros(2, 2)
    dist.all_gather_into_tensor(whole, x)
    assert whole.tolist() == [[0, 5], [1, 5]]
    parts = [npu([9]), npu([9, 9])]
    dist.all_gather(parts, npu([RANK] * (1 + RANK)))
    assert [part.tolist() for part in parts] == [[0], [1, 1]]
    dist.broadcast(x, 1)
    assert x.tolist() == [1, 5]
    dist.scatter(x, list(whole) if RANK else None, 1)
    assert x.tolist() == [RANK, 5]
    received = npu([0] * [1, 3][RANK])
    dist.all_to_all_single(received, npu([RANK + 1, RANK + 3]), [[1, 0], [1, 2]][RANK], [[1, 1], [0, 2]][RANK])
    assert received.tolist() == [[1], [3, 2, 4]][RANK]
    objects = [None, None]
    dist.all_gather_object(objects, "x" * RANK)
    assert objects == ["", "x"]
    dist.gather_object(RANK, None if RANK else objects)
    assert RANK or objects == [0, 1]
    dist.barrier()


def point_to_point():
    x, y = npu([RANK]), npu([9])
    for work in dist.batch_isend_irecv([dist.P2POp(dist.irecv, y, 1 - RANK), dist.P2POp(dist.isend, x, 1 - RANK)]):
        work.wait()
    assert y.item() == 1 - RANK
    dist.recv(x, 0) if RANK else dist.send(npu([7]), 1)
    assert x.item() == [0, 7][RANK]


def stream_order():
    x, side = npu([0]), torch.npu.Stream()
    with torch.npu.stream(side):
        x.copy_(torch.ones(1).pin_memory(), non_blocking=True)
        works = [dist.all_reduce(x, async_op=True) for _ in range(2)]
    assert x.item() == 2, "the last result must not land before something waits for it"
    works[-1].wait()
    assert x.item() == 4


def coalescing():
    x, y = npu([1]), npu([RANK])
    with dist._coalescing_manager(device=x.device):
        dist.all_reduce(x)
        dist.all_reduce(y)
    assert (y.item(), x.item()) == (1, 2)


def npu_as_the_default_device():
    with torch.device("npu"):
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1, 1), process_group=dist.new_group())
        model(npu([RANK])).backward()
    assert model.module.weight.grad.item() == 0.5


def refusals():
    with pytest.raises(RuntimeError, match="No backend type associated with device type cpu"):
        dist.all_reduce(torch.ones(1))
    with pytest.raises(RuntimeError, match="contiguous"):
        dist.all_reduce(npu([[1, 2], [3, 4]]).t())
    with pytest.raises(RuntimeError, match="BOR with HCCL"):
        dist.all_reduce(npu([1], torch.int32), dist.ReduceOp.BOR)
    with pytest.raises(RuntimeError, match=f"rank {1 - RANK} sent {8 - 4 * RANK} bytes"):
        dist.all_reduce(npu([1] * (1 + RANK)))
    with pytest.raises(RuntimeError, match="ranks 0 and 1 both use card 4"):
        dist.all_reduce(torch.ones(1).to("npu:0"), group=dist.new_group())


def a_group_for_both_devices():
    group = dist.new_group(backend="cpu:gloo,npu:hccl")
    for x in (torch.ones(1), npu([1])):
        dist.all_reduce(x, group=group)
        assert x.item() == 2


def sync_batch_norm():
    torch.manual_seed(0)
    plain, x = torch.nn.BatchNorm1d(3), torch.randn(5, 3, 2, requires_grad=True)
    synced = torch.nn.SyncBatchNorm.convert_sync_batchnorm(copy.deepcopy(plain)).npu()
    mine = x.detach().split([2, 3])[RANK].npu().requires_grad_()
    plain(x).sin().sum().backward()
    synced(mine).sin().sum().backward()
    dist.all_reduce(synced.weight.grad)
    actual = [mine.grad, synced.weight.grad, synced.running_var]
    expected = [x.grad.split([2, 3])[RANK], plain.weight.grad, plain.running_var]
    torch.testing.assert_close(actual, expected, check_device=False)


def zero_saves_its_whole_state():
    from torch.distributed.optim import ZeroRedundancyOptimizer

    params = [torch.nn.Parameter(npu([1, 1])) for _ in range(2)]
    optimizer = ZeroRedundancyOptimizer(params, AdamW, betas=(0.5, 0.5))
    params[0].grad, params[1].grad = npu([2, 4]), npu([6, 8])
    optimizer.step()
    optimizer.consolidate_state_dict()
    if RANK == 0:
        torch.save(optimizer.state_dict(), file := io.BytesIO())
        state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)["state"]
        assert [state[index]["exp_avg"].tolist() for index in range(2)] == [[1, 2], [3, 4]]


def main(folder):
    torch_npu.npu.set_device(RANK)
    # The example starts its own group from torchrun's store.
    dist.init_process_group("hccl", f"file://{folder}/store", world_size=2, rank=RANK)
    failures = {}
    for check in (
        reductions,
        movements,
        point_to_point,
        stream_order,
        coalescing,
        npu_as_the_default_device,
        refusals,
        a_group_for_both_devices,
        sync_batch_norm,
        zero_saves_its_whole_state,
    ):
        try:
            failures[check.__name__] = check()
        except BaseException:
            failures[check.__name__] = traceback.format_exc()
    (folder / f"failures{RANK}.json").write_text(json.dumps(failures))

    train = runpy.run_path(EXAMPLE)["train"]
    with open(folder / f"straight{RANK}.txt", "w") as file, contextlib.redirect_stdout(file):
        train(6, folder / "straight")
    train(3, folder / "resumed")
    dist.destroy_process_group()
    sys.argv = [EXAMPLE, "--steps", "6", "--checkpoint", str(folder / "resumed")]
    runpy.run_path(EXAMPLE, run_name="__main__")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
