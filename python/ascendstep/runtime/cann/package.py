"""Our operator package, as `ascendstep package` installs it.

manifest.json                   what was built, from which sources, by which toolkit
set_env.sh                      tells CANN and the linker where the rest is
vendors/ascendstep_<operator>/  one CANN package for each operator, so that each is built and replaced alone
objects/<operator>/             its compiled wrapper, kept so that the library can be linked again
lib/libascendstep_aclnn.so      the public aclnn names
include/                        their headers
"""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ascendstep import paths
from ascendstep.errors import DeviceError
from ascendstep.runtime.cann import sources
from ascendstep.runtime.cann.toolkit import Toolkit
from ascendstep.spec import specs

CHIPS = {"a2": "ascend910b", "a3": "ascend910_93"}
MANIFEST = "manifest.json"
MANIFEST_VERSION = 1
LIBRARY = "lib/libascendstep_aclnn.so"
ENTRIES = (MANIFEST, "set_env.sh", "vendors", "objects", "lib", "include")
SEARCH_PATH = "ASCEND_CUSTOM_OPP_PATH"


def default_prefix() -> Path:
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    return Path(os.environ.get("ASCENDSTEP_PACKAGE") or data / "ascendstep/package").absolute()


def chip_of(soc: str) -> str | None:
    """CANN's name for the family of a SoC, if it is one of ours. Plain Ascend910B is the older 910."""
    if re.match(r"Ascend910B\d", soc):
        return CHIPS["a2"]
    return CHIPS["a3"] if soc.startswith("Ascend910_93") else None


def vendor_name(operator: str) -> str:
    return f"ascendstep_{operator}"


@dataclass(frozen=True)
class Package:
    prefix: Path
    sources: str
    toolkit: str
    operators: Mapping[str, Sequence[str]]
    """The chips that each operator was built for."""

    @property
    def library(self) -> Path:
        return self.prefix / LIBRARY

    @property
    def environment_script(self) -> Path:
        return self.prefix / "set_env.sh"

    @property
    def vendor_folders(self) -> list[str]:
        return [str(self.prefix / "vendors" / vendor_name(operator)) for operator in self.operators]

    def outdated(self, toolkit: Toolkit) -> str | None:
        """Why this package must be built again, if it must."""
        if self.sources != sources.digest():
            return "it was built from another version of ascendstep"
        if self.toolkit != toolkit.version:
            return f"it was built with CANN {self.toolkit}, and this is CANN {toolkit.version}"
        return None

    def announce(self) -> bool:
        """Puts the package on CANN's search path. Returns False if it was there already."""
        known = [folder for folder in os.environ.get(SEARCH_PATH, "").split(":") if folder]
        missing = [folder for folder in self.vendor_folders if folder not in known]
        os.environ[SEARCH_PATH] = ":".join(missing + known)
        return bool(missing)

    def describe_in(self, folder: Path) -> None:
        """Writes the manifest and set_env.sh into `folder`, which will be moved to the prefix."""
        manifest = {
            "version": MANIFEST_VERSION,
            "sources": self.sources,
            "toolkit": self.toolkit,
            "operators": self.operators,
        }
        (folder / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")
        searched = {SEARCH_PATH: ":".join(self.vendor_folders), "LD_LIBRARY_PATH": str(self.library.parent)}
        lines = [f"export ASCENDSTEP_PACKAGE={shlex.quote(str(self.prefix))}"]
        lines += [f'export {name}={shlex.quote(value)}"${{{name}:+:${name}}}"' for name, value in searched.items()]
        (folder / self.environment_script.name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def read_package(prefix: Path) -> Package | None:
    """The package installed at `prefix`, or None if there is none."""
    if prefix == paths.SIMULATED_PACKAGE:
        # It is built with the rest of ascendstep, so it is always whole and up to date.
        operators = dict.fromkeys(specs(), tuple(CHIPS.values()))
        return Package(prefix, sources.digest(), Toolkit(paths.TOOLKIT).version, operators)
    file = prefix / MANIFEST
    if not file.is_file():
        return None
    try:
        manifest = json.loads(file.read_bytes())
        if manifest["version"] != MANIFEST_VERSION:
            raise ValueError(f"its version is {manifest['version']}")
        return Package(prefix, manifest["sources"], manifest["toolkit"], dict(manifest["operators"]))
    except (ValueError, KeyError, TypeError) as error:
        raise DeviceError(
            f"{file} is not a manifest that this ascendstep can read ({error}). "
            "Remove its folder or choose another, and run `ascendstep package`."
        ) from error


def usable_package(toolkit: Toolkit) -> Package:
    """The installed package, if it fits this ascendstep and this toolkit."""
    prefix = default_prefix()
    package = read_package(prefix)
    if package is None:
        raise DeviceError(f"our operator package is not installed in {prefix}. Run `ascendstep package`.")
    if reason := package.outdated(toolkit):
        raise DeviceError(f"our operator package in {prefix} is out of date: {reason}. Run `ascendstep package`.")
    return package
