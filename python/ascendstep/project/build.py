"""Builds an operator project for the simulator, as CANN's build would for a chip.

A build is a folder in the cache, which a change to the host code replaces with another:

    libhost.so        the OpDefs, tiling and inference
    operators.json    what that library says of them
    build_kernel      a script that builds one variant of a kernel, which the executor runs
    op_api/           include/ and lib/libcust_opapi.so, as in a custom operator package
"""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from ascendstep import paths
from ascendstep.errors import ArgumentError, BuildError, DeviceError
from ascendstep.project import compiler, kernel
from ascendstep.project.aclnn_pair import PairSignature, signatures
from ascendstep.project.definition import Definition, parse_definitions
from ascendstep.project.layout import Layout, fold
from ascendstep.runtime.binding import Library, ffi

SIMULATOR = paths.LIB / "libascendstep_sim.so"
# Simulated torch_npu has a second instance of the simulator.
TOOLKIT_SIMULATOR = paths.TOOLKIT / "lib64/libascendstep_toolkit.so"
# `ascendstep run --project` lists its projects here, for `bind`.
PROJECTS_VARIABLE = "ASCENDSTEP_PROJECTS"

# CANN's build searches all of these, so its headers go by several names.
_HOST_FLAGS = tuple(f"-I{paths.INCLUDE / part}" for part in ("", "op_common", "op_common/op_host", "exe_graph"))
# It stands for each function that only another operator of the repository, or another chip's code, defines.
_ABSENT = """#include <stdexcept>
extern "C" void ascendstepAbsent() {
    throw std::runtime_error("the host code called a function of its repository that this build does not have");
}
"""
_KEPT_BUILDS = 4


@dataclass(frozen=True)
class Build:
    folder: Path
    runtime: Path
    definitions: Mapping[str, Definition]

    @property
    def library(self) -> Path:
        return self.folder / "op_api/lib/libcust_opapi.so"

    @property
    def include(self) -> Path:
        return self.folder / "op_api/include"

    @property
    def pairs(self) -> list[PairSignature]:
        return [pair for definition in self.definitions.values() for pair in signatures(definition)]

    def find(self, name: str) -> PairSignature | None:
        """Returns the pair called aclnnMyOp, MyOp or my_op."""
        wanted = fold(name.removesuffix("GetWorkspaceSize")).removeprefix("aclnn")
        return next((pair for pair in self.pairs if fold(pair.name) == f"aclnn{wanted}"), None)


class Project:
    """A folder of operators. It is only read: what is built goes into the cache."""

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.layout = Layout(folder)
        self.folder = self.layout.folder
        self._cache = compiler.cache_folder() / f"{self.folder.name}-{compiler.digest(self.folder)}"

    def pair(self, name: str, runtime: Path = SIMULATOR) -> tuple[PairSignature, Build]:
        build = self.build(runtime)
        if (found := build.find(name)) is None:
            raise ArgumentError(f"{self.folder} has no {name}, only {', '.join(pair.name for pair in build.pairs)}")
        return found, build

    def build(self, runtime: Path = SIMULATOR) -> Build:
        """Brings the host code and the pairs up to date. Each kernel is then checked anew when it is next used."""
        with compiler.locked(self._cache / "build"):
            objects = self._compile(self.layout.host_sources())
            build = self._load(objects, runtime, is_whole=self.layout.repository is None)
            if build is None:
                objects += self._compile(self.layout.shared_sources())
                build = self._load(objects, runtime, is_whole=True)
            assert build
            self._write_script(build)
            self._link_pairs(build)
            os.utime(build.folder)
            builds = sorted(self._cache.glob("build-*"), key=lambda folder: folder.stat().st_mtime_ns)
            for old in builds[:-_KEPT_BUILDS]:
                shutil.rmtree(old)
        return build

    def build_kernel(self, build: Build, definition: Definition, combination: int = 0) -> Path:
        """Builds the variant of the first tiling key, ahead of any call."""
        return kernel.build_kernel(self.layout, self._cache, build.runtime, definition, combination)

    def _compile(self, sources: Sequence[Path]) -> list[compiler.Product]:
        flags = [*_HOST_FLAGS, *(f"-I{folder}" for folder in self.layout.host_includes()), "-c"]
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            kernel_header = pool.submit(kernel.precompiled_header)
            header = compiler.precompile("host", ["ascendstep/host_prelude.h"], _HOST_FLAGS)
            outputs = [self._cache / "host" / f"{file.stem}-{compiler.digest(file)}.o" for file in sources]
            objects = list(pool.map(lambda file, to: compiler.compile_file(file, flags, to, header), sources, outputs))
            kernel_header.result()
        return objects

    def _load(self, objects: Sequence[compiler.Product], runtime: Path, is_whole: bool) -> Build | None:
        """Returns None if the objects lack something and are not the whole of what the project may use."""
        folder = self._cache / f"build-{compiler.digest(objects, runtime)}"
        library = folder / "libhost.so"
        if not library.exists() and not self._link_host(objects, runtime, library, is_whole):
            return None
        simulator, text = Library([runtime]), ffi.new("const char**")
        try:
            simulator.check(simulator.ascendstepOpenProject(os.fsencode(folder), text), "opening the host code")
        except DeviceError as error:
            raise BuildError(str(error)) from None
        description = ffi.string(text[0]).decode(errors="replace")
        compiler.write_file(folder / "operators.json", description)
        definitions = parse_definitions(description)
        if not definitions:
            raise BuildError(f"{self.layout.host} defines no operator: none of its files has an OP_ADD")
        for_atlas = {name: definition for name, definition in definitions.items() if definition.is_for_atlas}
        if not for_atlas:
            raise BuildError(f'{", ".join(definitions)}: the OpDef has no AICore().AddConfig("ascend910b")')
        for definition in for_atlas.values():
            if definition.problem:
                raise BuildError(definition.problem)
            if not definition.has_tiling and not is_whole:
                return None
            if not definition.has_tiling:
                raise BuildError(f"{definition.type} has no tiling function: neither SetTiling nor IMPL_OP_OPTILING")
        return Build(folder, runtime, for_atlas)

    def _link_host(self, objects: Sequence[compiler.Product], runtime: Path, library: Path, is_whole: bool) -> bool:
        arguments = compiler.link_arguments([each.file for each in objects], runtime)
        library.parent.mkdir(exist_ok=True)
        if self.layout.repository:
            trial = library.with_name("trial.so")
            absent = compiler.undefined_symbols(arguments, trial)
            if trial.exists():
                trial.replace(library)
                return True
            if absent and not is_whole:
                return False
            source = compiler.write_file(compiler.cache_folder() / "precompiled/absent.cpp", _ABSENT)
            arguments.append(compiler.compile_file(source, ["-c"], source.with_suffix(".o")).file)
            arguments += [f"-Wl,--defsym={symbol}=ascendstepAbsent" for symbol in absent]
        compiler.run_compiler(arguments, library, "the host code does not link")
        return True

    def _write_script(self, build: Build) -> None:
        # The program that runs it may have another PYTHONPATH, or be no Python at all.
        code = (
            f"import sys; sys.path.insert(0, {str(paths.NATIVE.parent.parent)!r}); "
            "from ascendstep.project.kernel import main; main()"
        )
        command = [sys.executable, "-I", "-S", "-c", code, str(self.folder), str(build.folder), str(build.runtime)]
        cache = shlex.quote(str(compiler.cache_folder().parent))
        script = f'#!/bin/sh\nASCENDSTEP_CACHE={cache} exec {shlex.join(command)} "$@"\n'
        compiler.write_file(build.folder / "build_kernel", script, 0o755)

    def _link_pairs(self, build: Build) -> None:
        text, source = "\n".join(pair.source(str(build.folder)) for pair in build.pairs), build.folder / "pairs.cpp"
        if build.library.exists() and source.read_bytes() == os.fsencode(text):
            return
        build.library.unlink(missing_ok=True)
        build.library.parent.mkdir(parents=True, exist_ok=True)
        build.include.mkdir(exist_ok=True)
        for pair in build.pairs:
            (build.include / pair.header_name).write_text(pair.header(), encoding="utf-8")
        compiler.write_file(source, text)
        flags = [*compiler.FLAGS, f"-I{paths.INCLUDE}", f"-I{build.include}"]
        arguments = [*flags, *compiler.link_arguments([source], build.runtime)]
        compiler.run_compiler(arguments, build.library, "the aclnn pair does not compile")
