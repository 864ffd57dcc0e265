"""Builds one operator inside the project that the toolkit's own msopgen creates.

That project's CMake files differ from one CANN release to the next, so none of them is edited: we replace its
sources, set its presets and run its build.sh.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from ascendstep.errors import BuildError
from ascendstep.project.compiler import compiler
from ascendstep.runtime.cann import sources
from ascendstep.runtime.cann.package import vendor_name
from ascendstep.runtime.cann.toolkit import Toolkit
from ascendstep.spec import Spec

# msopgen makes no project without an operator. This one's files are deleted at once.
_TENSOR = {"param_type": "required", "format": ["ND"], "type": ["fp32"]}
_PLACEHOLDER = {
    "op": "Placeholder",
    "input_desc": [{"name": "x", **_TENSOR}],
    "output_desc": [{"name": "y", **_TENSOR}],
}
_INCLUDED = re.compile(r'(?<=^#include ")[^"]+', re.MULTILINE)
_LOG = "build.log"
_LOG_LINES_SHOWN = 12
_ERROR = re.compile(r": (fatal )?error: |\wError: |\[ERROR\]|CMake Error")


def run_step(step: str, command: Sequence[str | Path], folder: Path) -> None:
    """Runs a command in `folder`, and adds its output to the build.log there."""
    with (folder / _LOG).open("a", encoding="utf-8") as output:
        print("+", shlex.join(map(str, command)), file=output, flush=True)
        # msopgen refuses files that the group can write.
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output, umask=0o022)
    if done.returncode != 0:
        raise _failure(f"{step} failed", folder)


def _failure(summary: str, folder: Path) -> BuildError:
    log = folder / _LOG
    lines = log.read_text(encoding="utf-8", errors="replace").splitlines()
    # A parallel build buries the first error, which is the one that matters.
    last_page = max(len(lines) - _LOG_LINES_SHOWN, 0)
    start = next((number for number, line in enumerate(lines) if _ERROR.search(line)), last_page)
    return BuildError("\n".join([f"{summary}. From {log}:", *lines[start : start + _LOG_LINES_SHOWN]]))


def build_operator(spec: Spec, chips: Sequence[str], toolkit: Toolkit, folder: Path) -> Path:
    """Builds in the empty `folder` and installs in its installed/. Returns the object file of the generated pair."""
    project = folder / "project"
    _create_project(project)
    _copy_sources(spec, project)
    _set_presets(
        project,
        vendor_name=vendor_name(spec.name),
        ASCEND_COMPUTE_UNIT=";".join(chips),
        ASCEND_CANN_PACKAGE_PATH=str(toolkit.home),
        ENABLE_BINARY_PACKAGE="True",
        CMAKE_CXX_COMPILER=str(_write_cxx17_compiler(project)),
    )
    run_step("CANN's build", ["bash", "-c", "cd project && exec bash build.sh"], folder)
    installer = _product(project / "build_out", "*.run", "installer", folder)
    run_step("CANN's installer", ["bash", installer, "--quiet", f"--install-path={folder / 'installed'}"], folder)
    # build.sh carries on after a kernel has failed to compile. A chip's index is written only if none has.
    kernels = folder / "installed/vendors" / vendor_name(spec.name) / "op_impl/ai_core/tbe/kernel"
    for chip in chips:
        _product(kernels, f"config/{chip}/binary_info_config.json", f"kernels for {chip}", folder)
    return _product(project / "build_out", f"**/aclnn_{spec.kernel}.cpp.o", "aclnn pair", folder)


def _product(root: Path, pattern: str, description: str, folder: Path) -> Path:
    found = min(root.glob(pattern), default=None)
    if found is None:
        raise _failure(f"CANN's build made no {description}", folder)
    return found


def _create_project(project: Path) -> None:
    description = project.with_name("placeholder.json")
    description.write_text(json.dumps([_PLACEHOLDER]), encoding="utf-8")
    description.chmod(0o600)
    options = ["-c", "ai_core-Ascend910B1", "-lan", "cpp"]
    run_step("msopgen", ["msopgen", "gen", "-i", description, *options, "-out", project], project.parent)
    for pattern in ("op_*/*.cpp", "op_*/*.h"):
        for file in project.glob(pattern):
            file.unlink()
    # A TensorFlow plugin for the placeholder.
    if (project / "framework").exists():
        shutil.rmtree(project / "framework")


def _copy_sources(spec: Spec, project: Path) -> None:
    """Flattens op_host and op_kernel, since some of CANN's projects compile a copy of only the top of each folder."""
    parts = [sources.SOURCES / "op_host", sources.SOURCES / "op_kernel"]
    names = {file: "_".join(file.relative_to(part).parts) for part in parts for file in part.rglob("*.h")}
    for part in parts:
        units = (*sources.units(part.name, None), *sources.units(part.name, spec))
        for file in (*part.rglob("*.h"), *units):
            text = _with_flat_includes(file, (file.parent, *parts), names)
            (project / part.name / names.get(file, file.name)).write_text(text, encoding="utf-8")


def _with_flat_includes(file: Path, folders: Sequence[Path], names: Mapping[Path, str]) -> str:
    """Returns the file's text, in which each of our headers, looked up in `folders`, has its new name."""

    def renamed(include: re.Match[str]) -> str:
        candidates = (Path(os.path.normpath(folder / include[0])) for folder in folders)
        return next((names[header] for header in candidates if header in names), include[0])

    return _INCLUDED.sub(renamed, file.read_text(encoding="utf-8"))


def _write_cxx17_compiler(project: Path) -> Path:
    """The project asks for C++11 in several places, some of them inside the toolkit. The last -std wins."""
    script = project.with_name("cxx17")
    flags = ["-std=c++17", f"-I{project}", f"-I{project / 'op_host'}", f"-I{project / 'op_kernel'}"]
    script.write_text(f'#!/bin/sh\nexec {shlex.join(compiler())} "$@" {shlex.join(flags)}\n', encoding="utf-8")
    script.chmod(0o755)
    return script


def _set_presets(project: Path, **variables: str) -> None:
    file = project / "CMakePresets.json"
    presets = json.loads(file.read_bytes())
    for preset in presets["configurePresets"]:
        for name, value in variables.items():
            preset["cacheVariables"].setdefault(name, {"type": "STRING"})["value"] = value
    file.unlink()
    file.write_text(json.dumps(presets, indent=4), encoding="utf-8")
