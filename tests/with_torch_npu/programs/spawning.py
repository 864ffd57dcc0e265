"""Like a user's script, this never mentions ascendstep. Only the child imports torch, which takes seconds."""

import multiprocessing
import warnings


def work():
    import torch

    # These are the first calls of the process, so no card has been set.
    free, total = torch.npu.mem_get_info()
    assert 0 < free <= total
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        ones = torch.ones(100, device="npu")
    print(torch.nn.functional.dropout(ones, 0.5).max().item())
    # This comes last, because it spoils torch_npu's queue.
    try:
        torch.ops.npu._npu_format_cast(torch.ones(16, 16).npu(), 29).cpu()
    except RuntimeError as error:
        print(error)


if __name__ == "__main__":
    child = multiprocessing.get_context("spawn").Process(target=work)
    child.start()
    child.join()
    raise SystemExit(child.exitcode)
