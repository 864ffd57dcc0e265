"""`ascendstep compare`: two files or folders of tensors against each other."""

from __future__ import annotations

import argparse
import resource
import time
from contextlib import ExitStack

from ascendstep.cli import _judging
from ascendstep.errors import ArgumentError
from ascendstep.verification.comparison.comparator import Rules
from ascendstep.verification.notation import parse_dtype, parse_shape
from ascendstep.verification.reports.report import Report, Result
from ascendstep.verification.reports.terminal import progress_bar
from ascendstep.verification.tensor_files.pairs import open_pairs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("expected", metavar="EXPECTED", help=".npy, .npz, .safetensors, .bin, FILE:KEY, or a folder")
    parser.add_argument("actual", metavar="ACTUAL", help="the same, in any of those formats")
    parser.add_argument("--dtype", help="of .bin files; bfloat16 also reads 16-bit integers as its bits")
    parser.add_argument("--shape", help="of .bin files, as in 3,11 or 3x11 (default: the other side's, or flat)")
    parser.add_argument("--mask", action="store_true", help="the tensors are packed masks: compare them bit by bit")
    _judging.add_judging_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    rules = Rules(_judging.criteria(arguments), mask=arguments.mask)
    dtype_name = "uint8" if arguments.mask and arguments.dtype is None else arguments.dtype
    dtype = None if dtype_name is None else parse_dtype(dtype_name)
    shape = None if arguments.shape is None else parse_shape(arguments.shape)
    # Every .npz of a folder stays open, and the usual soft limit is 1,024 files.
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    results = []
    with ExitStack() as stack:
        pairs = open_pairs(arguments.expected, arguments.actual, dtype, shape, stack)
        held = {tensor.dtype.name for pair in pairs for tensor in (pair.expected, pair.actual) if tensor}
        if dtype is not None and arguments.dtype is not None and dtype.name not in held:
            raise ArgumentError(
                f"--dtype describes .bin files and converts nothing; these hold {', '.join(sorted(held))}"
            )
        _judging.prepare_reports(arguments)
        progress = stack.enter_context(progress_bar())
        task = progress.add_task("comparing", total=sum(pair.nbytes for pair in pairs))
        for pair in pairs:
            started = time.perf_counter()
            comparison = pair.compare(rules, lambda size: progress.advance(task, size))
            form = f"{comparison.dtype} {list(comparison.shape)}" if comparison.dtype else ""
            result = Result(pair.name, "", comparison.dtype, arguments.actual, arguments.expected, form, [comparison])
            result.seconds = time.perf_counter() - started
            results.append(result)
    return _judging.finish(Report("compare", results), arguments)
