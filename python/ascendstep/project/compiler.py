"""Runs the C++ compiler for the simulator, and keeps what it makes outside the user's folders."""

from __future__ import annotations

import contextlib
import fcntl
import functools
import hashlib
import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ascendstep import paths
from ascendstep.errors import BuildError

# CANN's compiler is a Clang, which accepts some things that GCC does only with -fpermissive.
FLAGS = ("-std=c++17", "-O0", "-fPIC", "-fvisibility=hidden", "-fpermissive", "-w", "-fmax-errors=1", "-pipe")

_ERROR = re.compile(r"\berror: |undefined reference|multiple definition")
_LINES_BEFORE, _LINES_AFTER, _LINE_LENGTH = 8, 6, 400


@dataclass(frozen=True)
class Product:
    file: Path
    digest: str
    """Of the command, and of every file that it read."""


def compiler() -> list[str]:
    return shlex.split(os.environ.get("CXX") or "c++")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def cache_folder() -> Path:
    """Returns the folder of this installation's builds. It may be deleted at any time."""
    usual = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ascendstep"
    return Path(os.environ.get("ASCENDSTEP_CACHE") or usual).absolute() / digest(paths.NATIVE)


@contextlib.contextmanager
def locked(file: Path) -> Iterator[None]:
    """Lets one thread of one process at a time make `file`."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with Path(f"{file}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def write_file(file: Path, text: str, mode: int = 0o644) -> Path:
    """Replaces the file in one step, since another process may be reading it."""
    with locked(file):
        draft = Path(f"{file}.new")
        draft.write_bytes(os.fsencode(text))
        draft.chmod(mode)
        return draft.replace(file)


def run_compiler(arguments: Sequence[str | Path], output: Path, subject: str) -> None:
    """Makes `output`, or raises `BuildError` with the first error."""
    draft = Path(f"{output}.new")
    if log := _run([*arguments, "-o", draft], output):
        raise BuildError(f"{subject}:\n{_first_error(log)}\nThe whole command and its output are in {output}.log")
    draft.replace(output)


def compile_file(source: Path, flags: Sequence[str], output: Path, header: Product | None = None) -> Product:
    """Compiles, unless nothing that the last such command read has changed. `header` is from `precompile`."""
    arguments = [*FLAGS, *flags, *(["-include", str(header.file)] if header else []), str(source)]
    command = digest(_compiler_version(*compiler()), arguments, header)
    stamp, listing = Path(f"{output}.json"), Path(f"{output}.d")
    with locked(output):
        with contextlib.suppress(OSError, ValueError):
            recorded, files = json.loads(stamp.read_bytes())
            if output.exists() and recorded == digest(command, _contents(files)):
                return Product(output, recorded)
        stamp.unlink(missing_ok=True)
        listing.touch()
        started = listing.stat().st_mtime_ns
        run_compiler([*arguments, "-MMD", "-MT", "product", "-MF", listing], output, "the compiler stopped")
        files = _read_listing(listing)
        made = digest(command, _contents(files))
        # The compiler may not have seen an edit that was saved while it ran.
        if any(started < os.stat(file).st_mtime_ns <= output.stat().st_mtime_ns for file in files):
            return Product(output, digest(made, started))
        stamp.write_text(json.dumps([made, files]), encoding="utf-8")
        return Product(output, made)


def precompile(name: str, includes: Sequence[str], flags: Sequence[str]) -> Product:
    """Returns a header of these includes, compiled once for all projects."""
    header = cache_folder() / "precompiled" / f"{name}.h"
    write_file(header, "".join(f"#include <{include}>\n" for include in includes))
    return Product(header, compile_file(header, [*flags, "-x", "c++-header"], Path(f"{header}.gch")).digest)


def link_arguments(objects: Sequence[Path], runtime: Path) -> list[str | Path]:
    """Returns the arguments for a library that uses the simulator in the file `runtime`."""
    options = ["-Wl,-Bsymbolic", "-Wl,--no-undefined", "-Xlinker", f"-rpath={runtime.parent}"]
    return ["-shared", *objects, "-Wl,--no-as-needed", runtime, *options]


def simulator_link_flags() -> list[str]:
    """Returns the flags for a program that uses the simulator."""
    # Without --no-as-needed, some linkers drop a library that is named before the sources.
    keep = ["-Wl,--push-state,--no-as-needed", "-lascendstep_sim", "-Wl,--pop-state"]
    flags = [f"-L{paths.LIB}", f"-Wl,-rpath,{paths.LIB}", *keep]
    if blas := paths.find_blas():
        # A library's dlopen searches the program's RPATH, but not the newer RUNPATH.
        flags.append(f"-Wl,--disable-new-dtags,-rpath,{blas.parent}")
    return flags


def undefined_symbols(arguments: Sequence[str | Path], output: Path) -> list[str]:
    """Links, and returns the symbols that nothing defines. With none, and no other error, `output` is made."""
    log = _run([*arguments, "-Wl,--no-demangle", "-o", output], output)
    return sorted(set(re.findall(r"undefined reference to [`']([\w.$]+)'", log)))


def _run(arguments: Sequence[str | Path], output: Path) -> str:
    """Returns what the compiler printed if it failed, and otherwise nothing."""
    command = [*compiler(), *map(str, arguments)]
    done = _call(command)
    if done.returncode == 0:
        return ""
    log = os.fsdecode(done.stdout) or f"{command[0]} ended with status {done.returncode}"
    Path(f"{output}.log").write_bytes(os.fsencode(f"{shlex.join(command)}\n{log}"))
    return done.stdout.decode(errors="replace") or log


def _call(command: Sequence[str]) -> subprocess.CompletedProcess[bytes]:
    # The messages are read here, so they must be in English.
    environment = os.environ | {"LC_ALL": "C"}
    try:
        return subprocess.run(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment
        )
    except OSError as error:
        raise BuildError(
            f"cannot run the C++ compiler {command[0]}: {error.strerror}. Install g++, or set CXX"
        ) from None


@functools.cache
def _compiler_version(*command: str) -> bytes:
    return _call([*command, "--version"]).stdout


def _first_error(log: str) -> str:
    lines = [line for line in log.splitlines() if not line.startswith(("compilation terminated", "collect2:"))]
    first = next((number for number, line in enumerate(lines) if _ERROR.search(line)), 0)
    shown = lines[max(first - _LINES_BEFORE, 0) : first + 1 + _LINES_AFTER]
    # A path into the cache leads to a generated file, which the user need not open.
    return "\n".join(line[:_LINE_LENGTH] for line in shown if not re.search(r"from .*/entry\.cpp:", line))


def _read_listing(listing: Path) -> list[str]:
    """Returns the files that a rule in make's syntax depends on."""
    text = os.fsdecode(listing.read_bytes()).replace("\\\n", " ").removeprefix("product:")
    return [re.sub(r"\\([ #])|\$(\$)", r"\1\2", word) for word in re.findall(r"(?:\\ |[^ \n])+", text)]


def _contents(files: Sequence[str]) -> list[bytes]:
    return [hashlib.sha256(Path(file).read_bytes()).digest() for file in files]
