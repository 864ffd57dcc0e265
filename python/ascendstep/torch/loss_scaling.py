"""How the GradScalers of torch and torch_npu tell an optimizer their scale, and that a gradient has overflowed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch

from ascendstep.torch.sharding import calling_object


def unscales_in_kernel(groups: Iterable[Mapping[str, Any]], fused: bool | None) -> bool:
    """Whether a scaler should leave unscaling and skipping to the optimizer.

    Accelerate cannot see such a skip, and Lightning will not clip for such an optimizer. So the answer is yes only
    where it is for PyTorch's optimizers, and for float16 gradients, which a scaler refuses to unscale.
    """
    return bool(fused) or any(
        param.dtype == torch.float16 and (param.requires_grad or param.grad is not None)
        for group in groups
        for param in group["params"]
    )


def asked_by_a_scaler() -> bool:
    return any(calling_object(module) for module in ("torch.amp.grad_scaler", "torch_npu.npu.amp.grad_scaler"))


class LateAnswer:
    """Stands in for a property on an object whose class is not ours. It calls `answer` each time that it is tested."""

    def __init__(self, answer: Callable[[], bool]) -> None:
        self._answer = answer

    def __bool__(self) -> bool:
        return self._answer()


def loss_scaling(optimizer: object, npu_scaler: Any) -> dict[str, Any]:
    """Returns the scale that the gradients still carry, and the overflow flag. Each is None if there is none.

    torch's scalers leave both on the optimizer. torch_npu's pass themselves, and leave the check to the optimizer.
    """
    scaling = {name: getattr(optimizer, name, None) for name in ("grad_scale", "found_inf")}
    scaler = npu_scaler
    if scaler is None and scaling["found_inf"] is not None:
        scaler = calling_object("torch.amp.grad_scaler")
    if scaler is None:
        return scaling

    record = scaler._per_optimizer_states[id(optimizer)]
    still_scaled, scale = record["stage"].name == "READY", scaler._get_scale_async()
    if npu_scaler is not None:
        if still_scaled:
            scaler._check_inf_per_device(optimizer)
            scaling["grad_scale"] = scale
        flags = (flag.to(scale.device) for flag in record["found_inf_per_device"].values())
        scaling["found_inf"] = sum(flags, float(scaler._has_overflow))
    # A ShardedGradScaler shares its flags among the ranks only in `unscale_`. Its `update` reads them too.
    if still_scaled and hasattr(scaler, "process_group"):
        torch.distributed.all_reduce(scaling["found_inf"], group=scaler.process_group)
        for flag in record["found_inf_per_device"].values():
            flag.copy_(scaling["found_inf"])
    return scaling
