"""Builds a library for device `sim` that holds every mutant, with the commands of an existing Ninja build."""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ascendstep.spec import Spec
from mutation.rules import Mutant, rewrite

ROOT = Path(__file__).resolve().parents[2]
KERNELS = ROOT / "op_kernel"
LIBRARY = "lib/libascendstep_sim.so"


def build_mutants(build: Path, operators: Sequence[Spec]) -> tuple[Path, list[Mutant]]:
    """Returns the library, and the mutants of these operators' kernels and of the headers that they include."""
    folder = build / "mutants"
    sources = [KERNELS / f"{spec.name}.h" for spec in operators]
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(KERNELS, folder / KERNELS.name)
    mutants: list[Mutant] = []
    for file in sorted(_with_includes(sources)):
        name = file.relative_to(ROOT)
        text, found = rewrite(str(name), file.read_text(encoding="utf-8"), len(mutants))
        (folder / name).write_text(text, encoding="utf-8")
        mutants += found

    subprocess.run(["ninja", "--quiet", LIBRARY], cwd=build, check=True)
    entries = json.loads(subprocess.check_output(["ninja", "-t", "compdb"], cwd=build))
    commands = {entry["output"]: entry["command"] for entry in entries}
    link = shlex.split(commands[LIBRARY].removeprefix(": && ").removesuffix(" && :"))
    # The generated entry points find the mutated headers through the changed include path.
    originals = [next(word for word in link if word.endswith(f"op_kernel/{spec.kernel}.cpp.o")) for spec in operators]

    def compile_kernel(original: str) -> str:
        output = str(folder / Path(original).name)
        command = commands[original].replace(str(KERNELS), str(folder / KERNELS.name)).replace(original, output)
        switches = ["-include", str(Path(__file__).with_name("switches.h")), f"-DMUTATION_COUNT={len(mutants)}"]
        subprocess.run(
            [*shlex.split(command), *switches, "-O0", "-w", "-Wfatal-errors", "-Wno-narrowing"], cwd=build, check=True
        )
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_kernel, originals))
    library = folder / Path(LIBRARY).name
    at = link.index(LIBRARY)
    # The linker keeps the first copy of an inline function, so the mutated objects go first.
    others = [word for word in link[at + 1 :] if word not in originals and "--dependency-file" not in word]
    subprocess.run([*link[:at], str(library), *objects, *others], cwd=build, check=True)
    return library, mutants


def _with_includes(sources: Iterable[Path]) -> set[Path]:
    found, pending = set(), list(sources)
    while pending:
        found.add(file := pending.pop())
        for name in re.findall(r'#include "(.+)"', file.read_text(encoding="utf-8")):
            candidates = ((file.parent / name).resolve(), KERNELS / name)
            pending += [path for path in candidates if path.is_file() and path not in found]
    return found
