"""What Hugging Face's Trainer does between the backward pass and the next batch."""

from __future__ import annotations

import importlib.util
import tempfile
from typing import Any

import torch
from harness import Contest, PeerMissingError, Work, row
from rows.optimizers import gpt2_shapes, parameters


@row("Clip + AdamW through our `Trainer`, GPT-2 small's shapes", "`transformers.Trainer`")
def through_trainer(scale: float) -> Contest:
    if not all(map(importlib.util.find_spec, ("transformers", "accelerate"))):
        raise PeerMissingError("transformers is not installed")
    import transformers

    from ascendstep.integrations.transformers import Trainer

    def stepper(kind: Any) -> Work:
        model = torch.nn.ParameterList(parameters(gpt2_shapes(scale)))
        with tempfile.TemporaryDirectory() as folder:
            trainer = kind(model, transformers.TrainingArguments(folder, use_cpu=True))
        trainer.optimizer = trainer.accelerator.prepare(trainer.create_optimizer())

        def step() -> None:
            """These are the training loop's own calls, in its order."""
            norm = trainer._get_grad_norm(model, grad_norm=trainer._clip_grad_norm(model))
            trainer.optimizer.step()
            trainer._maybe_log_save_evaluate(None, norm, model, None, 0, None, 0)

        return step

    return Contest(stepper(Trainer), stepper(transformers.Trainer))
