"""How a rule gets whole matrices for some of its stages, where ranks hold shards or could divide the work."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from ascendstep.optim._batch import Batch, Launch
from ascendstep.optim._rule import Options
from ascendstep.runtime.tensor import Shape

WEIGHTS, GRADS = "weights", "grads"


@dataclass(frozen=True)
class Needs:
    """The tensors that those stages use: `WEIGHTS`, `GRADS` and slots. A batch may lack some of the slots."""

    reads: Collection[str]
    updates: Collection[str]
    cost: Callable[[Options, Shape], int]
    """The work on one parameter, in any unit."""


@dataclass(frozen=True)
class Loan:
    """The stages run on `kept` and `borrowed`, after the launches `before` and before those `after`."""

    kept: Sequence[Batch]
    """The batches that are whole on this rank, and that it does not share."""
    borrowed: Sequence[Batch] = ()
    """Of the other batches, the whole tensors of the parameters that this rank owns."""
    before: Sequence[Launch] = ()
    after: Sequence[Launch] = ()


Lend = Callable[[Sequence[Batch], Needs], Loan]


def keep_all(batches: Sequence[Batch], needs: Needs) -> Loan:
    return Loan(batches)
