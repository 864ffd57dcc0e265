from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Mapping, Sequence

from ascendstep.optim._batch import Batch, Launch
from ascendstep.optim._options import number
from ascendstep.optim._rule import Options, Rule, Slot
from ascendstep.runtime.tensor import Shape

# PyTorch knows a first step by the missing buffer. Here only the device knows whether a step was skipped, so it counts.
_STATE = {"step": Slot((), optional=True)}
_MOMENTUM_STATE = {**_STATE, "momentum_buffer": Slot(optional=True)}


class SgdRule(Rule):
    required_options = ("momentum", "dampening", "nesterov")

    def check(self, options: Options) -> None:
        number("momentum", options["momentum"])
        number("dampening", options["dampening"], lowest=-math.inf)
        number("weight_decay", options["weight_decay"])

    def slots(self, options: Options, shape: Shape) -> Mapping[str, Slot]:
        return _MOMENTUM_STATE if options["momentum"] != 0 else _STATE

    def first_values(self, new: Collection[str], present: Collection[str]) -> Mapping[str, float]:
        if "momentum_buffer" in new:
            return {"step": 0}
        return {"step": 1} if "step" in new and "momentum_buffer" in present else {}

    def stages(self, batches: Sequence[Batch]) -> Iterator[Launch]:
        for batch in batches:
            options = batch.options
            yield batch.call(
                "multi_sgd",
                momenta=batch.state.get("momentum_buffer"),
                nesterov=bool(options["nesterov"]),
                options=(float(options["momentum"]), 1 - float(options["dampening"]), float(options["weight_decay"])),
            )
