from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascendstep.errors import PARAM_INVALID, ArgumentError, error_context
from ascendstep.launch.arguments import as_list
from ascendstep.launch.call import run
from ascendstep.launch.operands import Redirected
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.spec import specs


def multi_mp_sgd_update(
    data: Sequence[Any],
    lrs: Sequence[float],
    wds: Sequence[float],
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    num_weights: int | None = None,
    out: Sequence[Any] | None = None,
    *,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> list[Any]:
    """MXNet's SGD step through float32 master weights. `data` repeats weight, grad, weight32.

    Returns the new weights: `out`, or else those of `data`, updated in place. The masters are always updated in place.
    A float32 weight is its own master, and its weight32 may be None. `golden.multi_mp_sgd_update` has the equations.
    """
    scalars = {"lrs": lrs, "wds": wds, "momentum": 0.0, "rescale_grad": rescale_grad, "clip_gradient": clip_gradient}
    return _update("multi_mp_sgd_update", data, num_weights, out, scalars, device, stream)


def multi_mp_sgd_mom_update(
    data: Sequence[Any],
    lrs: Sequence[float],
    wds: Sequence[float],
    momentum: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    num_weights: int | None = None,
    out: Sequence[Any] | None = None,
    *,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> list[Any]:
    """`multi_mp_sgd_update` with float32 momenta, updated in place. `data` repeats weight, grad, mom, weight32."""
    scalars = {
        "lrs": lrs,
        "wds": wds,
        "momentum": momentum,
        "rescale_grad": rescale_grad,
        "clip_gradient": clip_gradient,
    }
    return _update("multi_mp_sgd_mom_update", data, num_weights, out, scalars, device, stream)


def _update(
    function: str,
    data: Sequence[Any],
    num_weights: int | None,
    out: Sequence[Any] | None,
    scalars: dict[str, Any],
    device: Device | str | None,
    stream: Stream | None,
) -> list[Any]:
    spec = specs()["multi_mp_sgd_update"]
    names = [spec.parameter(name).python for name in spec.functions[function].interleave["data"]]
    with error_context(function):
        items = as_list("data", data)
        count, left_over = divmod(len(items), len(names))
        if left_over:
            raise ArgumentError(f"data has {len(items)} items, but must repeat {', '.join(names)}", PARAM_INVALID)
        if num_weights is not None and num_weights != count:
            raise ArgumentError(f"num_weights is {num_weights}, but data holds {count} weights", PARAM_INVALID)
        lists = {name: items[start :: len(names)] for start, name in enumerate(names)}
        results = lists["weights"]
        if out is not None:
            # MXNet takes a lone output bare.
            results = [out] if hasattr(out, "dtype") else as_list("out", out)
            if len(results) != count:
                raise ArgumentError(f"out has {len(results)} items, but data holds {count} weights", PARAM_INVALID)
            lists["weights"] = list(map(Redirected, lists["weights"], results))
        run(spec, {"moms": None, **lists, **scalars}, device, stream)
    return results
