"""Times ours, a peer and the memory limit in turns, so that a change in the machine's speed hits them alike."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass

Work = Callable[[], object]


class PeerMissingError(Exception):
    """A row's peer is not installed."""


@dataclass(frozen=True)
class Contest:
    """A round times `calls` calls of each contender. `limit` is a bare loop that moves the bytes that ours must."""

    ours: Work
    peer: Work
    limit: Work | None = None
    rounds: int = 21
    calls: int = 1
    warm_up_calls: int = 3


@dataclass(frozen=True)
class Row:
    """`build` takes a factor for the size of the work."""

    work: str
    peer: str
    build: Callable[[float], Contest]


@dataclass(frozen=True)
class Ratio:
    """A ratio of medians, and the quartiles of the same ratio taken round by round."""

    median: float
    low: float
    high: float

    @classmethod
    def of(cls, theirs: list[float], ours: list[float]) -> Ratio:
        by_round = [a / b for a, b in zip(theirs, ours, strict=True)]
        low, _, high = statistics.quantiles(by_round, method="inclusive")
        return cls(statistics.median(theirs) / statistics.median(ours), low, high)


@dataclass(frozen=True)
class Result:
    """Times are medians, in seconds a call."""

    ours: float
    peer: float
    against_peer: Ratio
    against_limit: Ratio | None


ROWS: dict[str, Row] = {}


def row(work: str, peer: str) -> Callable[[Callable[[float], Contest]], Row]:
    """Registers a function that builds a contest, under the function's name."""

    def register(build: Callable[[float], Contest]) -> Row:
        return ROWS.setdefault(build.__name__, Row(work, peer, build))

    return register


def measure(contest: Contest) -> Result:
    contenders = [contest.ours, contest.peer, *filter(None, [contest.limit])]
    for work in contenders:
        for _ in range(contest.warm_up_calls):
            work()
    times: list[list[float]] = [[] for _ in contenders]
    for turn in range(contest.rounds * len(contenders)):
        # Each round starts with another contender, so that none always inherits the same caches.
        index = (turn + turn // len(contenders)) % len(contenders)
        times[index].append(_seconds(contenders[index], contest.calls))
    ours, peer, *limit = times
    return Result(
        statistics.median(ours),
        statistics.median(peer),
        Ratio.of(peer, ours),
        Ratio.of(limit[0], ours) if limit else None,
    )


def _seconds(work: Work, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) / calls
