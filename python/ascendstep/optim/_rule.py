"""What an optimizer's algorithm says about itself. The driver and the front ends do everything else."""

from __future__ import annotations

import abc
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from ascendstep.optim._batch import Batch, Launch
from ascendstep.runtime.tensor import Shape

Options = Mapping[str, Any]


@dataclass(frozen=True)
class Slot:
    """One tensor of a parameter's state. Without a `shape` it is shaped, laid out and sharded like the parameter."""

    shape: Shape | None = None
    dtype: str = "float32"
    optional: bool = False
    """Saved state may lack it."""
    sharded: bool = False
    """It has a `shape`, and is still sharded along the same axes as the parameter."""
    on_host: bool = False
    """The front end has offloaded it."""


class Rule(abc.ABC):
    """An algorithm: its options, its state, and the stages of its step. It holds no tensor."""

    needs_whole_parameters: ClassVar[bool] = False
    """The update is not elementwise. Its operators see the tensors' shapes, and no empty parameter."""
    always_takes_norm: ClassVar[bool] = False
    """A gradient that is not finite skips the step even without `max_grad_norm`."""
    required_options: ClassVar[Sequence[str]] = ()
    """A saved group that lacks one of these comes from another kind of optimizer."""
    storage_options: ClassVar[Sequence[str]] = ()
    """Flags that say how the state is kept, which loading a checkpoint leaves as they are. A group may lack them."""

    @abc.abstractmethod
    def check(self, options: Options) -> None:
        """Raises `ArgumentError` for a bad option. `lr` and `max_grad_norm` have been checked already."""

    @abc.abstractmethod
    def slots(self, options: Options, shape: Shape) -> Mapping[str, Slot]:
        """Returns the state of a parameter of that shape, its master aside. One slot, `step`, counts its steps."""

    def first_values(self, new: Collection[str], present: Collection[str]) -> Mapping[str, float]:
        """Returns values to fill slots with, after the `new` ones have been made as zeros."""
        return {}

    @abc.abstractmethod
    def stages(self, batches: Sequence[Batch]) -> Iterable[Launch]:
        """Returns the work of one step in order, and changes nothing yet. A stage is usually a `Batch.call`."""
