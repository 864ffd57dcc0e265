"""What the launches of one kernel add up to. Its fields are those of the JSON report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ascendstep.profiling.launches import Launch, Line

# A copy pipe is busy while it waits for HBM. So once HBM is this busy, it and not the pipe is what to blame.
_HBM_SATURATED = 0.85


@dataclass(frozen=True)
class Call:
    call: str
    place: str
    pipe: str
    count: int
    bytes: int
    repeats: int
    bank_conflict_cycles: int
    microseconds: float
    """On the average core."""


@dataclass(frozen=True)
class Summary:
    kernel: str
    soc: str
    launches: int
    cores: int
    microseconds: float
    write_back_microseconds: float
    """The last part of the time, in which the cores have ended and HBM takes what they left in L2."""
    shares: Mapping[str, float]
    """Of the time: each pipe of the average core, its idleness, HBM, and the launch."""
    bottleneck: str
    roofline_microseconds: float
    roofline_bound: str
    bytes_read: int
    bytes_written: int
    distinct_bytes: int
    hbm_bytes: int
    calls: Sequence[Call]

    @property
    def terabytes_per_second(self) -> float:
        return (self.bytes_read + self.bytes_written) / self.microseconds / 1e6


def summarise(launches: Sequence[Launch]) -> list[Summary]:
    """One for each kernel, in the order of their first launches."""
    groups: dict[tuple[str, str], list[Launch]] = defaultdict(list)
    for launch in launches:
        groups[launch.kernel, launch.soc].append(launch)
    return [_summary(group) for group in groups.values()]


def _summary(launches: Sequence[Launch]) -> Summary:
    first = launches[0]

    def microseconds(cycles: Callable[[Launch], float]) -> float:
        return sum(map(cycles, launches)) / first.megahertz

    busy: dict[str, float] = defaultdict(float)
    for launch in launches:
        for pipe, cycles in launch.pipe_cycles.items():
            busy[pipe] += cycles / launch.cores
        busy["HBM"] += launch.hbm_cycles
        busy["idle"] += launch.idle_cycles / launch.cores
        busy["launch"] += launch.launch_cycles
    total = sum(launch.cycles for launch in launches)
    shares = {name: cycles / total for name, cycles in busy.items()}
    is_memory_bound = microseconds(lambda launch: launch.memory_floor_cycles) >= microseconds(_arithmetic_floor)
    calls = _calls(launches)
    return Summary(
        kernel=first.kernel,
        soc=first.soc,
        launches=len(launches),
        cores=max(launch.cores for launch in launches),
        microseconds=total / first.megahertz,
        write_back_microseconds=microseconds(lambda launch: launch.write_back_cycles),
        shares=shares,
        bottleneck="HBM" if shares["HBM"] >= _HBM_SATURATED else max(shares, key=shares.__getitem__),
        roofline_microseconds=microseconds(lambda launch: max(launch.memory_floor_cycles, _arithmetic_floor(launch))),
        roofline_bound="memory" if is_memory_bound else "arithmetic",
        bytes_read=sum(call.bytes for call in calls if call.pipe in ("MTE2", "M")),
        bytes_written=sum(call.bytes for call in calls if call.pipe == "MTE3")
        + sum(launch.product_bytes_written for launch in launches),
        distinct_bytes=sum(launch.distinct_bytes for launch in launches),
        hbm_bytes=sum(launch.hbm_bytes for launch in launches),
        calls=calls,
    )


def _arithmetic_floor(launch: Launch) -> float:
    cycles: dict[str, float] = defaultdict(float)
    for line in launch.lines:
        cycles[line.pipe] += line.arithmetic_cycles
    return max(cycles.values(), default=0) / launch.chip_cores


def _calls(launches: Sequence[Launch]) -> list[Call]:
    """The longest first."""
    lines: dict[tuple[str, str, str], list[Line]] = defaultdict(list)
    times: dict[tuple[str, str, str], float] = defaultdict(float)
    for launch in launches:
        for line in launch.lines:
            key = line.call, line.place, line.pipe
            lines[key].append(line)
            times[key] += line.busy_cycles / launch.cores / launch.megahertz
    return [
        Call(
            *key,
            count=sum(line.count for line in lines[key]),
            bytes=sum(line.bytes for line in lines[key]),
            repeats=sum(line.repeats for line in lines[key]),
            bank_conflict_cycles=sum(line.conflict_cycles for line in lines[key]),
            microseconds=times[key],
        )
        for key in sorted(lines, key=times.__getitem__, reverse=True)
    ]
