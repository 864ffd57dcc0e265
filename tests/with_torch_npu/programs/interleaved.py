"""Our calls between torch's, with no wait, on three streams. Prints how many rounds were out of order on each.

It uses only operators that stay in the stream: one that runs on the CPU would wait, and so hide a fault.
"""

import numpy as np
import torch

from ascendstep import ArgumentError, aclnn, ops

ROUNDS, LENGTH = 40, 64
do_mask = aclnn.bind("aclnnDropoutDoMask")


def rounds_out_of_order(device):
    values = np.arange(1, 1 + ROUNDS * LENGTH, dtype=np.float32).reshape(ROUNDS, LENGTH)
    sources = torch.from_numpy(values).to(device)
    results = torch.zeros_like(sources)
    keep_all = torch.full((16,), 255, dtype=torch.uint8).to(device)
    shared = torch.empty(LENGTH, device=device)
    for index in range(ROUNDS):
        shared.copy_(sources[index])
        # Each temporary goes back to torch's allocator at once, for the next one to reuse.
        doubled = ops.dropout_do_mask(shared.clone(), keep_all, 0.5)
        shared.copy_(doubled)
        del doubled
        do_mask(shared, keep_all, 0.5, shared)
        if index == ROUNDS // 2:
            try:
                ops.dropout_do_mask(shared, keep_all, 1.5, out=shared)
            except ArgumentError:
                print("refused")
        results[index].copy_(shared)
    return int((results.cpu().numpy() != 4 * values).any(axis=1).sum())


print(rounds_out_of_order("npu"))
with torch.npu.stream(torch.npu.Stream()):
    print(rounds_out_of_order("npu"))
# This card is not the current one, and has a task queue of its own.
print(rounds_out_of_order("npu:1"))

# Leaves work in flight at exit.
ops.dropout_gen_mask_v2(1000, 0.5, 1, 0, out=torch.empty(128, dtype=torch.uint8, device="npu"))
