"""The steps of SyncBatchNorm, which PyTorch has only for accelerators."""

from __future__ import annotations

from torch import Tensor

from ascendstep.torch_npu.definitions.table import defines


@defines("aten::batch_norm_stats")
def stats(x: Tensor, eps: float) -> tuple[Tensor, Tensor]:
    rows = _channels_last(x).flatten(0, -2)
    return rows.mean(0), (rows.var(0, correction=0) + eps).rsqrt()


@defines("aten::batch_norm_gather_stats_with_counts")
def gather_stats(
    x: Tensor,
    means: Tensor,
    invstds: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    momentum: float,
    eps: float,
    counts: Tensor,
) -> tuple[Tensor, Tensor]:
    total = counts.float().sum()
    shares = counts.float() / total
    mean = shares @ means
    variance = shares @ (invstds**-2 - eps + (means - mean).square())
    for running, current in ((running_mean, mean), (running_var, variance * total / (total - 1))):
        if running is not None:
            running.copy_(running.float().lerp(current, momentum))
    return mean, (variance + eps).rsqrt()


@defines("aten::batch_norm_elemt")
def normalize(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, mean: Tensor, invstd: Tensor, eps: float
) -> Tensor:
    y = (_channels_last(x) - mean) * invstd * (1 if weight is None else weight) + (0 if bias is None else bias)
    return y.movedim(-1, 1).to(x.dtype)


@defines("aten::batch_norm_backward_reduce")
def backward_reduce(
    grad: Tensor, x: Tensor, mean: Tensor, invstd: Tensor, weight: Tensor | None, *wanted: bool
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    grad = _channels_last(grad)
    total, along_x = grad.sum_to_size(mean.shape), (grad * (_channels_last(x) - mean)).sum_to_size(mean.shape)
    dtype = mean.dtype if weight is None else weight.dtype
    return total, along_x, (along_x * invstd).to(dtype), total.to(dtype)


@defines("aten::batch_norm_backward_elemt")
def backward(
    grad: Tensor,
    x: Tensor,
    mean: Tensor,
    invstd: Tensor,
    weight: Tensor | None,
    total: Tensor,
    along_x: Tensor,
    counts: Tensor,
) -> Tensor:
    dx = _channels_last(grad) - (total + (_channels_last(x) - mean) * invstd.square() * along_x) / counts.sum()
    return (dx * invstd * (1 if weight is None else weight)).movedim(-1, 1).to(x.dtype)


def _channels_last(x: Tensor) -> Tensor:
    return x.float().movedim(1, -1)
