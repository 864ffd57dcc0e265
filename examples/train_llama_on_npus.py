"""A tiny Llama learns to count, with torch_npu's fused operators, in bfloat16 under FSDP2.

On an Atlas machine:
    torchrun --nproc-per-node 2 examples/train_llama_on_npus.py --checkpoint llama --steps 10
Anywhere else:
    ascendstep run -m torch.distributed.run --nproc-per-node 2 examples/train_llama_on_npus.py --checkpoint llama

Run it again with more steps, and it resumes from the checkpoint.
"""

from __future__ import annotations

import argparse
import os
from pathlib import Path

import torch
import torch.distributed as dist
import torch.distributed.checkpoint as checkpoint
import torch_npu
from torch import Tensor, nn
from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict
from torch.distributed.fsdp import fully_shard

from ascendstep.torch import AdamW

VOCABULARY, LENGTH, BATCH = 32, 16, 8
LAYERS, HEADS, KEY_HEADS, HEAD_SIZE = 2, 4, 2, 8
WIDTH = HEADS * HEAD_SIZE


class RMSNorm(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.ones(WIDTH))

    def forward(self, x: Tensor) -> Tensor:
        return torch_npu.npu_rms_norm(x, self.weight)[0]


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm, self.mlp_norm = RMSNorm(), RMSNorm()
        self.qkv = nn.Linear(WIDTH, (HEADS + 2 * KEY_HEADS) * HEAD_SIZE, bias=False)
        self.out = nn.Linear(WIDTH, WIDTH, bias=False)
        self.gate_up = nn.Linear(WIDTH, 4 * WIDTH, bias=False)
        self.down = nn.Linear(2 * WIDTH, WIDTH, bias=False)

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor, future: Tensor) -> Tensor:
        heads = self.qkv(self.attention_norm(x)).unflatten(-1, (-1, HEAD_SIZE))
        query, key, value = heads.split([HEADS, KEY_HEADS, KEY_HEADS], dim=2)
        query, key = torch_npu.npu_rotary_mul(query, cos, sin), torch_npu.npu_rotary_mul(key, cos, sin)
        attended = torch_npu.npu_fusion_attention(
            query, key, value, HEADS, "BSND", atten_mask=future, scale=HEAD_SIZE**-0.5
        )[0]
        x = x + self.out(attended.flatten(2))
        return x + self.down(torch_npu.npu_swiglu(self.gate_up(self.mlp_norm(x))))


class Llama(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Embedding(VOCABULARY, WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(LAYERS))
        self.norm, self.head = RMSNorm(), nn.Linear(WIDTH, VOCABULARY, bias=False)
        angles = torch.outer(torch.arange(LENGTH), 10_000 ** -(torch.arange(0, HEAD_SIZE, 2) / HEAD_SIZE))
        angles = angles.repeat(1, 2)[None, :, None]
        self.register_buffer("cos", angles.cos(), persistent=False)
        self.register_buffer("sin", angles.sin(), persistent=False)
        self.register_buffer("future", torch.ones(LENGTH, LENGTH, dtype=torch.bool).triu(1), persistent=False)

    def forward(self, tokens: Tensor) -> Tensor:
        """Returns the loss of predicting each token from those before it."""
        x = self.embedding(tokens[:, :-1])
        for block in self.blocks:
            x = block(x, self.cos, self.sin, self.future)
        logits = self.head(self.norm(x)).flatten(0, 1).float()
        return torch_npu.npu_cross_entropy_loss(logits, tokens[:, 1:].flatten())[0]


def make_model() -> Llama:
    torch.manual_seed(0)
    return Llama().bfloat16()


def make_optimizer(model: nn.Module) -> AdamW:
    return AdamW(model.parameters(), lr=1e-2, max_grad_norm=1.0)


def make_batch(step: int) -> Tensor:
    """Each row counts up from a random start, in ones or in twos."""
    generator = torch.Generator().manual_seed(step)
    starts = torch.randint(VOCABULARY, (BATCH, 1), generator=generator)
    strides = torch.randint(1, 3, (BATCH, 1), generator=generator)
    return (starts + strides * torch.arange(LENGTH + 1)) % VOCABULARY


def train(steps: int, folder: Path) -> None:
    model, mesh = make_model().npu(), dist.init_device_mesh("npu", (dist.get_world_size(),))
    for module in (*model.blocks, model):
        fully_shard(module, mesh=mesh)
    optimizer = make_optimizer(model)

    def state(step: int) -> dict:
        weights, moments = get_state_dict(model, optimizer)
        return {"model": weights, "optimizer": moments, "step": step}

    done = 0
    if (folder / ".metadata").exists():
        saved = state(0)
        checkpoint.load(saved, checkpoint_id=folder)
        set_state_dict(model, optimizer, model_state_dict=saved["model"], optim_state_dict=saved["optimizer"])
        done = saved["step"]

    for step in range(done + 1, steps + 1):
        loss = model(make_batch(step).chunk(dist.get_world_size())[dist.get_rank()].npu())
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        mean = loss.detach().clone()
        dist.all_reduce(mean, dist.ReduceOp.AVG)
        if dist.get_rank() == 0:
            print(f"step {step:3}  loss {mean.item():.6f}")
    if steps > done:
        checkpoint.save(state(steps), checkpoint_id=folder)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=10, help="train until this step")
    parser.add_argument("--checkpoint", type=Path, required=True, help="the folder to resume from, and to save in")
    arguments = parser.parse_args()

    torch.npu.set_device(int(os.environ["LOCAL_RANK"]))
    dist.init_process_group("hccl")
    train(arguments.steps, arguments.checkpoint)
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
