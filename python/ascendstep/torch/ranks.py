"""An optimizer's `process_group`: ranks that hold different parameters, and share one norm and one skip."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from typing import Any, NoReturn

import torch.distributed as dist

from ascendstep.errors import PARAM_INVALID, ArgumentError


class Ranks:
    """A copy of an optimizer spans the same ranks. A pickled one could not, and would clip by the wrong norm."""

    def __init__(self, group: dist.ProcessGroup) -> None:
        if not (dist.is_available() and isinstance(group, dist.ProcessGroup)):
            raise ArgumentError(
                f"process_group is {group!r}, but must be None or a process group that this rank is in", PARAM_INVALID
            )
        self.group = group
        self._members = set(dist.get_process_group_ranks(group))
        self._known_apart: set[dist.ProcessGroup] = set()

    def check_apart(self, other: dist.ProcessGroup, name: str) -> None:
        """Raises if `other`, whose ranks have one model between them, shares a rank with us besides this one."""
        if other in self._known_apart:
            return
        if len(shared := self._members.intersection(dist.get_process_group_ranks(other))) > 1:
            raise ArgumentError(
                f"ranks {sorted(shared)} are both in process_group and in {name}, so the norm would count their "
                "gradients twice. process_group is only for ranks that hold different parameters, such as the stages "
                "of a pipeline",
                PARAM_INVALID,
            )
        self._known_apart.add(other)

    def __deepcopy__(self, memo: object) -> Ranks:
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("an optimizer with a process_group cannot be pickled. Save its state_dict()")


def replicas_of(group: Mapping[str, Any]) -> int:
    """How many ranks of the `process_group` hold the parameters of this parameter group."""
    return int(group.get("replicas", 1))


def check_replicas(group: Mapping[str, Any], ranks: Ranks | None) -> None:
    if "replicas" not in group:
        return
    replicas, most = group["replicas"], 1 if ranks is None else ranks.group.size()
    if not (isinstance(replicas, numbers.Integral) and 1 <= int(replicas) <= most):
        raise ArgumentError(
            f"replicas is {replicas!r}, but must be a whole number from 1 to the size of process_group, which is "
            f"{'None' if ranks is None else most}",
            PARAM_INVALID,
        )
