"""Like a user's script, this never mentions ascendstep."""

import multiprocessing

import torch


def work(_=None):
    return torch.nn.functional.dropout(torch.ones(100, device="npu"), 0.5).max().item()


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        print(work(), *pool.map(work, [0]))
