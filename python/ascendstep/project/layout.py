"""Where a project keeps its sources and its options.

A project is a folder with op_host/ and op_kernel/. It stands alone, as msopgen makes it, or it is one operator of a
repository laid out like ops-nn, whose shared headers and other operators it may use.
"""

from __future__ import annotations

import functools
import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ascendstep.errors import ArgumentError, BuildError
from ascendstep.project.cmake_calls import Call, read_calls
from ascendstep.project.definition import Definition

# Atlas A2 and A3 are arch22, which older repositories call arch32.
_OTHER_CHIP = re.compile(r"(?<![a-z])arch(?!22|32)\d\d|_apt\.")
_NOT_HOST_CODE = {"op_api", "build", "build_out", "tests", "CMakeFiles"}
# A repository compiles these without being told.
_USUAL_HOST_FILE = re.compile(r"_def|_infershape|_tiling|op_tiling/")
_NEIGHBOUR = re.compile(rb'#\s*include\s*"(?:\.\./)+(\w+)/')
_CHIP = "ascend910b"


@dataclass(frozen=True)
class KernelOptions:
    file: Path
    flags: list[str]
    auto_sync: bool
    waivers: Path
    """It need not exist."""


class Layout:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(folder).resolve()
        self.host, self.kernels = self.folder / "op_host", self.folder / "op_kernel"
        if not self.folder.is_dir():
            raise ArgumentError(f"{folder}: no such folder")
        for part in (self.host, self.kernels):
            if not part.is_dir():
                raise ArgumentError(f"{folder} is not an operator project: it has no {part.name}/")
        roots = (each for each in self.folder.parents if common_headers(each).is_dir() and (each / "cmake").is_dir())
        self.repository = next(roots, None) if any(self.host.rglob("*_def*.cpp")) else None

    def host_sources(self) -> list[Path]:
        sources = self._host_sources(self.folder)
        if not sources:
            raise BuildError(f"{self.host} has no C++ file for Atlas A2")
        return sources

    def shared_sources(self) -> list[Path]:
        """Returns the host code, less the OpDefs, of the operators that the project lists as its DEPENDENCIES."""
        return [file for each in self._dependencies for file in self._host_sources(each) if "_def" not in file.name]

    def host_includes(self) -> list[Path]:
        folders = [self.host, self.folder, self.kernels]
        if root := self.repository:
            folders += [root, *(common_headers(root) / part for part in ("", "op_host", "op_api"))]
            folders += [self.folder.parent, *(each / "op_host" for each in self._dependencies)]
        named = (Path(word) for call in self._named("target_include_directories") for word in call.words[2:])
        return [folder for folder in (*folders, *named) if folder.is_absolute() and folder.is_dir()]

    def neighbours(self) -> dict[str, Path]:
        """Returns what a repository's build puts beside the kernel's folder, which includes it as ../NAME/."""
        if self.repository is None:
            return {}
        found = {"inc": common_headers(self.repository) / "op_kernel", self.folder.name: self.kernels}
        pending = [self.kernels]
        while pending:
            for file in _files(pending.pop(), (".h", ".hpp", ".cpp")):
                for name in {os.fsdecode(name) for name in _NEIGHBOUR.findall(file.read_bytes())} - set(found):
                    if (operator := self._operator_folder(name)) and (operator / "op_kernel").is_dir():
                        found[name] = operator / "op_kernel"
                        pending.append(found[name])
        return found

    def kernel_options(self, definition: Definition) -> KernelOptions:
        options, auto_sync = self._repository_options(definition)
        for call in self._named("add_ops_compile_options", "npu_op_kernel_options"):
            if {"ALL", definition.type} & set(call.words[:2]):
                options += call.words[call.words.index("OPTIONS") + 1 :] if "OPTIONS" in call.words else []
        for call in self._named("add_kernel_sources"):
            options += call.values("OPTIONS")
            auto_sync = auto_sync and [word.lower() for word in call.values("AUTO_SYNC")] != ["false"]
        # Any other option is for CANN's compiler alone.
        flags = [option for option in options if re.match(r"-[DUI].", option)]
        auto_sync = auto_sync and "--cce-auto-sync=off" not in options
        return KernelOptions(self._kernel_file(definition), flags, auto_sync, self.folder / "ascendstep-waivers.txt")

    def _kernel_file(self, definition: Definition) -> Path:
        stated = [name for call in self._named("add_kernel_sources") for name in call.values("KERNEL_SRC")]
        for call in self._named("npu_op_kernel_sources"):
            if call.values("OP_TYPE") in ([], [definition.type]):
                stated += [os.path.join(*call.values("KERNEL_DIR"), name) for name in call.values("KERNEL_FILE")]
        files = list(_files(self.kernels, (".cpp",)))
        stems = [*stated, definition.kernel_file, definition.type, *([self.folder.name] if self.repository else [])]
        for stem in filter(None, stems):
            if (file := self.kernels / f"{stem.removesuffix('.cpp')}.cpp") in files:
                return file
            if matches := [file for file in files if fold(file.stem) == fold(stem)]:
                return min(matches, key=lambda file: len(file.parts))
        raise BuildError(f"{definition.type} has no kernel: there is no {self.kernels / definition.file_stem}.cpp")

    def _repository_options(self, definition: Definition) -> tuple[list[str], bool]:
        """Returns the options, and whether auto-sync is on, from the repository's table of all its operators."""
        table = self.repository and self.repository / "scripts/kernel/binary_config/ascendc_config.json"
        if table is None or not table.is_file():
            return [], True
        try:
            for row in json.loads(table.read_bytes()):
                if row.get("name") == definition.type and _CHIP in row.get("compute_units", [_CHIP]):
                    options, auto_sync = (
                        value.get(_CHIP) if isinstance(value, dict) else value
                        for value in (row.get("compile_options"), row.get("auto_sync"))
                    )
                    return list(options or []), auto_sync is not False
        except (ValueError, AttributeError, TypeError) as error:
            raise BuildError(f"cannot read {table}: {error}") from None
        return [], True

    def _host_sources(self, folder: Path) -> list[Path]:
        sources = list(_files(folder / "op_host", (".cpp", ".cc")))
        if self.repository is None:
            return sources
        named = {Path(word).name for call in _calls(folder) for word in call.words}
        return [
            file
            for file in sources
            if _USUAL_HOST_FILE.search(str(file.relative_to(folder))) or file.name in named
            if "aicpu" not in file.name
        ]

    def _named(self, *names: str) -> Iterator[Call]:
        """Yields the calls of these functions, less those that are for other chips."""
        for call in self._own_calls:
            if call.name in names:
                chips = [chip.lower() for chip in call.values("COMPUTE_UNIT") + call.values("COMPUTE_UNITS")]
                if not chips or any(chip.startswith(_CHIP) for chip in chips):
                    yield call

    @functools.cached_property
    def _own_calls(self) -> list[Call]:
        return _calls(self.folder)

    @functools.cached_property
    def _dependencies(self) -> list[Path]:
        found = [self.folder]
        for folder in found:
            for name in (name for call in _calls(folder) for name in call.values("DEPENDENCIES")):
                if (other := self._operator_folder(name)) and other not in found:
                    found.append(other)
        return found[1:]

    def _operator_folder(self, name: str) -> Path | None:
        """Returns the nearest folder of that name, in any category of the repository."""
        if self.repository is None or not re.fullmatch(r"\w+", name):
            return None
        beside = (self.folder.parent / name, *sorted(self.folder.parent.parent.glob(f"*/{name}")))
        candidates = (*beside, *sorted(self.repository.glob(f"*/{name}")))
        return next((each for each in candidates if (each / "op_host").is_dir() or (each / "op_kernel").is_dir()), None)


def common_headers(repository: Path) -> Path:
    """ops-nn and ops-math call the folder inc, and ops-transformer calls it include."""
    usual = repository / "common/inc"
    return usual if usual.is_dir() else repository / "common/include"


def fold(name: str) -> str:
    """Returns a spelling in which an operator's type and its name in snake case are equal."""
    return name.replace("_", "").lower()


def _calls(folder: Path) -> list[Call]:
    return [call for part in ("", "op_host", "op_kernel") for call in read_calls(folder / part / "CMakeLists.txt")]


def _files(folder: Path, suffixes: Iterable[str]) -> Iterator[Path]:
    """Yields the files at any depth, less those for other chips and those that editors hide."""
    for file in sorted(folder.rglob("*")):
        relative = file.relative_to(folder)
        is_hidden = any(part.startswith(".") or part in _NOT_HOST_CODE for part in relative.parts)
        if file.suffix in suffixes and not is_hidden and not _OTHER_CHIP.search(str(relative)) and file.is_file():
            yield file
