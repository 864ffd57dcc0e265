"""Where the build puts what it makes."""

from importlib.util import find_spec
from pathlib import Path

NATIVE = Path(__file__).parent / "_native"
INCLUDE = NATIVE / "include"
LIB = NATIVE / "lib"
SHARE = NATIVE / "share"
TOOLKIT = NATIVE / "toolkit"
SIMULATED_PACKAGE = TOOLKIT / "package"


def find_blas() -> Path | None:
    """Returns the library of the package scipy-openblas32, wherever Python would import that from."""
    package = find_spec("scipy_openblas32")
    return Path(package.origin).parent / "lib/libscipy_openblas.so" if package and package.origin else None
