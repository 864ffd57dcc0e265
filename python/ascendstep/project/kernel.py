"""Builds one variant of a kernel. The executor runs this, through a build's build_kernel, when it first needs one."""

from __future__ import annotations

import os
import sys
from pathlib import Path

from ascendstep import paths
from ascendstep.errors import Error
from ascendstep.project import compiler, template_keys
from ascendstep.project.definition import Definition, parse_definitions
from ascendstep.project.kernel_source import Declarations, entry_source, probe_source
from ascendstep.project.layout import Layout, common_headers

_FLAGS = (f"-I{paths.INCLUDE}", "-DASCENDC_CPU_DEBUG=1", "-DDETERMINISTIC_MODE=0", "-ffp-contract=off", "-fwrapv")
_PRECOMPILED = ("kernel_operator.h", "kernel_tiling/kernel_tiling.h", "ascendstep/kernel_entry.h")


def precompiled_header() -> compiler.Product:
    return compiler.precompile("kernel", _PRECOMPILED, _FLAGS)


def build_kernel(
    layout: Layout, cache: Path, runtime: Path, definition: Definition, combination: int, key: int | None = None
) -> Path:
    """Returns the library of this variant. Without a key, that is the first that the kernel names."""
    options, header = layout.kernel_options(definition), precompiled_header()
    flags = [*_FLAGS, f"-I{layout.kernels}", *_neighbourhood(layout, cache / "neighbours"), *options.flags]

    folder = cache / "kernels" / f"{definition.type}-{combination}"
    probe = compiler.write_file(folder / "entry.cpp", probe_source(definition, combination, options.file))
    probe_flags = [*flags, *template_keys.PREPROCESS_FLAGS, "-fpch-preprocess"]
    preprocessed = compiler.compile_file(probe, probe_flags, folder / "entry.ii", header).file
    declared = Declarations.parse(preprocessed.read_text(encoding="utf-8", errors="replace"))
    # Older projects keep a launch beside the kernel, which this macro hides from a CPU's compiler.
    flags += ["-D__CCE_KT_TEST__"] if declared.has_launch else []

    key = declared.first_key if key is None else key
    text = entry_source(definition, combination, key, options, declared)
    source = compiler.write_file(folder / str(key) / "entry.cpp", text)
    made = compiler.compile_file(source, [*flags, *template_keys.COMPILE_FLAGS, "-c"], source.with_suffix(".o"), header)

    # A process opens a path only once, so each edit gets a new name.
    library = source.with_name(f"{runtime.stem}-{made.digest}.so")
    with compiler.locked(source.with_name(runtime.stem)):
        if not library.exists():
            for old in source.parent.glob(f"{runtime.stem}-*.so"):
                old.unlink()
            arguments = compiler.link_arguments([made.file], runtime)
            compiler.run_compiler(arguments, library, f"{options.file.name} does not link")
    return library


def _neighbourhood(layout: Layout, folder: Path) -> list[str]:
    """Returns the flags with which ../NAME/ and ../../NAME/ lead to the kernels of the repository's NAME."""
    if layout.repository is None:
        return []
    neighbours, starts = layout.neighbours(), {"../" * depth: folder / ("-/" * depth) for depth in (1, 2, 3)}
    with compiler.locked(folder):
        for start in starts.values():
            start.mkdir(parents=True, exist_ok=True)
        for name, target in neighbours.items():
            if (folder / name).resolve() != target.resolve():
                (folder / name).unlink(missing_ok=True)
                (folder / name).symlink_to(target)
    flags = [f"-I{start}" for start in (*starts.values(), common_headers(layout.repository))]
    # A report names the user's file, and not the link to it in the cache.
    for up, start in starts.items():
        flags += [f"-fmacro-prefix-map={start}/{up}{name}/={target}/" for name, target in neighbours.items()]
    return flags


def main() -> None:
    """Prints the library's path, or else the error."""
    project, build, runtime, op_type, combination, key = sys.argv[1:]
    try:
        definition = parse_definitions((Path(build) / "operators.json").read_text(encoding="utf-8"))[op_type]
        library = build_kernel(
            Layout(project), Path(build).parent, Path(runtime), definition, int(combination), int(key)
        )
    except (Error, OSError) as error:
        sys.exit(str(error))
    sys.stdout.buffer.write(os.fsencode(library))
