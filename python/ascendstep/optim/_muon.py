"""Muon's rule. Parameters that do not take Muon go through AdamW's."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Collection, Iterator, Mapping, Sequence

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.arguments import as_bool, as_int64, as_list
from ascendstep.optim._adam_w import AdamWRule
from ascendstep.optim._batch import MASTER, Batch, Launch
from ascendstep.optim._loan import GRADS, WEIGHTS, Lend, Needs, keep_all
from ascendstep.optim._options import number
from ascendstep.optim._rule import Options, Rule, Slot
from ascendstep.runtime.tensor import Shape

_MOMENTUM = "momentum_buffer"
# torch.optim.Muon counts no steps.
_STATE = {"step": Slot((), optional=True), _MOMENTUM: Slot()}
_ADAM_W = AdamWRule()
_ADAM_W_DEFAULTS = {"betas": (0.9, 0.999), "amsgrad": False, "decoupled_weight_decay": True}
_MOST_STEPS = 99


@dataclasses.dataclass(frozen=True)
class MuonRule(Rule):
    needs_whole_parameters = True
    required_options = ("ns_coefficients", "ns_steps")
    storage_options = ("use_muon",)

    lend: Lend = keep_all

    def check(self, options: Options) -> None:
        for name in ("momentum", "weight_decay", "eps"):
            number(name, options[name])
        as_bool("nesterov", options["nesterov"])
        _coefficients(options)
        if not 0 <= (steps := as_int64("ns_steps", options["ns_steps"])) <= _MOST_STEPS:
            raise ArgumentError(f"ns_steps is {steps}, but must be in [0, {_MOST_STEPS}]", PARAM_INVALID)
        for name, choices in (
            ("adjust_lr_fn", (None, "original", "match_rms_adamw")),
            ("use_muon", (True, False, "auto")),
            ("stacked", (True, False, None)),
        ):
            if options[name] not in choices:
                raise ArgumentError(f"{name} is {options[name]!r}, but must be one of {choices}", PARAM_INVALID)
        if options.get("compact"):
            raise ArgumentError("compact is True, but only AdamW itself keeps compact state", PARAM_INVALID)
        _ADAM_W.check({**_ADAM_W_DEFAULTS, **options})

    def slots(self, options: Options, shape: Shape) -> Mapping[str, Slot]:
        if not options["use_muon"] or (options["use_muon"] == "auto" and len(shape) < 2):
            return _ADAM_W.slots({**_ADAM_W_DEFAULTS, **options}, shape)
        if len(shape) < 2:
            raise ArgumentError(
                f"a parameter has shape {shape}, but Muon needs matrices. Put it in a group with use_muon=False, or "
                'pass use_muon="auto", which gives AdamW to every vector',
                PARAM_INVALID,
            )
        if len(shape) == 3 and options["stacked"] is None:
            raise ArgumentError(
                f"a parameter has shape {shape}. Give its group stacked=True if it is a stack of matrices, such as "
                "experts, or stacked=False if it is a convolution",
                PARAM_INVALID,
            )
        return _STATE

    def first_values(self, new: Collection[str], present: Collection[str]) -> Mapping[str, float]:
        # A parameter may change from Muon to AdamW, whose bias corrections count from the start of its moments.
        return {"step": 0} if "exp_avg" in new else {}

    def stages(self, batches: Sequence[Batch]) -> Iterator[Launch]:
        matrices = [batch for batch in batches if _MOMENTUM in batch.state]
        others = [batch for batch in batches if _MOMENTUM not in batch.state]
        yield from _ADAM_W.stages([dataclasses.replace(b, options={**_ADAM_W_DEFAULTS, **b.options}) for b in others])
        for batch in matrices:
            yield batch.call("muon_momentum", momenta=batch.state[_MOMENTUM], rate=1 - float(batch.options["momentum"]))
        loan = self.lend(matrices, Needs(reads=(GRADS, _MOMENTUM), updates=(WEIGHTS, MASTER), cost=_cost))
        yield from loan.before
        yield from map(_update, [*loan.kept, *loan.borrowed])
        yield from loan.after


def _update(batch: Batch) -> Launch:
    options = batch.options
    return batch.call(
        "muon_update",
        momenta=batch.state[_MOMENTUM],
        weight_decay=float(options["weight_decay"]),
        grad_share=1 - float(options["momentum"]) if options["nesterov"] else 0.0,
        coefficients=_coefficients(options),
        ns_steps=options["ns_steps"],
        eps=float(options["eps"]),
        match_rms=options["adjust_lr_fn"] == "match_rms_adamw",
        stacked=bool(options["stacked"]),
    )


def _coefficients(options: Options) -> list[float]:
    """Returns the triple, or the triples one after the other."""
    items = as_list("ns_coefficients", options["ns_coefficients"])
    is_nested = bool(items) and getattr(items[0], "ndim", isinstance(items[0], Sequence))
    triples = [as_list("ns_coefficients", item) for item in items] if is_nested else [items]
    if any(len(triple) != 3 for triple in triples):
        raise ArgumentError(f"ns_coefficients is {items}, but must be three numbers, or such triples", PARAM_INVALID)
    return [number("ns_coefficients", value, lowest=-math.inf) for triple in triples for value in triple]


def _cost(options: Options, shape: Shape) -> int:
    sides = shape[-2:] if options["stacked"] else (shape[0], math.prod(shape[1:]))
    return math.prod(shape) * min(sides)
