"""The sources that CANN compiles, as the build installs them beside the libraries."""

from __future__ import annotations

import hashlib
from pathlib import Path

from ascendstep import paths
from ascendstep.spec import Spec, specs

# Holds op_kernel/, op_host/, op_api/ and include/, with the generated files among the written ones.
SOURCES = paths.SHARE / "sources"


def digest() -> str:
    """Changes whenever a source does."""
    total = hashlib.sha256()
    for file in sorted(SOURCES.rglob("*.*")):
        total.update(file.name.encode() + b"\0" + file.read_bytes())
    return total.hexdigest()


def units(folder: str, spec: Spec | None) -> list[Path]:
    """The .cpp files in `folder` that belong to one operator or, for None, that all operators share."""
    return [file for file in sorted((SOURCES / folder).rglob("*.cpp")) if _owner(file) is spec]


def _owner(file: Path) -> Spec | None:
    """A file belongs to the operator with the longest name that is part of its own."""
    candidates = [spec for spec in specs().values() if f"_{spec.name}_" in f"_{file.stem}_"]
    return max(candidates, key=lambda spec: len(spec.name), default=None)
