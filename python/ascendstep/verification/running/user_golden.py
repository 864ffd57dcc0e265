"""Loads the user's own golden models."""

from __future__ import annotations

import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ascendstep.errors import ArgumentError
from ascendstep.spec import snake_case


def load_golden(reference: str) -> Callable[[str], Callable[..., Any]]:
    """Runs `FILE.py` or `FILE.py:FUNCTION`, and returns what finds an operator's model there."""
    stem, found, function = reference.rpartition(".py:")
    path = Path(f"{stem}.py" if found else reference)
    if not path.is_file():
        raise ArgumentError(f"--golden: {path}: no such file")
    # As when it runs as a script, it may import its neighbours.
    sys.path.insert(0, str(path.absolute().parent))
    try:
        namespace = runpy.run_path(str(path))
    except (Exception, SystemExit) as error:
        raise ArgumentError(f"--golden: {path} raised {type(error).__name__}: {error}") from error

    def find(operator: str) -> Callable[..., Any]:
        names = [function] if found else list(dict.fromkeys([operator, snake_case(operator.removeprefix("aclnn"))]))
        for name in names:
            if callable(model := namespace.get(name)):
                return model  # type: ignore[no-any-return]
        raise ArgumentError(f"--golden: {path} has no function {' or '.join(names)}")

    return find
