"""Builds a `.asc` file, which holds kernels and the host code that launches them with `<<<>>>`."""

from __future__ import annotations

import os
import re
import shlex
from pathlib import Path

from ascendstep import paths
from ascendstep.errors import ArgumentError, BuildError
from ascendstep.project import compiler

SUFFIX = ".asc"

_FLAGS = (f"-I{paths.INCLUDE}", "-D__NPU_ARCH__=2201", "-ffp-contract=off", "-fwrapv")
_LITERAL = r"""(?:\bR"(?P<tag>\w*)\((?s:.*?)\)(?P=tag)"|"(?:\\.|[^"\\\n])*"|'(?:\\.[^'\n]*|[^'\\\n])')"""
_LAUNCH = re.compile(_LITERAL + r"|(?<!operator)<<<(?P<settings>[^;{}]*?)>>>(?=\s*\()")
_MIXED = re.compile(r"\b__mix__\s*\(\s*(\d)\s*,\s*(\d)\s*\)([^;{]*)([;{])")
_NAME_BACKWARD = re.compile(r"\s*(?:\w+::)*\w+(?:::)?")
_MAX_CALLEE = 4096


def build(source: Path) -> Path:
    """Returns the executable, which is in the cache. The variable `CXXFLAGS` adds flags, such as `-D`."""
    if not source.is_file():
        raise ArgumentError(f"{source} is not a file")
    flags = [*_FLAGS, *shlex.split(os.environ.get("CXXFLAGS", ""))]
    folder = compiler.cache_folder() / "programs" / compiler.digest(source.absolute(), Path.cwd())
    program = folder / source.stem
    with compiler.locked(folder / "all"):
        # Preprocessing first brings in the launches of headers and macros, and marks each line's own number.
        preprocess = [*flags, "-E", "-include", "cpu_debug_launch.h", "-xc++"]
        preprocessed = compiler.compile_file(source, preprocess, folder / "preprocessed.ii")
        translated = folder / f"{preprocessed.digest}.ii"
        if not (translated.exists() and program.exists()):
            program.unlink(missing_ok=True)
            for old in folder.glob("?" * len(preprocessed.digest) + ".ii"):
                old.unlink()
            compiler.write_file(translated, translate(os.fsdecode(preprocessed.file.read_bytes())))
            arguments = [*compiler.FLAGS, str(translated), *flags, *compiler.simulator_link_flags()]
            compiler.run_compiler(arguments, program, "the compiler stopped")
    return program


def translate(text: str) -> str:
    """Rewrites launches and `__mix__` in preprocessed text as C++, and keeps each line where it was."""
    pieces = []
    done = 0
    for launch in _LAUNCH.finditer(text):
        if launch["settings"] is None:
            continue
        start = _start_of_callee(text, launch.start())
        callee = text[start : launch.start()]
        name = callee.partition("<")[0].strip()
        call = f"[=](auto... ascendstepArguments) {{ {callee}(ascendstepArguments...); }}"
        pieces += [text[done:start], f'::ascendstep::sim::Chevrons("{name}", {call}, {launch["settings"]})']
        done = launch.end()
    return _MIXED.sub(_declare_type, "".join(pieces) + text[done:])


def _start_of_callee(text: str, end: int) -> int:
    """Returns where the kernel's name starts, given where it and any template arguments end."""
    backward = text[max(0, end - _MAX_CALLEE) : end][::-1]
    at = len(backward) - len(backward.lstrip())
    if backward[at : at + 1] == ">":
        angles = parentheses = 0
        for letter in backward[at:]:
            at += 1
            parentheses += (letter == ")") - (letter == "(")
            if parentheses == 0:
                angles += (letter == ">") - (letter == "<")
            if angles == 0:
                break
    name = _NAME_BACKWARD.match(backward, at)
    if not name:
        raise BuildError(f"a launch names no kernel: {text[end:].partition(';')[0]}")
    return end - name.end()


def _declare_type(match: re.Match[str]) -> str:
    matrix_cores, vector_cores, signature, end = match.groups()
    if end == ";":
        return signature + end
    kind = "MIX_AIV_1_0" if matrix_cores == "0" else f"MIX_AIC_1_{vector_cores}"
    return f"{signature}{{ ::ascendstep::aicore::DeclareKernelType(KERNEL_TYPE_{kind});"
