"""The CANN toolkit that this shell is set up for."""

from __future__ import annotations

import os
import platform
import re
from dataclasses import dataclass
from pathlib import Path

from ascendstep.errors import DeviceError

_USUAL_ROOTS = ("~/Ascend", "/usr/local/Ascend")
_VENDOR_HEADERS = ("include/aclnnop", "opp/built-in/op_impl/ai_core/tbe/op_api/include/aclnnop")


@dataclass(frozen=True)
class Toolkit:
    home: Path

    @property
    def version(self) -> str:
        """The release, such as 8.1.RC1."""
        record = self.home / f"{platform.machine()}-linux" / "ascend_toolkit_install.info"
        text = record.read_text(encoding="utf-8", errors="replace") if record.is_file() else ""
        found = re.search(r"^version=(\S+)", text, re.MULTILINE)
        return found[1] if found else "unknown"

    @property
    def operator_headers(self) -> list[Path]:
        """The headers of the vendor's aclnn operators."""
        return [header for folder in _VENDOR_HEADERS for header in sorted((self.home / folder).rglob("*.h"))]

    @property
    def operator_libraries(self) -> list[Path]:
        """The vendor's aclnn operators: libopapi.so, which newer releases split by subject."""
        return sorted((self.home / "lib64").glob("libopapi*.so"))

    def library(self, name: str) -> Path:
        return self.home / "lib64" / f"lib{name}.so"


def find_toolkit() -> Toolkit:
    """The toolkit at $ASCEND_HOME_PATH.

    One that is merely on the disk is no use: its libraries and tools find each other through the variables that its
    set_env.sh exports, and a running process cannot change its own library path.
    """
    home = os.environ.get("ASCEND_HOME_PATH")
    if not home:
        raise DeviceError(f"no CANN toolkit is set up (ASCEND_HOME_PATH is not set). {_next_step()}")
    toolkit = Toolkit(Path(home).absolute())
    if not (toolkit.home / "lib64").is_dir():
        raise DeviceError(f"ASCEND_HOME_PATH is {home}, which is no CANN toolkit: it has no lib64. {_next_step()}")
    return toolkit


def _next_step() -> str:
    for root in _USUAL_ROOTS:
        for name in ("cann", "ascend-toolkit"):
            script = os.path.expanduser(f"{root}/{name}/set_env.sh")
            if os.path.isfile(script):
                return f"Run `source {script}`."
    return "Install CANN 8.1 or later and source its set_env.sh. Devices `cpu` and `sim` need no CANN."
