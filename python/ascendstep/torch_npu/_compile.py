"""Makes `torch.compile` run eagerly, because its default backend needs Ascend's compilers."""

from __future__ import annotations

import functools
import sys
from typing import Any

import torch


def install() -> None:
    original = torch.compile

    @functools.wraps(original)
    def compile_or_run(model: Any = None, **options: Any) -> Any:
        if options.get("backend") not in (None, "inductor") or options.get("disable"):
            return original(model, **options)
        _say_so()
        # This wraps a module as compiling does, so the keys of its state_dict are those that a card would save.
        return torch._dynamo.run(model)

    torch.compile = compile_or_run


@functools.cache
def _say_so() -> None:
    print("ascendstep: torch.compile runs eagerly on the simulator, and compiles nothing.", file=sys.stderr)
