"""Our Trainer on the simulated `npu`, where Accelerate has a loss scaler."""

import pytest
import torch
import transformers
from accelerate.state import AcceleratorState

from ascendstep.integrations.transformers import Trainer

STEPS = 16


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layer = torch.nn.Linear(32, 32)

    def forward(self, x):
        return {"loss": 20 * self.layer(x).float().square().mean()}


def trained(kind, dtype, folder, checkpoint=None, **options):
    AcceleratorState._reset_state(reset_partial_state=True)
    model = Model().half().to(dtype)
    arguments = transformers.TrainingArguments(
        folder, fp16=True, max_steps=STEPS, learning_rate=0.01, logging_steps=1, disable_tqdm=True, **options
    )
    trainer = kind(model, arguments, train_dataset=[{"x": x} for x in torch.randn(32, 32)])
    trainer.train(resume_from_checkpoint=checkpoint)
    assert model.layer.weight.device.type == "npu"
    return trainer


def logged(trainer, name):
    return torch.tensor([entry[name] for entry in trainer.state.log_history if "loss" in entry])


@pytest.mark.parametrize("dtype", [torch.float16, torch.float32], ids=str)
def test_it_follows_the_stock_trainer_in_mixed_precision(dtype, tmp_path):
    options = {"optim": "adamw_torch", "lr_scheduler_type": "constant"}
    stock = trained(transformers.Trainer, torch.float32, tmp_path, **options)
    ours = trained(Trainer, dtype, tmp_path, **options)
    finite = logged(stock, "grad_norm").isfinite()
    assert torch.equal(logged(ours, "grad_norm").isfinite(), finite) and 0 < finite.sum() < STEPS
    # float16 keeps eleven bits.
    for name in ("loss", "grad_norm"):
        torch.testing.assert_close(logged(ours, name)[finite], logged(stock, name)[finite], rtol=2**-10, atol=0)
    assert logged(ours, "loss")[-1] < 0.7 * logged(ours, "loss")[0]


@pytest.mark.parametrize("option", ["compact", "offload"])
def test_with_several_cards_a_float32_checkpoint_stays_on_the_host(option, tmp_path, monkeypatch):
    trained(Trainer, torch.float16, tmp_path, save_steps=STEPS)
    arguments = transformers.TrainingArguments(tmp_path, optim_args=f"{option}=True")
    trainer, seen = Trainer(Model(), arguments), []
    trainer.create_optimizer_and_scheduler(STEPS)
    trainer.optimizer.register_load_state_dict_pre_hook(lambda _, saved: seen.extend(saved["state"].values()))
    monkeypatch.setattr(transformers.TrainingArguments, "world_size", 2)
    trainer._load_optimizer_and_scheduler(str(tmp_path / f"checkpoint-{STEPS}"))
    assert {tensor.device.type for state in seen for tensor in state.values()} == {"cpu"}


def test_offloaded_state_resumes_bit_for_bit(tmp_path):
    plain = trained(Trainer, torch.float16, tmp_path, save_steps=8)
    resumed = trained(Trainer, torch.float16, tmp_path, str(tmp_path / "checkpoint-8"), optim_args="offload=True")
    assert torch.equal(resumed.model.layer.weight.cpu(), plain.model.layer.weight.cpu())
    assert all(tensor.is_cpu for state in resumed.optimizer.state.values() for tensor in state.values())
