"""Trains a small GPT-2 from scratch under Hugging Face's Trainer, with ascendstep's AdamW. It downloads nothing.

pip install transformers accelerate
python examples/hugging_face_trainer.py
"""

from __future__ import annotations

import tempfile
from pydoc_data.topics import topics

import torch
from transformers import GPT2Config, GPT2LMHeadModel, TrainingArguments

from ascendstep.integrations.transformers import Trainer

CONTEXT = 64


def make_trainer(folder: str) -> Trainer:
    # The bytes of the Python language reference, which comes with Python.
    text = torch.tensor(list("\n".join(topics.values()).encode()))
    examples = [{"input_ids": window, "labels": window} for window in text.unfold(0, CONTEXT, CONTEXT)]
    torch.manual_seed(0)
    config = GPT2Config(
        vocab_size=256, n_positions=CONTEXT, n_embd=64, n_layer=2, n_head=4, bos_token_id=0, eos_token_id=0
    )
    model = GPT2LMHeadModel(config).bfloat16()
    arguments = TrainingArguments(
        folder, max_steps=100, learning_rate=3e-3, logging_steps=25, save_steps=50, report_to="none", disable_tqdm=True
    )
    return Trainer(model, arguments, train_dataset=examples)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        make_trainer(folder).train()
        print("Again, from the checkpoint at step 50:")
        make_trainer(folder).train(resume_from_checkpoint=f"{folder}/checkpoint-50")


if __name__ == "__main__":
    main()
