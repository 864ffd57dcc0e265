"""The PyTorch front end of the driver: groups, state, checkpoints, scalers and ranks."""

from __future__ import annotations

import collections
import functools
import itertools
import math
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, ClassVar

import torch
from torch._compile import _disable_dynamo
from torch.optim.optimizer import ParamsT

from ascendstep.errors import PARAM_INVALID, ArgumentError, error_context
from ascendstep.launch.operands import as_operand
from ascendstep.launch.placement import place
from ascendstep.optim._batch import MASTER, BatchCache, Launch
from ascendstep.optim._driver import keep_recent, take_step
from ascendstep.optim._rule import Rule, Slot
from ascendstep.runtime.device import Device
from ascendstep.runtime.devices import get_device
from ascendstep.torch.controls import Controls, Share
from ascendstep.torch.gradients import gradients_of, with_main_grad
from ascendstep.torch.layout import align, is_aligned
from ascendstep.torch.loss_scaling import LateAnswer, asked_by_a_scaler, loss_scaling, unscales_in_kernel
from ascendstep.torch.offload import Offloader, check_offload, on_host
from ascendstep.torch.options import check_max_grad_norm, check_rate
from ascendstep.torch.partition import Partition, TorchBatch, check_parameter
from ascendstep.torch.placement import device_for
from ascendstep.torch.ranks import Ranks, check_replicas, replicas_of
from ascendstep.torch.sharding import (
    Sharding,
    are_pieces,
    enclosing_zero,
    is_dtensor,
    is_fsdp1_piece,
    local,
    meshes_of,
    sharded_kinds,
    sharding_of,
)
from ascendstep.torch.state import addresses_in, check_saved, complete, loaded

Group = dict[str, Any]
_SavedState = tuple[torch.Tensor, Mapping[str, Slot], Mapping[str, Any]]

# The version is an option of each group, since torch.distributed's checkpoints keep nothing else.
_FORMAT_KEY, _FORMAT = "ascendstep_format", 1
# These describe the machines and not the training, so loading a checkpoint leaves them as they are.
_OPTIONS_OF_THE_RUN = ("offload", "replicas")
_MASTER_SLOT = {MASTER: Slot(optional=True)}
_NEEDS_WHOLE_MATRICES = (
    "this optimizer needs whole matrices. Use FSDP2 (fully_shard), or DistributedDataParallel with "
    "ZeroRedundancyOptimizer to divide the state"
)
# An optimizer must not take over the state of another, so it has to know them all.
_LIVE: weakref.WeakSet[FusedOptimizer] = weakref.WeakSet()


class FusedOptimizer(torch.optim.Optimizer):
    """A step that unscales, clips by the global norm, skips on overflow and updates, with no wait on the host.

    A subclass names its `_rule`, and passes its options to this constructor as `defaults`.
    """

    _rule: ClassVar[Rule]
    _ranks: Ranks | None = None

    def __init__(
        self,
        params: ParamsT,
        defaults: Group,
        max_grad_norm: float | None,
        device: Device | str | None,
        process_group: torch.distributed.ProcessGroup | None = None,
        offload: bool = False,
    ) -> None:
        with error_context(type(self).__name__):
            self._ranks = None if process_group is None else Ranks(process_group)
        # torch.distributed.checkpoint wants every option of a group in a checkpoint, and earlier ones lack this.
        if offload is not False:
            defaults = {**defaults, "offload": offload}
        self._device_name = None if device is None else get_device(device).name
        self._forget_plans()
        self._zero: weakref.ref[Any] | None = None
        if (zero := enclosing_zero()) is not None:
            self._zero = weakref.ref(zero)
            zero._step_supports_amp_scaling = LateAnswer(lambda: self._step_supports_amp_scaling)
        # The shapes of the parameters as the user gave them, by id. A reference would keep replaced ones alive.
        self._given: dict[int, torch.Size] = {}
        super().__init__(params, {**defaults, "max_grad_norm": max_grad_norm, _FORMAT_KEY: _FORMAT})
        _LIVE.add(self)

    @property
    def grad_norm(self) -> torch.Tensor | None:
        """The last step's global norm, unscaled and before clipping, on the device. None if it took no norm."""
        if self._skipped_by_scaler and self._takes_norm:
            return torch.full((), math.inf, dtype=torch.float32, device=self._outermost_parameter().device)
        return self._controls.last_norm()

    @property
    def _step_supports_amp_scaling(self) -> bool:
        """If true, a GradScaler leaves the gradients scaled, and calls `step` even after an overflow."""
        # A scaler that skips gives no sign of it. But it always asks this first, and then does not call `step`.
        self._skipped_by_scaler |= asked_by_a_scaler()
        # Ranks that share a norm must all call `step`, whichever of them overflowed.
        return self._ranks is not None or unscales_in_kernel(self._outermost.param_groups, self.defaults.get("fused"))

    @property
    def _outermost(self) -> Any:
        """The optimizer that a scaler sees, which is the ZeroRedundancyOptimizer if there is one."""
        return (self._zero and self._zero()) or self

    @property
    def _takes_norm(self) -> bool:
        return self._rule.always_takes_norm or any(group["max_grad_norm"] is not None for group in self.param_groups)

    @property
    def _partitioned(self) -> bool:
        """Whether other ranks have other parameters, as under ZeroRedundancyOptimizer."""
        return self._outermost is not self

    def add_param_group(self, param_group: Group) -> None:
        if isinstance(param_group, dict):
            with error_context(type(self).__name__):
                self._check_options({**self.defaults, **param_group}, lowest_rate=0.0)
        super().add_param_group(param_group)
        group = self.param_groups[-1]
        try:
            with error_context(type(self).__name__):
                for param in group["params"] if self._rule.needs_whole_parameters else ():
                    self._layout(group, param)
        except ArgumentError:
            self.param_groups.pop()
            raise
        self._given |= {id(param): param.shape for param in group["params"]}

    @_disable_dynamo
    def step(self, closure: Callable[[], Any] | None = None, **passed: Any) -> Any:
        """Takes one step, and returns what `closure` does. After a refusal, no weight or state has changed."""
        # torch_npu's GradScaler passes this, and torch's warns if the signature names it.
        npu_scaler = passed.pop("grad_scaler", None)
        if passed:
            raise TypeError(f"step() got an unexpected keyword argument {next(iter(passed))!r}")
        self._skipped_by_scaler = False
        loss = None
        if closure is not None:
            with torch.enable_grad():
                loss = closure()
        with torch.no_grad(), error_context(type(self).__name__):
            self._refuse_pieces()
            batches = [batch for index in range(len(self.param_groups)) for batch in self._batches(index)]
            self._take_step(batches, self._prepare_controls(batches, npu_scaler))
        return loss

    def zero_grad(self, set_to_none: bool = True) -> None:
        """Also zeroes each `main_grad`, in place, since it is a view of its owner's buffer."""
        super().zero_grad(set_to_none)
        for param in with_main_grad(self.param_groups):
            param.main_grad.detach().zero_()

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Takes our own state, or that of PyTorch's optimizer of the same name. It keeps float32."""
        states: dict[torch.Tensor, Any] = {}

        def take_states(_: object, saved: dict[str, Any]) -> dict[str, Any]:
            with torch.no_grad(), error_context(f"{type(self).__name__}.load_state_dict"):
                groups = self._loaded_groups(saved)
                states.update(self._load_states(self._checked_states(saved["state"], groups)))
            return {"state": {}, "param_groups": groups}

        # As the innermost hooks, so that the user's own see what they would with PyTorch's optimizers.
        with (
            self.register_load_state_dict_pre_hook(take_states),
            self.register_load_state_dict_post_hook(lambda _: self.state.update(states), prepend=True),
        ):
            super().load_state_dict(state_dict)

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_device_name": self._device_name, "_zero": None, "_ranks": self._ranks}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        # PyTorch calls this for a copy, which has new parameters, and also from `load_state_dict`.
        if self not in _LIVE:
            self._given = {id(param): param.shape for param in self._parameters()}
            _LIVE.add(self)
        self._forget_plans()

    def _forget_plans(self) -> None:
        # By the id of the group's first parameter, and then by the pattern of its missing gradients. Not by the
        # group's position, since DeepSpeed steps each of any number of groups in turn as group 0.
        self._partitions: dict[int, dict[Hashable, list[Partition]]] = {}
        self._offloader = Offloader()
        self._controls = Controls()
        self._known_whole: list[int] = []
        self._skipped_by_scaler = False

    def _parameters(self) -> list[torch.Tensor]:
        return list(itertools.chain.from_iterable(group["params"] for group in self.param_groups))

    def _outermost_parameter(self) -> Any:
        return next(param for group in self._outermost.param_groups for param in group["params"])

    def _refuse_pieces(self) -> None:
        """Raises if the step needs all of each parameter, or all gradients, and a wrapper has left it only pieces."""
        if not (self._rule.needs_whole_parameters or self._takes_norm):
            return
        params = self._parameters()
        if (ids := list(map(id, params))) == self._known_whole:
            return
        # FSDP1's pieces are all stepped at once, so its ranks together have the whole norm.
        spans_pieces = self._ranks is not None and any(map(is_fsdp1_piece, params))
        if are_pieces(params, self._given) and (self._rule.needs_whole_parameters or not spans_pieces):
            problem = (
                _NEEDS_WHOLE_MATRICES
                if self._rule.needs_whole_parameters
                else "max_grad_norm needs all gradients at once. Leave it out, and let the wrapper clip: DeepSpeed "
                "has the setting gradient_clipping, and an FSDP1 model has clip_grad_norm_. Under FSDP1 you may "
                "instead pass process_group=model.process_group"
            )
            raise ArgumentError(
                f"the parameters have been replaced by pieces, as DeepSpeed and FSDP1 do, but {problem}", PARAM_INVALID
            )
        self._known_whole = ids

    def _check_options(self, group: Group, lowest_rate: float = -math.inf) -> None:
        """A schedule that ends at 0 may overshoot, so only a new group's rate must not be negative."""
        check_rate(group["lr"], lowest_rate)
        check_max_grad_norm(group["max_grad_norm"])
        if group.get("differentiable"):
            raise ArgumentError("differentiable is True, but autograd cannot see into a kernel", PARAM_INVALID)
        check_replicas(group, self._ranks)
        check_offload(group, self._rule)
        self._rule.check(group)

    def _layout(self, group: Group, param: torch.Tensor) -> Mapping[str, Slot]:
        if self._rule.needs_whole_parameters and is_fsdp1_piece(param):
            raise ArgumentError(
                f"a parameter is one of FSDP1's flat pieces, but {_NEEDS_WHOLE_MATRICES}", PARAM_INVALID
            )
        slots = self._slots(group, param)
        return on_host(slots) if group.get("offload") else slots

    def _slots(self, group: Group, param: torch.Tensor) -> Mapping[str, Slot]:
        layout = self._rule.slots(group, tuple(param.shape))
        return {**layout, **_MASTER_SLOT} if param.dtype in (torch.float16, torch.bfloat16) else layout

    def _stored_layout(self, state: Any, group: Group, param: torch.Tensor) -> Mapping[str, Slot]:
        """Returns the layout that `state` was made for, if the optimizer can keep its state in several."""
        return self._layout(group, param)

    def _converted(self, state: Any, layout: Mapping[str, Slot], param: torch.Tensor) -> Any:
        """Returns state that has its `_stored_layout` in the form that `layout` asks for."""
        return state

    def _convert_in_place(self, group: Group, param: torch.Tensor, name: str) -> None:
        """Follows a change of the storage options, and takes state that a wrapper has put in place."""

    def _take_step(self, batches: Sequence[TorchBatch], after_norm: Sequence[Launch], rule: Rule | None = None) -> None:
        written = [functools.partial(torch.autograd.graph.increment_version, batch.params) for batch in batches]
        take_step(functools.partial(self._offloader.stages, rule or self._rule), batches, after_norm, written)

    def _batches(self, index: int) -> list[TorchBatch]:
        group = self.param_groups[index]
        self._check_options(group)
        if not (grads := gradients_of(group["params"])):
            return []
        pattern = bytes([grad is not None for grad in grads])
        key = pattern, *[bool(group.get(option)) for option in (*self._rule.storage_options, "offload")]
        known = self._partitions_of(group)
        partitions = known.get(key, [])
        batches = self._follow(partitions, group, grads)
        if not batches:
            partitions = self._partition(index, self._checked_positions(index, pattern), partitions)
            batches = self._follow(partitions, group, grads)
            assert batches is not None
        keep_recent(known, key, partitions)
        return batches

    def _partitions_of(self, group: Group) -> dict[Hashable, list[Partition]]:
        first = id(group["params"][0])
        if first not in self._partitions:
            # Plans last no longer than their parameters.
            alive = set(map(id, itertools.chain(self._parameters(), self.state)))
            self._partitions = {key: known for key, known in self._partitions.items() if key in alive} | {first: {}}
        return self._partitions[first]

    def _follow(self, partitions: Sequence[Partition], group: Group, grads: list[Any]) -> list[TorchBatch] | None:
        """Returns None if a partition is out of date."""
        batches = []
        for partition in partitions:
            batch = partition.batch(group, grads, self.state)
            if batch is None or tuple(self._layout(group, batch.params[0])) != partition.slots:
                return None
            batches.append(batch)
        return batches

    def _checked_positions(self, index: int, pattern: bytes) -> list[int]:
        """Returns the positions of a group's parameters that have gradients, once those are ready for a kernel."""
        group = self.param_groups[index]
        params = group["params"]
        # A tied parameter that is listed twice still takes one step.
        positions = list({id(params[i]): i for i in itertools.compress(range(len(params)), pattern)}.values())
        for i in positions:
            check_parameter(self._name(index, i), params[i])
        if not all(is_aligned(local(params[i])) for i in positions):
            align([local(param) for param in self._parameters()])
        seen: set[int] = set()
        for i in positions:
            self._convert_in_place(group, params[i], self._name(index, i))
            state, layout = self.state[params[i]], self._layout(group, params[i])
            if made := complete(state, layout, params[i], self._name(index, i)):
                present = [name for name, value in state.items() if value is not None]
                for name, value in self._rule.first_values(made, present).items():
                    state[name].fill_(value)
            # Parameters that were given one tensor as their state, such as a step count, each need their own.
            for slot in layout:
                if id(state[slot]) in seen:
                    state[slot] = state[slot].clone()
                seen.add(id(state[slot]))
        return [i for i in positions if params[i].numel() or not self._rule.needs_whole_parameters]

    def _partition(self, index: int, positions: Sequence[int], earlier: Sequence[Partition]) -> list[Partition]:
        """Sorts parameters by what can share a launch. Those that have only moved keep their `earlier` plans."""
        group = self.param_groups[index]
        params = group["params"]
        kinds = collections.defaultdict(list)
        earlier_at: collections.Counter[int] = collections.Counter()
        for i in positions:
            param, weight = params[i], local(params[i])
            # Different parameters on the same memory each take their step, in launches of their own.
            turn = earlier_at[weight.data_ptr()] if weight.numel() else 0
            earlier_at[weight.data_ptr()] += weight.numel() > 0
            placing = (weight.device, is_dtensor(param), sharding_of(param), turn)
            kinds[tuple(self._layout(group, param)), weight.dtype, placing].append(i)

        caches = {(partition.cache.device, *partition.cache.names): partition.cache for partition in earlier}
        partitions = []
        for (slots, *_), members in kinds.items():
            names, tensors = [self._name(index, i) for i in members], [params[i] for i in members]
            first = local(tensors[0])
            device, _ = place([as_operand(names[0], first)], device_for(first, self._device_name), None)
            elementwise = not self._rule.needs_whole_parameters
            cache = caches.pop((device, *names), None) or BatchCache(device, names, elementwise)
            partitions.append(Partition(cache, members, tensors, [self.state[param] for param in tensors], slots))
        return partitions

    def _name(self, index: int, position: int) -> str:
        group = self.param_groups[index]
        # Wrappers that divide the parameters pass on the names of all of them.
        named = len(group.get("param_names", ())) == len(group["params"]) and not self._partitioned
        return group["param_names"][position] if named else f"parameter {position} of group {index}"

    def _prepare_controls(self, batches: Sequence[TorchBatch], npu_scaler: Any) -> list[Launch]:
        take_norm = self._takes_norm
        ranks: Sharding = (self._outermost.process_group,) if self._partitioned else ()
        own: Sharding = ()
        if self._ranks is not None:
            own = (self._ranks.group,)
            for group in ranks:
                self._ranks.check_apart(group, "ZeroRedundancyOptimizer's group")
            for mesh in meshes_of(self._parameters()):
                for group in mesh.get_all_groups():
                    self._ranks.check_apart(group, "a DTensor's mesh")
        scaling = loss_scaling(self._outermost, npu_scaler, own)
        remote: list[Share] = []
        if take_norm or scaling["found_inf"] is not None:
            remote = [(*kind, replicas_of(g)) for g in self.param_groups for kind in sharded_kinds(g["params"])]
            if ranks or own:
                remote.append((self._outermost_parameter().device, (), 1))
        return self._controls.prepare(batches, remote, ranks + own, scaling, take_norm)

    def _loaded_groups(self, saved: Mapping[str, Any]) -> list[Group]:
        if not {"state", "param_groups"} <= saved.keys():
            raise ArgumentError("this is not an optimizer's state: it lacks `state` or `param_groups`", PARAM_INVALID)
        found, expected = ([len(g["params"]) for g in groups] for groups in (saved["param_groups"], self.param_groups))
        if found != expected:
            raise ArgumentError(f"the saved groups have {found} parameters, but must have {expected}", PARAM_INVALID)
        groups = []
        for theirs, ours in zip(saved["param_groups"], self.param_groups, strict=True):
            if theirs.get(_FORMAT_KEY, _FORMAT) != _FORMAT:
                raise ArgumentError(
                    f"the state has format {theirs[_FORMAT_KEY]}, and needs a newer ascendstep", PARAM_INVALID
                )
            if lacking := [option for option in self._rule.required_options if option not in theirs]:
                raise ArgumentError(
                    f"the saved groups lack {', '.join(lacking)}, so they are another optimizer's", PARAM_INVALID
                )
            storage = (*self._rule.storage_options, *_OPTIONS_OF_THE_RUN)
            kept = {option: ours[option] for option in (*self.defaults, *storage) if option in ours}
            groups.append(kept | {option: value for option, value in theirs.items() if option not in storage})
            self._check_options(groups[-1])
        return groups

    def _checked_states(self, saved: Mapping[Any, Any], groups: Sequence[Group]) -> list[_SavedState]:
        states = []
        for index, group in enumerate(groups):
            params = self.param_groups[index]["params"]
            for position, (key, param) in enumerate(zip(group["params"], params, strict=True)):
                if key in saved:
                    stored = self._stored_layout(saved[key], group, param)
                    check_saved(saved[key], stored, param, self._name(index, position))
                    states.append((param, self._layout(group, param), saved[key]))
        return states

    def _load_states(self, states: Sequence[_SavedState]) -> dict[torch.Tensor, Any]:
        """Each parameter's old state is dropped as soon as it has its new one, so that both are never held in full."""
        in_use = addresses_in(state for optimizer in _LIVE for state in optimizer.state.values())
        for param, layout, saved in states:
            current = self.state.get(param, {})
            self.state[param] = loaded(self._converted(saved, layout, param), current, layout, param, in_use)
        return {param: self.state[param] for param, _, _ in states}
