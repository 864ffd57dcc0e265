"""Runs the recipes of docs/frameworks.md as they stand, or with PyTorch's optimizer and the stock Trainer."""

import re
from pathlib import Path

import torch

PAGE = (Path(__file__).parents[2] / "docs/frameworks.md").read_text("utf-8")
_STOCK = {
    "from ascendstep.integrations.transformers import Trainer": "from transformers import Trainer",
    "from ascendstep.torch import AdamW": "from recipes import stock_adam_w as AdamW",
}


def stock_adam_w(params, max_grad_norm=None, **options):
    class Clipping(torch.optim.AdamW):
        def step(self, closure=None):
            loss = closure and closure()
            if max_grad_norm:
                torch.nn.utils.clip_grad_norm_(self.param_groups[0]["params"], max_grad_norm)
            super().step()
            return loss

    return Clipping(params, **options)


def run_recipe(heading, stock=False, changes=None):
    """Returns the recipe's variables. `changes` are replacements in its text."""
    starts = (0, PAGE.index(f"\n## {heading}\n"))
    code = "".join(re.search(r"```python\n(.*?)```", PAGE[start:], re.DOTALL)[1] for start in starts)
    for old, new in (changes or {}).items():
        assert old in code
        code = code.replace(old, new)
    for old, new in _STOCK.items() if stock else ():
        code = code.replace(old, new)
    assert ("ascendstep" in code) != stock
    variables = {"__name__": "recipe"}
    exec(code, variables)
    return variables
