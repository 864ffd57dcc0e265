"""A profile as text, as JSON, and as a trace."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any

from ascendstep.profiling.launches import Launch
from ascendstep.profiling.summary import Call, Summary
from ascendstep.verification.notation import printable

JSON_VERSION = 1

_CALLS_SHOWN = 8
_BAR_WIDTH = 30
_UNITS = {
    "S": ("scalar", "move element-by-element work to vector calls, or use fewer and longer calls"),
    "V": ("vector", "use fewer passes, longer calls, or operands in different banks"),
    "M": ("matrix", "use CFG_MDL, 16-bit operands, deeper L1 buffers or more cores"),
    "MTE2": ("copies in", "use more cores, longer copies or double buffering"),
    "MTE3": ("copies out", "use more cores, longer copies or double buffering"),
    "HBM": ("all cores' memory", "only moving fewer bytes, or keeping more of them in L2, will help"),
    "idle": ("waiting for other cores", "share the work more evenly, or use fewer SyncAll"),
    "launch": ("before the cores start", "do more in each launch, or start fewer cores"),
}


def to_text(summaries: Sequence[Summary]) -> str:
    sections = ["\n".join(_section(summary)) for summary in summaries]
    if len(summaries) > 1:
        sections.append(f"All kernels, one after another: {sum(s.microseconds for s in summaries):,.1f} us, modelled")
    return "\n\n".join(sections)


def _section(summary: Summary) -> Iterator[str]:
    cores = f"{summary.cores} core{'s' * (summary.cores > 1)}"
    launches = f"{summary.launches:,} launches of up to " if summary.launches > 1 else ""
    moved = summary.bytes_read + summary.bytes_written
    repeated = "each byte once" if moved == summary.distinct_bytes else f"{_size(summary.distinct_bytes)} distinct"
    yield f"{printable(summary.kernel)} on {summary.soc}, {launches}{cores} (modelled, not measured)"
    write_back = f", of which {summary.write_back_microseconds:,.1f} to write back what it leaves in L2"
    yield f"  time        {summary.microseconds:,.1f} us{write_back if summary.write_back_microseconds >= 0.05 else ''}"
    yield (
        f"  copied      {_size(summary.bytes_read)} in, {_size(summary.bytes_written)} out, {repeated}: "
        f"{summary.terabytes_per_second:.3f} TB/s"
    )
    yield (
        f"  roofline    {summary.roofline_microseconds:,.1f} us, set by {summary.roofline_bound}: "
        f"{summary.roofline_microseconds / summary.microseconds:.0%} of that speed"
    )
    yield f"  bottleneck  {summary.bottleneck}: {_UNITS[summary.bottleneck][1]}"
    yield ""
    for name, share in summary.shares.items():
        yield f"  {name:<7}{_UNITS[name][0]:<24}{share:>5.0%}  {'#' * round(share * _BAR_WIDTH)}".rstrip()
    if summary.calls:
        yield ""
        yield f"  {'us/core':>10}  {'pipe':<5}{'calls':>11}  {'each':<28}where"
    for call in summary.calls[:_CALLS_SHOWN]:
        where = printable(f"{call.call}, {call.place}")
        yield f"  {call.microseconds:>10,.1f}  {call.pipe:<5}{call.count:>11,}  {_each(call):<28}{where}"


def _each(call: Call) -> str:
    if call.bytes:
        return _size(call.bytes / call.count)
    conflict = ", bank conflict" * (2 * call.bank_conflict_cycles >= call.repeats)
    return f"{call.repeats / call.count:.0f} repeats{conflict}" if call.repeats else ""


def _size(count: float) -> str:
    for unit, size in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= size:
            return f"{count / size:.1f} {unit}"
    return f"{count:.0f} B"


def to_json(summaries: Sequence[Summary]) -> str:
    return json.dumps({"version": JSON_VERSION, "modelled": True, "kernels": list(map(asdict, summaries))}, indent=1)


def to_trace(launches: Sequence[Launch]) -> str:
    """Chrome's trace format. A core is a process and a pipe is a thread; launches follow each other with no gap."""
    events: list[dict[str, Any]] = []
    tracks = {(0, 0): ("chip (modelled)", "kernels")}
    start = 0.0
    for launch in launches:
        events.append(_slice(launch.kernel, (0, 0), start, start + launch.cycles / launch.megahertz, soc=launch.soc))
        for core, index, begin, end in launch.spans:
            line = launch.lines[index]
            track = core + 1, (core + 1) * len(_UNITS) + list(_UNITS).index(line.pipe)
            tracks[track] = f"core {core} (modelled)", line.pipe
            times = start + begin / launch.megahertz, start + end / launch.megahertz
            events.append(_slice(line.call, track, *times, source=line.place))
        start += launch.cycles / launch.megahertz
    names = [
        {"ph": "M", "name": kind, "pid": process, "tid": thread, "args": {"name": name}}
        for (process, thread), labels in tracks.items()
        for kind, name in zip(("process_name", "thread_name"), labels, strict=True)
    ]
    return json.dumps({"displayTimeUnit": "ns", "traceEvents": names + events}, separators=(",", ":"))


def _slice(name: str, track: tuple[int, int], begin: float, end: float, **details: str) -> dict[str, Any]:
    # Perfetto counts whole nanoseconds, and drops a slice that rounding has made overlap the one before.
    first, last = round(begin * 1000), round(end * 1000)
    times = {"ts": first / 1000, "dur": (last - first) / 1000}
    return {"ph": "X", "name": name, "pid": track[0], "tid": track[1], **times, "args": details}
