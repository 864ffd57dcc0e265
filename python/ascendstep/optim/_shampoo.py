from __future__ import annotations

import functools
import math
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ascendstep.dtypes import as_dtype
from ascendstep.errors import PARAM_INVALID, ArgumentError, Error, error_context
from ascendstep.launch.aliasing import check_aliasing
from ascendstep.launch.arguments import as_float, as_list
from ascendstep.launch.layouts import read_list
from ascendstep.launch.operands import ArrayOperand, Operand, TensorOperand, as_operand
from ascendstep.launch.placement import place
from ascendstep.ops.multi_norm import norm_of
from ascendstep.optim._batch import MASTER, Batch, BatchCache, Launch
from ascendstep.optim._buffers import Buffer, elements_of
from ascendstep.optim._driver import keep_recent, take_step
from ascendstep.optim._options import FLOAT32_MAX, fraction, number
from ascendstep.optim._settings import Graft, Settings, defaults_for
from ascendstep.optim._sides import SIDES, Fallback, fallbacks_in, state_shapes
from ascendstep.optim._signals import signals_deferred
from ascendstep.optim._stages import ShampooRule, due_flags, skip_flag
from ascendstep.optim._stored import pack, saved_settings, unpack
from ascendstep.runtime.device import Device
from ascendstep.runtime.tensor import Shape, Tensor, to_device
from ascendstep.spec import MAX_DIMENSIONS

_DTYPES = set(map(as_dtype, ("float32", "float16", "bfloat16")))

ByTag = float | Mapping[Any, float] | Callable[[Any], float]


@dataclass(frozen=True)
class StepReport:
    """What a step did. It is true if the step was applied. The first look at it waits for the device."""

    applied: bool
    """False if a gradient was not finite, or too large to square. Nothing has changed then."""
    grad_norm: float
    """Of all gradients together, before clipping."""
    refreshed: bool
    """Whether any parameter's roots were due. `Shampoo.fallbacks` tells how that went."""

    def __bool__(self) -> bool:
        return self.applied

    def __reduce__(self) -> tuple[Any, ...]:
        return StepReport, astuple(self)

    @classmethod
    def _later(cls, read: Callable[[], StepReport]) -> StepReport:
        report = cls.__new__(cls)
        vars(report)["_read"] = read
        return report

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            """Python calls this only for a field that has not been read yet."""
            if name in self.__dataclass_fields__ and "_read" in vars(self):
                vars(self).update(vars(self._read()))
                del vars(self)["_read"]
            return object.__getattribute__(self, name)


def read_report(sums: Any, skip: Tensor, due: Sequence[Tensor], grad_scale: Any = None) -> StepReport:
    applied = not skip.numpy().item()
    norm = norm_of(sums) * (1.0 if grad_scale is None else grad_scale.reciprocal().item())
    return StepReport(applied, norm, refreshed=applied and any(flags.numpy().any() for flags in due))


@dataclass
class _Parameter:
    name: str
    value: Any
    tag: Any
    shape: Shape
    dtype: np.dtype[Any]
    state: dict[str, Tensor]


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

    `eps` is 1e-4 by default, or 1e-12 with `graft`. `diagonal_threshold` is 256, or `block_size` if that is larger.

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
        eps: float | None = None,
        diagonal_threshold: int | None = None,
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
            given: dict[str, Any] = {"eps": eps, "diagonal_threshold": diagonal_threshold}
            self._left_to_default = {name for name, value in given.items() if value is None}
            defaults = defaults_for(graft, block_size)
            self._settings = Settings(
                **given | {name: defaults[name] for name in self._left_to_default},
                update_preconditioner_every=update_preconditioner_every,
                initial_refreshes=initial_refreshes,
                block_size=block_size,
                statistics_decay=statistics_decay,
                graft=graft,
                graft_beta2=graft_beta2,
                graft_eps=graft_eps,
            )
            self._clip = math.inf
            if clip is not None and not as_float("clip", clip) > FLOAT32_MAX:
                self._clip = number("clip", clip, lowest=1e-30)
            self._learning_rate, self._momentum, self._weight_decay = learning_rate, momentum, weight_decay
            operands, tags = _weights_and_tags(parameters)
            for tag in tags:
                self._numbers_for(tag)
            parameters = [
                _Parameter(o.name, o.value, tag, o.shape, o.dtype, {}) for o, tag in zip(operands, tags, strict=True)
            ]
            layouts = [_layout(parameter, self._settings) for parameter in parameters]
            self._device, _ = place(operands, device, None)

        # The kernel takes a weight that its master does not round to, so a master can start as zeros too.
        for parameter, layout in zip(parameters, layouts, strict=True):
            parameter.state = {slot: self._zeros(shape) for slot, shape in layout.items()}
        self._held: list[_Parameter] | None = parameters
        self._rule = ShampooRule(loosest_clip=self._clip)
        # Only the device knows whether a step was applied, so the last of these counts those for the whole optimizer.
        self._counts = to_device(np.zeros(len(parameters) + 1, np.int64), self._device)
        *self._count_views, self._total = elements_of(self._counts)
        self._steps_without_gradients = 0
        self._sums = Buffer(self._device, 2).tensor
        self._caches: dict[Hashable, BatchCache] = {}
        self._total_cache = BatchCache(self._device, ["the step count"], elementwise=False)

    @property
    def device(self) -> Device:
        """Where the state is, and the steps run."""
        return self._device

    @property
    def step_count(self) -> int:
        """The number of steps that were applied. It waits for the device."""
        return int(self._total.numpy().item()) + self._steps_without_gradients

    def step(self, gradients: Sequence[Any], schedule_factor: float = 1.0) -> StepReport:
        """Takes one gradient or None for each parameter, and only reads them.

        `schedule_factor` multiplies the learning rates. With device tensors the host does not wait.
        """
        parameters = self._parameters("step")
        with error_context("Shampoo.step"):
            factor = number("schedule_factor", schedule_factor, lowest=-math.inf)
            grads = list(map(_unless_scalar, as_list("gradients", gradients)))
            if len(grads) != len(parameters):
                raise ArgumentError(
                    f"gradients has {len(grads)} items, but must have {len(parameters)}, one for each parameter",
                    PARAM_INVALID,
                )
            weights, numbers = {}, []
            for index, (parameter, grad) in enumerate(zip(parameters, grads, strict=True)):
                if grad is None:
                    continue
                weight = self._checked_weight(parameter, as_operand(f"gradients[{index}]", grad))
                lr, momentum, decay = self._numbers_for(parameter.tag)
                if abs(lr * factor) > FLOAT32_MAX:
                    raise ArgumentError(
                        f"the rate of {parameter.name} is {lr * factor}, which is beyond float32", PARAM_INVALID
                    )
                if math.prod(parameter.shape):
                    weights[index] = weight
                    numbers.append((lr * factor, momentum, decay))
            if not weights:
                self._steps_without_gradients += 1
                return StepReport(applied=True, grad_norm=0.0, refreshed=False)
            batch = self._batch(tuple(weights), grads, numbers)
            written = [weight.mark_written for weight in weights.values()]
            take_step(self._rule.stages, [batch], [], [self._counting(batch), *written])
        if self._device.shares_host_memory:
            return read_report(self._sums, skip_flag(batch), [due_flags(batch)])
        # The next step overwrites these, so the report needs copies.
        sums, skip, due = map(self._copy_of, (self._sums, skip_flag(batch), due_flags(batch)))
        return StepReport._later(functools.partial(read_report, sums, skip, [due]))

    def fallbacks(self) -> list[Fallback]:
        """The matrices whose last refresh needed a ridge, or kept the old root. It waits for the device."""
        return [
            fallback
            for index, parameter in enumerate(self._parameters("fallbacks"))
            for side in SIDES
            for fallback in fallbacks_in(index, side, parameter.state[f"{side}_ridge"].numpy().tolist())
        ]

    def state(self) -> list[NDArray[Any]]:
        """Copies on the host: the step count, the format, each parameter's step count, their tensors, the options."""
        tensors = [tensor.numpy() for parameter in self._parameters("state") for tensor in parameter.state.values()]
        return pack(self.step_count, self._counts.numpy()[:-1], tensors, self._settings)

    def load(self, tensors: Iterable[Any]) -> None:
        """Restores what `state` gave, for the same shapes and options. After a refusal nothing has changed.

        An `eps` or `diagonal_threshold` that was left to its default takes the saved run's value.
        """
        parameters = self._parameters("load")
        with error_context("Shampoo.load"):
            arrays = [_on_host(f"state[{index}]", item) for index, item in enumerate(as_list("state", tensors))]
            settings = saved_settings(arrays, self._settings, self._left_to_default)
            layouts = [_layout(parameter, settings) for parameter in parameters]
            shapes = {
                f"{slot} of {p.name}": shape
                for p, layout in zip(parameters, layouts, strict=True)
                for slot, shape in layout.items()
            }
            steps, counts, saved = unpack(arrays, len(parameters), shapes)
        # A tensor of the right shape is reused, so that loading needs no second copy of the state on the device.
        states = [
            {
                slot: p.state[slot] if p.state[slot].shape == shape else self._zeros(shape)
                for slot, shape in layout.items()
            }
            for p, layout in zip(parameters, layouts, strict=True)
        ]
        with signals_deferred():
            for target, array in zip((tensor for state in states for tensor in state.values()), saved, strict=True):
                target.copy_from(array)
            for parameter, state in zip(parameters, states, strict=True):
                parameter.state = state
            self._counts.copy_from(np.append(counts, steps))
            self._steps_without_gradients, self._settings = 0, settings

    def release(self) -> None:
        """Frees the state. Any later use is an error, except another `release`."""
        self._held = None
        self._caches.clear()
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

    def _batch(self, indices: tuple[int, ...], grads: Sequence[Any], numbers: Sequence[tuple[float, ...]]) -> Batch:
        """`numbers` has a rate, a momentum and a weight decay for each of the parameters at `indices`."""
        members = [self._parameters("step")[index] for index in indices]
        cache = self._caches.get(indices) or BatchCache(self._device, [p.name for p in members], elementwise=False)
        keep_recent(self._caches, indices, cache)
        lrs, momenta, decays = zip(*numbers, strict=True)
        state = {slot: read_list([p.state.get(slot) for p in members]) for slot in {*members[0].state, MASTER}}
        return Batch(
            cache,
            vars(self._settings) | {"momentum": momenta, "weight_decay": decays},
            lrs,
            [member.value for member in members],
            [grads[index] for index in indices],
            state | {"step": [self._count_views[index] for index in indices]},
            controls={"sums": self._sums, "max_grad_norm": self._clip},
            norm_sums=self._sums,
        )

    def _counting(self, batch: Batch) -> Launch:
        """Returns the stage that counts this step, as if for one more parameter."""
        options = {"momentum": 0.0, "weight_decay": 0.0}
        total = Batch(self._total_cache, options, 0.0, [], [], {"step": [self._total]}, batch.controls)
        return self._rule.decide(total, self._settings)

    def _copy_of(self, tensor: Tensor) -> Tensor:
        stream = self._device.default_stream
        copy = stream.empty(tensor.shape)
        stream.copy(copy, tensor)
        return copy


def _layout(parameter: _Parameter, settings: Settings) -> dict[str, Shape]:
    masters = {} if parameter.dtype == np.float32 else {MASTER: parameter.shape}
    return state_shapes(parameter.name, parameter.shape, settings) | masters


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
    if operand.dtype not in _DTYPES:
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


def _unless_scalar(value: Any) -> Any:
    """NumPy's arithmetic turns an array of no dimensions into a scalar."""
    return np.asarray(value) if isinstance(value, np.generic) else value


def _on_host(name: str, value: Any) -> NDArray[Any]:
    operand = as_operand(name, _unless_scalar(value))
    if isinstance(operand, TensorOperand):
        return operand.tensor.numpy()
    assert isinstance(operand, ArrayOperand)
    return operand.array
