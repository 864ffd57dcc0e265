from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.arguments import as_bool
from ascendstep.optim._batch import Batch, Launch
from ascendstep.optim._compact import MOMENTS, compact_stage
from ascendstep.optim._options import fractions, number
from ascendstep.optim._rule import Options, Rule, Slot
from ascendstep.runtime.tensor import Shape

_STATE = {"step": Slot(()), "exp_avg": Slot(), "exp_avg_sq": Slot()}
_AMSGRAD_STATE = {**_STATE, "max_exp_avg_sq": Slot(optional=True)}


class AdamWRule(Rule):
    required_options = ("betas", "eps", "amsgrad")
    storage_options = ("compact",)

    def check(self, options: Options) -> None:
        fractions("betas", options["betas"], 2)
        number("eps", options["eps"])
        if number("weight_decay", options["weight_decay"]) != 0 and not options["decoupled_weight_decay"]:
            raise ArgumentError("decoupled_weight_decay is False, as for Adam, but AdamW's is decoupled", PARAM_INVALID)
        if as_bool("compact", options.get("compact", False)) and options["amsgrad"]:
            raise ArgumentError("amsgrad is True, but compact state has no room for its maximum", PARAM_INVALID)

    def slots(self, options: Options, shape: Shape) -> Mapping[str, Slot]:
        return _AMSGRAD_STATE if options["amsgrad"] else _STATE

    def stages(self, batches: Sequence[Batch]) -> Iterator[Launch]:
        for batch in batches:
            options = batch.options
            beta1, beta2 = map(float, options["betas"])
            numbers = (beta1, beta2, 1 - beta1, 1 - beta2, float(options["eps"]), float(options["weight_decay"]))
            if MOMENTS[0] in batch.state:
                yield compact_stage(batch, numbers)
                continue
            yield batch.call(
                "multi_adam_w",
                exp_avgs=batch.state["exp_avg"],
                exp_avg_sqs=batch.state["exp_avg_sq"],
                max_exp_avg_sqs=batch.state.get("max_exp_avg_sq"),
                amsgrad=bool(options["amsgrad"]),
                options=numbers,
            )
