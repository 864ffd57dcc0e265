"""`ascendstep compare`: two files or folders of tensors against each other."""

from __future__ import annotations

import argparse
import resource
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack

from ascendstep.cli import _judging
from ascendstep.errors import ArgumentError
from ascendstep.verification.comparison.comparator import Rules
from ascendstep.verification.notation import parse_dtype, parse_shape
from ascendstep.verification.reports.report import INTERRUPTED, Report, Result
from ascendstep.verification.reports.terminal import progress_bar
from ascendstep.verification.tensor_files.pairs import Exclusions, Pair, open_pairs

_MAX_IGNORED_NAMES = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("expected", metavar="EXPECTED", help=".npy, .npz, .pt, .safetensors, .bin, .txt, FILE:KEY, or a folder")
    add("actual", metavar="ACTUAL", help="the same, in any of those formats")
    add("--dtype", help="of .bin and text files; bfloat16 also reads 16-bit integers as its bits")
    add("--shape", help="of .bin and text files, as in 3,11 or 3x11 (default: the other side's, or flat)")
    add("--mask", action="store_true", help="the tensors are packed masks: compare them bit by bit")
    add("--ignore", action="append", default=[], metavar="NAME", help="leave out files or tensors; * is a wildcard")
    _judging.add_judging_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    return _judging.run_and_report("compare", arguments, _compare)


def _compare(arguments: argparse.Namespace, report: Report) -> None:
    rules = Rules(_judging.criteria(arguments), mask=arguments.mask)
    # Every .npz of a folder stays open, and the usual soft limit is 1,024 files.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with ExitStack() as stack:
        pairs = _open(arguments, report, stack)
        progress = stack.enter_context(progress_bar())
        task = progress.add_task("comparing", total=sum(pair.nbytes for pair in pairs))
        try:
            for pair in pairs:
                report.results.append(_result(pair, rules, arguments, lambda size: progress.advance(task, size)))
        except KeyboardInterrupt:
            report.interrupted = True
            report.results += [Result.unchecked(pair.name, INTERRUPTED) for pair in pairs[len(report.results) :]]


def _open(arguments: argparse.Namespace, report: Report, stack: ExitStack) -> Sequence[Pair]:
    dtype_name = "uint8" if arguments.mask and arguments.dtype is None else arguments.dtype
    dtype = None if dtype_name is None else parse_dtype(dtype_name)
    shape = None if arguments.shape is None else parse_shape(arguments.shape)
    exclusions = Exclusions(arguments.ignore, {path.resolve() for path in _judging.report_paths(arguments).values()})
    pairs = open_pairs(arguments.expected, arguments.actual, dtype, shape, exclusions, stack)
    held = {tensor.dtype.name for pair in pairs for tensor in (pair.expected, pair.actual) if tensor}
    if held and dtype is not None and arguments.dtype is not None and dtype.name not in held:
        raise ArgumentError(f"--dtype describes .bin files and converts nothing; these hold {', '.join(sorted(held))}")
    if ignored := sorted(exclusions.ignored):
        more = f" and {len(ignored) - _MAX_IGNORED_NAMES:,} more" if len(ignored) > _MAX_IGNORED_NAMES else ""
        report.notes.append(f"--ignore left out {', '.join(ignored[:_MAX_IGNORED_NAMES])}{more}")
    return pairs


def _result(pair: Pair, rules: Rules, arguments: argparse.Namespace, advance: Callable[[int], object]) -> Result:
    started = time.perf_counter()
    result = Result(pair.name, "", "", arguments.actual, arguments.expected, "")
    try:
        comparison = pair.compare(rules, advance)
    except (ArgumentError, OSError) as error:
        result.refusal = str(error)
    else:
        result.comparisons, result.dtype = [comparison], comparison.dtype
        result.description = f"{comparison.dtype} {list(comparison.shape)}" if comparison.dtype else ""
    result.seconds = time.perf_counter() - started
    return result
