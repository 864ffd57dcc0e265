"""How the GradScalers of torch and torch_npu tell an optimizer their scale, and that a gradient has overflowed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import torch

from ascendstep.torch.gradients import with_main_grad
from ascendstep.torch.sharding import Sharding, calling_object, local, sum_over


def unscales_in_kernel(groups: Iterable[Mapping[str, Any]], fused: bool | None) -> bool:
    """Whether a scaler should leave unscaling and skipping to the optimizer.

    Accelerate cannot see such a skip, and Lightning will not clip for such an optimizer. So the answer is yes only
    where it is for PyTorch's optimizers, for float16 gradients, which a scaler refuses to unscale, and for a
    `main_grad`, which it does not see.
    """
    return bool(fused) or any(
        (param.dtype == torch.float16 and (param.requires_grad or param.grad is not None))
        or hasattr(param, "main_grad")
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


def loss_scaling(optimizer: Any, npu_scaler: Any, ranks: Sharding) -> dict[str, Any]:
    """Returns the scale that the gradients still carry, and the overflow flag. Each is None if there is none.

    torch's scalers leave both on the optimizer. torch_npu's pass themselves, and leave the check to the optimizer.
    The scalers of `ranks` learn of each other's overflows, so that their scales stay equal.
    """
    scaling: dict[str, Any] = {name: getattr(optimizer, name, None) for name in ("grad_scale", "found_inf")}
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
    is_sharded = hasattr(scaler, "process_group")
    if still_scaled and is_sharded:
        ranks = tuple(dict.fromkeys([*ranks, scaler.process_group]))
    unseen = [param for param in with_main_grad(optimizer.param_groups) if not _is_seen(param)]
    if ranks or unseen:
        flag = torch.zeros_like(scale) + scaling["found_inf"]
        factor = torch.ones_like(scale) if still_scaled else scale.reciprocal()
        for grad in (param.main_grad for param in unseen):
            found = torch.zeros_like(flag, device=grad.device)
            torch._amp_foreach_non_finite_check_and_unscale_([grad], found, factor.to(grad.device))
            flag += found.to(flag.device)
        sum_over(ranks, flag)
        scaling["found_inf"], record["found_inf_per_device"] = flag, {flag.device: flag}
        # torch_npu's plain scaler updates by this. Its sharded one would never clear it, and skip every later step.
        if npu_scaler is not None and not is_sharded:
            scaler._has_overflow = bool(flag)
    return scaling


def _is_seen(param: Any) -> bool:
    """Whether a scaler finds the `main_grad` as the parameter's `grad`."""
    return param.grad is not None and local(param.grad).data_ptr() == local(param.main_grad).data_ptr()
