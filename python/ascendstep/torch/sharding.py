"""The ways in which `torch.distributed` spreads parameters over ranks. Under DDP each rank has all of them."""

from __future__ import annotations

import collections
import inspect
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch

from ascendstep.torch.gradients import gradient_of

# The process groups over which a sum must run to take in a whole tensor. Empty for a tensor that is all here.
Sharding = tuple[Any, ...]


def is_dtensor(tensor: object) -> bool:
    # Importing it takes a second, and only someone who has can hold one.
    module = sys.modules.get("torch.distributed.tensor")
    return module is not None and isinstance(tensor, module.DTensor)


def local(tensor: Any) -> torch.Tensor:
    """This rank's part."""
    part: torch.Tensor = tensor.to_local() if is_dtensor(tensor) else tensor
    return part


def empty_sharded_like(param: Any, shape: Sequence[int], dtype: torch.dtype, place: torch.device) -> torch.Tensor:
    make = sys.modules["torch.distributed.tensor"].empty
    tensor: torch.Tensor = make(shape, dtype=dtype, device_mesh=param.device_mesh, placements=param.placements)
    return tensor.to(place)


def local_gradient(param: Any) -> torch.Tensor:
    """The part that goes with `local(param)`. Tensor parallelism can leave a gradient as partial sums."""
    grad = gradient_of(param)
    if is_dtensor(grad) and grad.placements != param.placements:
        grad = grad.redistribute(placements=param.placements)
    return local(grad)


def sharding_of(param: Any) -> Sharding:
    if not is_dtensor(param):
        return ()
    mesh = param.device_mesh
    return tuple(mesh.get_group(axis) for axis, place in enumerate(param.placements) if not place.is_replicate())


def sharded_kinds(params: Iterable[Any]) -> list[tuple[torch.device, Sharding]]:
    """Each device and sharding that the DTensors among `params` have, in an order that all ranks agree on."""
    if "torch.distributed.tensor" not in sys.modules:
        return []
    examples = {(param.device_mesh, param.placements): param for param in params if is_dtensor(param)}
    return list(dict.fromkeys((local(param).device, sharding_of(param)) for param in examples.values()))


def meshes_of(params: Iterable[Any]) -> list[Any]:
    if "torch.distributed.tensor" not in sys.modules:
        return []
    return list(dict.fromkeys(param.device_mesh for param in params if is_dtensor(param)))


def sum_over(groups: Sharding, tensor: torch.Tensor) -> None:
    for group in groups:
        torch.distributed.all_reduce(tensor, group=group)


def is_fsdp1_piece(param: torch.Tensor) -> bool:
    return getattr(param, "_fsdp_flattened", False)


def are_pieces(params: Sequence[torch.Tensor], given: Mapping[int, torch.Size]) -> bool:
    """Whether a wrapper has made `params` pieces of the parameters whose shapes are `given`, by id.

    FSDP1 marks its pieces. DeepSpeed's and Megatron's show only as new tensors that lack the old ones' shapes.
    """
    if any(map(is_fsdp1_piece, params)):
        return True
    new = [param for param in params if id(param) not in given]
    if all(map(is_dtensor, new)):
        return False
    alone = not (torch.distributed.is_available() and torch.distributed.is_initialized())
    # In one process, a new Parameter with as many axes as the old one is a layer that was grown or pruned.
    describe: Any = len if alone and all(isinstance(param, torch.nn.Parameter) for param in new) else tuple
    gone = collections.Counter(describe(given[key]) for key in given.keys() - map(id, params))
    return bool(gone - collections.Counter(describe(param.shape) for param in new))


def enclosing_zero() -> Any:
    """Returns the ZeroRedundancyOptimizer that is constructing the caller, if any.

    It hands its optimizer one rank's parameters, and no sign that there are others. So only the call stack can tell.
    """
    return calling_object("torch.distributed.optim.zero_redundancy_optimizer")


def calling_object(module_name: str) -> Any:
    """Returns the `self` of the nearest method of that module on the call stack, if any."""
    module = sys.modules.get(module_name)
    frame = inspect.currentframe()
    while module is not None and frame is not None:
        if frame.f_globals is vars(module) and "self" in frame.f_locals:
            return frame.f_locals["self"]
        frame = frame.f_back
    return None
