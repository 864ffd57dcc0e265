"""The real torch_npu on the simulator, and our kernels behind its calls. Importing this imports no torch."""

from ascendstep.torch_npu._placements import placements
from ascendstep.torch_npu._registry import register
from ascendstep.torch_npu._simulation import check_versions, simulate

__all__ = ["placements", "register", "route_to_our_kernels", "simulate"]


def route_to_our_kernels() -> None:
    """From now on, torch_npu's dropout and `npu_apply_adam_w` run our kernels in place of CANN's."""
    check_versions()
    from ascendstep.torch_npu import _routing

    _routing.route_legacy_calls()
    _routing.route_aclnn_calls()
