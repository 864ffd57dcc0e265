"""Calls an operator of the project that `ascendstep run --project` names, between torch's own."""

import torch

import ascendstep.torch_npu
from ascendstep import aclnn

x = torch.arange(4.0, device="npu")
z = torch.empty_like(x)
aclnn.bind("aclnnScaleAdd")(x, x + 1, 3.0, z)
print((z * 2).tolist(), ascendstep.torch_npu.placements()["simulator"])
