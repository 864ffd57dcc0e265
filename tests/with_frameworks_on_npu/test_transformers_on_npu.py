"""Models of transformers under its Trainer, on the simulated `npu` and on the CPU. See scripts/test-frameworks."""

import pytest
import torch
import transformers
from accelerate.state import AcceleratorState

from ascendstep.torch_npu import placements

SIZES = {
    "vocab_size": 64,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
}
CONFIGS = {
    "Llama": lambda: transformers.LlamaConfig(**SIZES),
    "Qwen3-MoE": lambda: transformers.Qwen3MoeConfig(
        **SIZES, moe_intermediate_size=16, num_experts=4, num_experts_per_tok=2, output_router_logits=True
    ),
}
STEPS = 6


def samples(padded):
    for index in range(4 * STEPS):
        tokens = (index + torch.arange(12)) % 16
        mask = torch.arange(12) < (12 - index % 5 if padded else 12)
        yield {"input_ids": tokens, "attention_mask": mask.long(), "labels": tokens.masked_fill(~mask, -100)}


def losses(name, padded, folder, use_cpu):
    AcceleratorState._reset_state(reset_partial_state=True)
    torch.manual_seed(0)
    attention = "sdpa" if use_cpu else "flash_attention_2"
    model = transformers.AutoModelForCausalLM.from_config(CONFIGS[name](), attn_implementation=attention)
    arguments = transformers.TrainingArguments(
        folder,
        use_cpu=use_cpu,
        bf16=True,
        max_steps=STEPS,
        per_device_train_batch_size=4,
        learning_rate=1e-2,
        logging_steps=1,
        disable_tqdm=True,
    )
    trainer = transformers.Trainer(model, arguments, train_dataset=list(samples(padded)))
    trainer.train()
    assert model.device.type == ("cpu" if use_cpu else "npu")
    return [entry["loss"] for entry in trainer.state.log_history if "loss" in entry]


@pytest.mark.parametrize("name", CONFIGS)
@pytest.mark.parametrize("padded", [False, True])
def test_the_trainer_with_flash_attention_matches_the_cpu(name, padded, tmp_path):
    before = placements()["definition"].get("npu::npu_fusion_attention_grad", 0)
    on_npu = losses(name, padded, tmp_path, use_cpu=False)
    assert placements()["definition"]["npu::npu_fusion_attention_grad"] - before == 2 * STEPS
    # bfloat16 keeps eight bits.
    assert on_npu == pytest.approx(losses(name, padded, tmp_path, use_cpu=True), rel=2**-8)
    assert on_npu[-1] < 0.8 * on_npu[0]
