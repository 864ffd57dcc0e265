from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendstep.errors import PARAM_INVALID, ArgumentError, Error, error_context
from ascendstep.launch.aliasing import check_aliasing
from ascendstep.launch.arguments import as_list
from ascendstep.launch.call import place
from ascendstep.launch.operands import ArrayOperand, Operand, TensorOperand, as_operand
from ascendstep.ops.norm import norm_of
from ascendstep.optim._launcher import Launcher
from ascendstep.optim._settings import Graft, Settings, fraction, number
from ascendstep.optim._sides import SIDES, Fallback, fallbacks_in, state_shapes
from ascendstep.optim._stages import LARGEST_NORM, Member, due_sides, plan_roots, plan_statistics, plan_update
from ascendstep.runtime.device import Device
from ascendstep.runtime.tensor import Shape, Tensor, to_device
from ascendstep.spec import MAX_DIMENSIONS, specs

ByTag = float | Mapping[Any, float] | Callable[[Any], float]

_FORMAT = 1
# What `state` lists before the parameters' tensors.
_HEADER = ("the step count", "the format", "the parameters' step counts")


@dataclass(frozen=True)
class StepReport:
    """What a step did. It is true if the step was applied."""

    applied: bool
    """False if a gradient was not finite, or too large to square. Nothing has changed then."""
    grad_norm: float
    """Of all gradients together, before clipping."""
    refreshed: bool
    """Whether any root was computed anew. `Shampoo.fallbacks` tells how that went."""

    def __bool__(self) -> bool:
        return self.applied


@dataclass
class _Parameter:
    name: str
    value: Any
    tag: Any
    shape: Shape
    dtype: np.dtype[Any]
    state: dict[str, Tensor]
    steps: int = 0


class Shampoo:
    """Algorithm 1 of arXiv 1802.09568, with lamp's interface. For each gradient G, seen as first dimension x rest:

        G = (1 - momentum) * clipped gradient + momentum * G
        L = L + G G^T
        R = R + G^T G
        W = W - learning_rate * (L + eps I)^(-1/4) G (R + eps I)^(-1/4)

    `parameters` are tensors, or (tensor, tag) pairs, of float32, float16 or bfloat16. They are updated in place.
    `learning_rate`, `momentum` and `weight_decay` are each a number, a mapping from tag to number, or a function of
    the tag. `clip` bounds the norm of all gradients together. A side longer than `diagonal_threshold` keeps only its
    diagonal. A parameter's roots are refreshed on its first `initial_refreshes` steps, and then on every multiple of
    `update_preconditioner_every`.

    These are off by default:

    - `block_size` cuts each parameter into blocks of at most that side, which then count as parameters of their own.
    - `graft`, "sgd" or "adam", gives each block's step the norm that that optimizer's would have.
    - `statistics_decay` below 1 makes L and R moving averages, corrected for their bias, instead of sums.
    - `weight_decay` first multiplies W by 1 - learning_rate * weight_decay.
    """

    def __init__(
        self,
        parameters: Iterable[Any],
        learning_rate: ByTag = 1e-3,
        clip: float | None = None,
        eps: float = 1e-4,
        diagonal_threshold: int = 256,
        update_preconditioner_every: int = 100,
        momentum: ByTag = 0.0,
        *,
        initial_refreshes: int = 100,
        block_size: int | None = None,
        graft: Graft | None = None,
        graft_beta2: float = 0.999,
        graft_eps: float = 1e-8,
        statistics_decay: float = 1.0,
        weight_decay: ByTag = 0.0,
        device: Device | str | None = None,
    ) -> None:
        with error_context("Shampoo"):
            self._settings = Settings(
                eps=eps,
                diagonal_threshold=diagonal_threshold,
                update_preconditioner_every=update_preconditioner_every,
                initial_refreshes=initial_refreshes,
                block_size=block_size,
                statistics_decay=statistics_decay,
                graft=graft,
                graft_beta2=graft_beta2,
                graft_eps=graft_eps,
            )
            self._clip = math.inf if clip is None else number("clip", clip, 1e-30, math.inf)
            self._learning_rate, self._momentum, self._weight_decay = learning_rate, momentum, weight_decay
            operands, tags = _weights_and_tags(parameters)
            for tag in tags:
                self._numbers_for(tag)
            shapes = [state_shapes(operand.name, operand.shape, self._settings) for operand in operands]
            self._device, _ = place(operands, device, None)

        self._steps = 0
        self._launcher = Launcher(self._device)
        self._sums = self._zeros((2,))
        self._held: list[_Parameter] | None = []
        for operand, tag, slots in zip(operands, tags, shapes, strict=True):
            # The kernel takes a weight that its master does not round to, so a master can start as zeros too.
            masters = {} if operand.dtype == np.float32 else {"master": operand.shape}
            state = {slot: self._zeros(shape) for slot, shape in (slots | masters).items()}
            self._held.append(_Parameter(operand.name, operand.value, tag, operand.shape, operand.dtype, state))

    @property
    def device(self) -> Device:
        """Where the state is, and the steps run."""
        return self._device

    @property
    def step_count(self) -> int:
        """The number of steps that were applied."""
        return self._steps

    def step(self, gradients: Sequence[Any], schedule_factor: float = 1.0) -> StepReport:
        """Takes one gradient or None for each parameter, and only reads them.

        `schedule_factor` multiplies the learning rates. The host waits once, for the gradients' norm.
        """
        parameters = self._parameters("step")
        with error_context("Shampoo.step"):
            factor = number("schedule_factor", schedule_factor, lowest=-1e30)
            grads = list(map(_unless_scalar, as_list("gradients", gradients)))
            if len(grads) != len(parameters):
                raise ArgumentError(
                    f"gradients has {len(grads)} items, but must have {len(parameters)}, one for each parameter",
                    PARAM_INVALID,
                )
            taking, weights, members = [], [], []
            for index, (parameter, grad) in enumerate(zip(parameters, grads, strict=True)):
                if grad is None:
                    continue
                weight = self._checked_weight(parameter, as_operand(f"gradients[{index}]", grad))
                lr, momentum, decay = self._numbers_for(parameter.tag)
                if math.prod(parameter.shape):
                    taking.append(parameter)
                    weights.append(weight)
                    step = parameter.steps + 1
                    members.append(Member(parameter.value, grad, parameter.state, step, lr * factor, momentum, decay))
            report = self._apply(members)
        if report.applied:
            self._steps += 1
            for parameter, weight in zip(taking, weights, strict=True):
                parameter.steps += 1
                weight.mark_written()
        return report

    def fallbacks(self) -> list[Fallback]:
        """The matrices whose last refresh needed a ridge, or kept the old root. It waits for the device."""
        return [
            fallback
            for index, parameter in enumerate(self._parameters("fallbacks"))
            for side in SIDES
            for fallback in fallbacks_in(index, side, parameter.state[f"{side}_ridge"].numpy().tolist())
        ]

    def state(self) -> list[NDArray[Any]]:
        """Copies on the host: the step count, the format, each parameter's step count, and then their tensors."""
        parameters = self._parameters("state")
        header = [np.array(value, np.int64) for value in (self._steps, _FORMAT, [p.steps for p in parameters])]
        return header + [tensor.numpy() for parameter in parameters for tensor in parameter.state.values()]

    def load(self, tensors: Iterable[Any]) -> None:
        """Restores what `state` gave, for the same shapes and options. After a refusal nothing has changed."""
        parameters = self._parameters("load")
        targets = {f"{slot} of {p.name}": tensor for p in parameters for slot, tensor in p.state.items()}
        wanted = {name: (shape, np.int64) for name, shape in zip(_HEADER, [(), (), (len(parameters),)], strict=True)}
        with error_context("Shampoo.load"):
            arrays = _checked_state(tensors, wanted | {name: (t.shape, np.float32) for name, t in targets.items()})
        for target, array in zip(targets.values(), arrays[len(_HEADER) :], strict=True):
            target.copy_from(array)
        self._steps = int(arrays[0])
        for parameter, steps in zip(parameters, arrays[2].tolist(), strict=True):
            parameter.steps = steps

    def release(self) -> None:
        """Frees the state. Any later use is an error, except another `release`."""
        self._held, self._launcher = None, Launcher(self._device)
        self._device.synchronize()

    def _parameters(self, method: str) -> list[_Parameter]:
        if self._held is None:
            raise Error(f"Shampoo.{method}: the optimizer has been released")
        return self._held

    def _zeros(self, shape: Shape) -> Tensor:
        return to_device(np.zeros(shape, np.float32), self._device)

    def _numbers_for(self, tag: Any) -> tuple[float, float, float]:
        return (
            number(*_by_tag("learning_rate", self._learning_rate, tag)),
            fraction(*_by_tag("momentum", self._momentum, tag)),
            number(*_by_tag("weight_decay", self._weight_decay, tag)),
        )

    def _checked_weight(self, parameter: _Parameter, grad: Operand) -> Operand:
        weight = as_operand(parameter.name, parameter.value)
        if (weight.shape, weight.dtype) != (parameter.shape, parameter.dtype):
            raise ArgumentError(
                f"{weight.name} is no longer {parameter.dtype} of shape {parameter.shape}", PARAM_INVALID
            )
        if isinstance(weight, ArrayOperand) and not weight.array.flags.writeable:
            raise ArgumentError(f"{weight.name} has become read-only", PARAM_INVALID)
        _check_dtype(grad)
        if grad.shape != weight.shape:
            raise ArgumentError(
                f"{grad.name} has shape {grad.shape}, but must have shape {weight.shape} like {weight.name}",
                PARAM_INVALID,
            )
        if weight.device or grad.device:
            place([weight, grad], self._device, None)
        return weight

    def _apply(self, members: Sequence[Member]) -> StepReport:
        if not members:
            return StepReport(applied=True, grad_norm=0.0, refreshed=False)
        launcher, settings = self._launcher, self._settings
        values = {"tensors": [member.grad for member in members], "sums": self._sums, "accumulate": False}
        for launch in launcher.prepare("multi_norm", values, later={"accumulate": True}):
            launch()
        norm = norm_of(self._sums)
        if not math.isfinite(norm) or min(norm, self._clip) > LARGEST_NORM:
            return StepReport(applied=False, grad_norm=norm, refreshed=False)

        sides = due_sides(settings, members)
        # All are planned before any runs, so that a refusal changes nothing.
        for launch in [
            *plan_statistics(launcher, settings, members, self._clip / norm if norm > self._clip else 1.0),
            *plan_roots(launcher, settings, sides),
            *plan_update(launcher, settings, members),
        ]:
            launch()
        return StepReport(applied=True, grad_norm=norm, refreshed=bool(sides))


def _weights_and_tags(parameters: Iterable[Any]) -> tuple[list[Operand], list[Any]]:
    if hasattr(parameters, "dtype"):
        raise ArgumentError("parameters is one tensor, but must be a list of them", PARAM_INVALID)
    items = as_list("parameters", parameters)
    pairs = [item if isinstance(item, tuple | list) and len(item) == 2 else (item, None) for item in items]
    operands = [as_operand(f"parameters[{index}]", tensor) for index, (tensor, _) in enumerate(pairs)]
    for operand in operands:
        _check_dtype(operand)
        if len(operand.shape) > MAX_DIMENSIONS:
            raise ArgumentError(
                f"{operand.name} has {len(operand.shape)} dimensions, but may have at most {MAX_DIMENSIONS}",
                PARAM_INVALID,
            )
    check_aliasing([(operand, True, position) for position, operand in enumerate(operands)])
    return operands, [tag for _, tag in pairs]


def _check_dtype(operand: Operand) -> None:
    if operand.dtype.name not in specs()["shampoo_update"].dtypes:
        raise ArgumentError(
            f"{operand.name} is {operand.dtype}, but must be float32, float16 or bfloat16", PARAM_INVALID
        )


def _by_tag(name: str, option: ByTag, tag: Any) -> tuple[str, Any]:
    """How to name the option's value for this tag in a message, and that value."""
    if isinstance(option, Mapping):
        try:
            return f"{name}[{tag!r}]", option[tag]
        except KeyError:
            raise ArgumentError(f"{name} has no entry for the tag {tag!r}", PARAM_INVALID) from None
    return (f"{name}({tag!r})", option(tag)) if callable(option) else (name, option)


def _checked_state(tensors: Iterable[Any], wanted: Mapping[str, tuple[Shape, Any]]) -> list[NDArray[Any]]:
    arrays = [_on_host(f"state[{index}]", item) for index, item in enumerate(as_list("state", tensors))]
    if len(arrays) > 1 and arrays[1].ndim == 0 and arrays[1].dtype == np.int64 and arrays[1] != _FORMAT:
        raise ArgumentError(f"the state has format {arrays[1]}, but this ascendstep reads {_FORMAT}", PARAM_INVALID)
    if len(arrays) != len(wanted):
        raise ArgumentError(
            f"the state has {len(arrays)} tensors, but these parameters and options have {len(wanted)}", PARAM_INVALID
        )
    for index, (array, (name, (shape, dtype))) in enumerate(zip(arrays, wanted.items(), strict=True)):
        if (array.shape, array.dtype.newbyteorder("=")) != (shape, dtype):
            raise ArgumentError(
                f"state[{index}], {name}, is {array.dtype} of shape {array.shape}, "
                f"but must be {np.dtype(dtype)} of shape {shape}",
                PARAM_INVALID,
            )
        if name in _HEADER and (array < 0).any():
            raise ArgumentError(f"state[{index}], {name}, must not be negative", PARAM_INVALID)
    return arrays


def _unless_scalar(value: Any) -> Any:
    """NumPy's arithmetic turns an array of no dimensions into a scalar."""
    return np.asarray(value) if isinstance(value, np.generic) else value


def _on_host(name: str, value: Any) -> NDArray[Any]:
    operand = as_operand(name, _unless_scalar(value))
    if isinstance(operand, TensorOperand):
        return operand.tensor.numpy()
    assert isinstance(operand, ArrayOperand)
    return operand.array
