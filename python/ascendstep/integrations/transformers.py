"""Hugging Face's `Trainer`, leaving the norm, the clipping and the unscaling to our optimizers."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import torch
import transformers
from accelerate.optimizer import AcceleratedOptimizer
from transformers.trainer import OPTIMIZER_NAME, SCHEDULER_NAME

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.torch import SGD, AdamW
from ascendstep.torch.optimizer import FusedOptimizer

if not all(hasattr(transformers.Trainer, name) for name in ("_clip_grad_norm", "_get_grad_norm")):
    raise ImportError(
        f"the Trainer of transformers {transformers.__version__} lets no subclass take over its clipping. "
        "Install transformers 5.27, or give the stock Trainer one of ascendstep's optimizers"
    )

_ADAM_W_NAMES = ("adamw_torch", "adamw_torch_fused", "adamw_torch_npu_fused")
_ADAM_W_FLAGS = ("amsgrad", "compact", "offload")
_TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}


class Trainer(transformers.Trainer):  # type: ignore[misc]
    """`transformers.Trainer`, with ascendstep's AdamW or SGD where `TrainingArguments.optim` names PyTorch's.

    `optim_args` may set AdamW's `amsgrad`, `compact` and `offload`, as in "compact=True, offload=True". Any of our
    optimizers, also one that is passed in, takes the step's only norm. With any other, this is the stock Trainer.
    """

    # Each group's own `max_grad_norm`, while the one of the arguments is in force. Checkpoints keep the former.
    _own_limits: list[float | None] | None = None
    _last_norm: torch.Tensor | None = None

    @staticmethod
    def get_optimizer_cls_and_kwargs(args: Any, model: Any = None) -> tuple[Any, dict[str, Any]]:
        if args.optim in _ADAM_W_NAMES:
            return AdamW, {
                "lr": args.learning_rate,
                "betas": (args.adam_beta1, args.adam_beta2),
                "eps": args.adam_epsilon,
                "fused": args.optim != "adamw_torch",
                **_flags_in(args.optim_args or ""),
            }
        kind, options = transformers.Trainer.get_optimizer_cls_and_kwargs(args, model)
        return SGD if kind is torch.optim.SGD else kind, options

    @property
    def _our_optimizer(self) -> FusedOptimizer | None:
        optimizer = self.optimizer
        while isinstance(optimizer, AcceleratedOptimizer):
            optimizer = optimizer.optimizer
        return optimizer if isinstance(optimizer, FusedOptimizer) else None

    @property
    def _clipping_optimizer(self) -> FusedOptimizer | None:
        """DeepSpeed and FSDP1 hand the optimizer pieces, and take the norm themselves."""
        is_fsdp1 = self.is_fsdp_enabled and not self.accelerator.is_fsdp2
        return None if self.is_deepspeed_enabled or is_fsdp1 else self._our_optimizer

    def _clip_grad_norm(self, model: torch.nn.Module) -> Any:
        return super()._clip_grad_norm(model) if self._clipping_optimizer is None else None

    def _get_grad_norm(self, model: torch.nn.Module, grad_norm: Any = None) -> Any:
        """The Trainer calls this just before every step, and `_maybe_log_save_evaluate` after it."""
        if (optimizer := self._clipping_optimizer) is None:
            return super()._get_grad_norm(model, grad_norm=grad_norm)
        if self._own_limits is None:
            self._own_limits = [group["max_grad_norm"] for group in optimizer.param_groups]
        limit = self.args.max_grad_norm if self.args.max_grad_norm > 0 else math.inf
        for group, own in zip(optimizer.param_groups, self._own_limits, strict=False):
            group["max_grad_norm"] = limit if own is None else min(own, limit)
        return None

    def _maybe_log_save_evaluate(self, tr_loss: torch.Tensor, grad_norm: Any, *args: Any, **kwargs: Any) -> None:
        if (optimizer := self._clipping_optimizer) is not None:
            if self._own_limits is not None:
                self._last_norm = optimizer.grad_norm
                for group, own in zip(optimizer.param_groups, self._own_limits, strict=False):
                    group["max_grad_norm"] = own
                self._own_limits = None
            grad_norm = self._last_norm
        super()._maybe_log_save_evaluate(tr_loss, grad_norm, *args, **kwargs)

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        """With several cards, the stock Trainer would first load all of a float32 state onto each card."""
        groups = [] if (optimizer := self._our_optimizer) is None else optimizer.param_groups
        saves_memory = any(group.get("compact") or group.get("offload") for group in groups)
        files = [Path(checkpoint, name) for name in (OPTIMIZER_NAME, SCHEDULER_NAME)] if checkpoint else []
        if not (saves_memory and files and all(file.is_file() for file in files)) or self.is_fsdp_enabled:
            super()._load_optimizer_and_scheduler(checkpoint)
            return
        for owner, file in zip((self.optimizer, self.lr_scheduler), files, strict=True):
            owner.load_state_dict(torch.load(file, map_location="cpu", weights_only=True, mmap=True))


def _flags_in(optim_args: str) -> dict[str, bool]:
    flags = {}
    for item in filter(None, optim_args.replace(" ", "").split(",")):
        name, _, value = item.partition("=")
        if name not in _ADAM_W_FLAGS or value.lower() not in _TRUTH:
            raise ArgumentError(
                f"optim_args has {item!r}, but AdamW takes only {', '.join(_ADAM_W_FLAGS)}, each =True or =False",
                PARAM_INVALID,
            )
        flags[name] = _TRUTH[value.lower()]
    return flags
