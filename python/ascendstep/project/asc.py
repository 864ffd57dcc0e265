"""Builds a `.asc` file, which holds kernels and the host code that launches them with `<<<>>>`."""

from __future__ import annotations

import os
import re
import shlex
import subprocess
from pathlib import Path

from ascendstep.errors import ArgumentError
from ascendstep.project import flags

SUFFIX = ".asc"

# CANN's compiler is a Clang, which accepts much that GCC by default does not.
_LANGUAGE = ("-std=c++17", "-fpermissive", "-w", "-fno-strict-aliasing", "-fwrapv")
_LITERAL = r"""(?:\bR"(?P<tag>\w*)\((?s:.*?)\)(?P=tag)"|"(?:\\.|[^"\\\n])*"|'(?:\\.[^'\n]*|[^'\\\n])')"""
_LAUNCH = re.compile(_LITERAL + r"|(?<!operator)<<<(?P<settings>[^;{}]*?)>>>(?=\s*\()")
_MIXED = re.compile(r"\b__mix__\s*\(\s*(\d)\s*,\s*(\d)\s*\)([^;{]*)([;{])")
_NAME_BACKWARD = re.compile(r"\s*(?:\w+::)*\w+(?:::)?")
_MAX_CALLEE = 4096


def build(source: Path, program: Path) -> None:
    """Compiles `source` for the simulator, as the executable `program`. `CXX` and `CXXFLAGS` apply."""
    if not source.is_file():
        raise ArgumentError(f"{source} is not a file")
    compiler = [*shlex.split(os.environ.get("CXX") or "c++"), *_LANGUAGE, *shlex.split(os.environ.get("CXXFLAGS", ""))]
    # Preprocessing first brings in launches from headers and macros, and keeps every line's own number.
    preprocess = ["-E", *flags.include(), "-D__NPU_ARCH__=2201", "-include", "cpu_debug_launch.h"]
    text = _compile(source, [*compiler, *preprocess, "-xc++", os.path.join(os.curdir, source) if str(source).startswith("-") else str(source)])
    _compile(source, [*compiler, "-xc++-cpp-output", "-", "-xnone", *flags.link(), "-o", str(program)], translate(text))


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
        raise ArgumentError(f"a launch names no kernel: {text[end:].partition(';')[0]}")
    return end - name.end()


def _declare_type(match: re.Match[str]) -> str:
    matrix_cores, vector_cores, signature, end = match.groups()
    if end == ";":
        return signature + end
    kind = "MIX_AIV_1_0" if matrix_cores == "0" else f"MIX_AIC_1_{vector_cores}"
    return f"{signature}{{ ::ascendstep::aicore::DeclareKernelType(KERNEL_TYPE_{kind});"


def _compile(source: Path, command: list[str], text: str = "") -> str:
    result = subprocess.run(command, input=text, capture_output=True, encoding="utf-8", errors="surrogateescape")
    if result.returncode != 0:
        raise ArgumentError(f"{source} does not compile:\n{result.stderr.rstrip()}")
    return result.stdout
