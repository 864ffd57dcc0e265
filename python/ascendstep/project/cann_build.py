"""Builds operators with the user's toolkit and installs those that succeed."""

from __future__ import annotations

import re
import shutil
import stat
import tempfile
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from ascendstep.errors import ArgumentError, BuildError, DeviceError
from ascendstep.project.compiler import compiler
from ascendstep.project.scaffold import build_operator, run_step
from ascendstep.runtime.cann import sources
from ascendstep.runtime.cann.package import ENTRIES, LIBRARY, Package, read_package, vendor_name
from ascendstep.runtime.cann.toolkit import Toolkit
from ascendstep.spec import Spec


def check_ready(prefix: Path, build_folder: Path) -> None:
    """Raises whatever would stop every operator from being built below `build_folder` and installed at `prefix`."""
    if not shutil.which("msopgen"):
        raise DeviceError("msopgen is not on PATH. It comes with CANN's toolkit: source the toolkit's set_env.sh.")
    if missing := [tool for tool in (compiler()[0], "cmake", "make", "python3") if not shutil.which(tool)]:
        raise DeviceError(f"CANN's build needs {', '.join(missing)} on PATH. Install with your package manager.")
    # CANN's scripts put it into shell commands unquoted.
    if not re.fullmatch(r"[A-Za-z0-9_./+-]+", str(build_folder)):
        raise ArgumentError(f"CANN cannot build in {build_folder}: use --build-dir with only letters, digits and _./+-")
    if build_folder.is_relative_to(prefix.resolve()):
        raise ArgumentError(f"the build folder {build_folder} is inside the prefix, which gets replaced")
    if ":" in str(prefix):
        raise ArgumentError(f"the prefix {prefix} has a colon, which CANN's search path cannot hold")
    ours = ENTRIES if read_package(prefix) else ()
    if prefix.exists() and (others := sorted(entry.name for entry in prefix.iterdir() if entry.name not in ours)):
        raise ArgumentError(
            f"{prefix} holds {others[0]}, which is no part of our package; choose an empty or new folder"
        )


def build_package(
    operators: Sequence[Spec],
    chips: Sequence[str],
    toolkit: Toolkit,
    prefix: Path,
    work: Path,
    jobs: int,
    report: Callable[[str, BuildError | None], None],
) -> Package | None:
    """Adds `operators` to the package at `prefix`, and reports on each. Changes nothing if none can be built."""
    installed = read_package(prefix)
    previous = installed.operators if installed and not installed.outdated(toolkit) else {}

    def attempt(spec: Spec) -> bool:
        try:
            _build_with_wrapper(spec, chips, toolkit, work / spec.name)
        except BuildError as error:
            report(spec.name, error)
            return False
        report(spec.name, None)
        return True

    with ThreadPoolExecutor(jobs) as pool:
        built = [spec.name for spec, ok in zip(operators, pool.map(attempt, operators), strict=True) if ok]
    if not built:
        return None
    kept = {name: built_for for name, built_for in previous.items() if name not in built}
    origins = dict.fromkeys(kept, prefix) | {name: work / name / "installed" for name in built}
    package = Package(prefix, sources.digest(), toolkit.version, kept | dict.fromkeys(built, chips))
    _install(package, origins, toolkit, work)
    return package


def remove_tree(folder: Path) -> None:
    """shutil.rmtree, for a tree in which CANN has made folders read-only."""
    for path in (folder, *folder.rglob("*")):
        if path.is_dir() and not path.is_symlink():
            path.chmod(path.stat().st_mode | stat.S_IRWXU)
    shutil.rmtree(folder)


def _build_with_wrapper(spec: Spec, chips: Sequence[str], toolkit: Toolkit, folder: Path) -> None:
    folder.mkdir(mode=0o755)
    generated_pair = build_operator(spec, chips, toolkit, folder)
    objects = folder / "installed/objects" / spec.name
    objects.mkdir(parents=True)
    # The generated pair is linked in, not taken from libcust_opapi.so: every custom package has a library of that
    # name, and the loader would hand us whichever came first.
    shutil.copy(generated_pair, objects)
    generated = folder / "installed/vendors" / vendor_name(spec.name) / "op_api/include"
    for unit in sources.units("op_api", spec):
        command = [*_wrapper_compiler(toolkit), f"-I{generated}", "-c", str(unit), "-o", f"{objects / unit.stem}.o"]
        run_step(f"Compiling {unit.name}", command, folder)


def _wrapper_compiler(toolkit: Toolkit) -> list[str]:
    # Our public headers come first, since the toolkit has some of the same names.
    ours = [sources.SOURCES / folder for folder in ("include", "op_api", "op_host", "op_kernel")]
    folders = [*ours, toolkit.home / "include", toolkit.home / "include/aclnn"]
    # CANN's libraries use libstdc++'s old string ABI.
    flags = ["-std=c++17", "-O2", "-fPIC", "-fvisibility=hidden", "-ffp-contract=off", "-D_GLIBCXX_USE_CXX11_ABI=0"]
    return [*compiler(), *flags, *(f"-I{folder}" for folder in folders)]


def _install(package: Package, origins: Mapping[str, Path], toolkit: Toolkit, work: Path) -> None:
    """Assembles the package beside its prefix, then swaps the two."""
    prefix = package.prefix.resolve()
    prefix.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=f".{prefix.name}-", dir=prefix.parent))
    try:
        new = staging / "new"
        for name, origin in origins.items():
            for part in (Path("vendors", vendor_name(name)), Path("objects", name)):
                # bin/ holds only a script that names the folder where CANN's installer ran.
                shutil.copytree(origin / part, new / part, symlinks=True, ignore=shutil.ignore_patterns("bin"))
        shutil.copytree(sources.SOURCES / "include", new / "include")
        _link_library(new, toolkit, work)
        package.describe_in(new)
        if prefix.exists():
            prefix.rename(staging / "old")
        new.rename(prefix)
    finally:
        remove_tree(staging)


def _link_library(tree: Path, toolkit: Toolkit, work: Path) -> None:
    library = tree / LIBRARY
    library.parent.mkdir()
    inputs = [*sources.units("op_api", None), *sorted(tree.glob("objects/*/*.o"))]
    # -Bsymbolic: our own calls must reach our own functions, whatever else in the process has their names.
    linking = ["-shared", f"-Wl,-Bsymbolic,-soname,{library.name}", f"-L{toolkit.home / 'lib64'}"]
    command = [*_wrapper_compiler(toolkit), *map(str, inputs), *linking, "-lnnopbase", "-lascendcl", "-o", str(library)]
    run_step(f"Linking {library.name}", command, work)
