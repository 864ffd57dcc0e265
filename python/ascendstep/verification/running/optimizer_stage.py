"""Calls an operator again and again as a stage of an optimizer's step, through the optimizers' own `Batch`."""

from __future__ import annotations

import numpy as np

from ascendstep.optim._batch import Batch, BatchCache
from ascendstep.runtime.devices import get_device
from ascendstep.verification.cases.case import Case, Operator
from ascendstep.verification.running.inputs import Arguments, tensors_of


def is_stage(operator: Operator) -> bool:
    """The optimizers call our operators on lists, except those that take MXNet's interleaved one."""
    return operator.bound is None and operator.takes_lists and not operator.spec.functions[operator.name].interleave


class OptimizerStage:
    """It keeps one prepared call, and the numbers on the device, from each call of a case to the next."""

    def __init__(self, case: Case, device: str) -> None:
        self._operator = case.operator
        names = [f"parameter {index}" for index in range(len(case.shapes))]
        self._cache = BatchCache(get_device(device), names, elementwise=not case.operator.spec.matrix_unit)

    def call(self, arguments: Arguments, tensors: Arguments) -> None:
        """`tensors` are those of `arguments`, laid out in memory."""
        values: Arguments = arguments | tensors | self._numbers(arguments)
        batch = Batch(self._cache, {}, None, [], [], {})
        if self._operator.name == "multi_norm":
            batch.grads, batch.norm_sums = values["tensors"], values["sums"]
            launch = batch.add_to_norm(values["accumulate"])
        else:
            launch = batch.call(self._operator.name, **values)
        launch()

    def _numbers(self, arguments: Arguments) -> Arguments:
        """An optimizer rewrites such numbers as the learning rate in place. The optional controls move."""
        numbers = {}
        for name, parameter in self._operator.parameters.items():
            if parameter.elements == 1 and not (parameter.is_output or parameter.optional):
                items = tensors_of(arguments[name])
                if items and all(item.dtype == np.float32 and item.size == 1 for item in items):
                    numbers[name] = tuple(item.item() for item in items)
        return numbers
