"""Where the build puts what it makes."""

from pathlib import Path

NATIVE = Path(__file__).parent / "_native"
INCLUDE = NATIVE / "include"
LIB = NATIVE / "lib"
SHARE = NATIVE / "share"
TOOLKIT = NATIVE / "toolkit"
SIMULATED_PACKAGE = TOOLKIT / "package"
