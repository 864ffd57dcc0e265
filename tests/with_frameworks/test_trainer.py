"""Our Trainer beside the stock one."""

import math

import pytest
import torch
import transformers

import ascendstep
from ascendstep.integrations.transformers import Trainer
from ascendstep.launch.counts import counting
from ascendstep.torch import AdamW, Shampoo


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.layer = torch.nn.Linear(64, 64)

    def forward(self, x):
        return {"loss": 10 * self.layer(x).square().mean()}


def make(kind, given=None, **arguments):
    model = Model()
    data = [{"x": x} for x in torch.randn(32, 64)]
    usual = {"max_steps": 6, "logging_steps": 1, "save_steps": 3, "learning_rate": 0.01, "disable_tqdm": True}
    return kind(model, transformers.TrainingArguments("out", **usual | arguments), train_dataset=data, **given or {})


def outcome(trainer, checkpoint=None):
    trainer.train(resume_from_checkpoint=checkpoint)
    names = ("loss", "grad_norm", "learning_rate")
    logs = [[entry[name] for name in names] for entry in trainer.state.log_history if "loss" in entry]
    assert logs
    return torch.tensor(logs), trainer.model.state_dict()


@pytest.mark.parametrize(
    "arguments",
    [
        {"weight_decay": 0.3, "adam_beta1": 0.8, "adam_beta2": 0.9, "adam_epsilon": 1e-3, "warmup_steps": 2},
        {"optim": "adamw_torch", "max_grad_norm": 0.1, "adam_epsilon": 1e-3, "gradient_accumulation_steps": 2},
        {"optim": "sgd", "optim_args": "momentum=0.9", "max_grad_norm": 0},
        {"optim": "sgd", "logging_strategy": "epoch"},
    ],
)
def test_weights_and_logs_are_the_stock_trainers_with_one_norm_a_step(arguments, monkeypatch):
    expected = outcome(make(transformers.Trainer, **arguments))
    monkeypatch.delattr("accelerate.Accelerator.clip_grad_norm_")
    with counting("cpu") as counts:
        torch.testing.assert_close(outcome(make(Trainer, **arguments)), expected, rtol=1e-5, atol=1e-6)
    # Each of two groups has a launch for the norm and one for the update.
    assert counts.launches == 6 * 4


def test_another_optimizer_is_clipped_as_ever():
    ours, stock = (outcome(make(kind, optim="adagrad")) for kind in (Trainer, transformers.Trainer))
    torch.testing.assert_close(ours, stock, rtol=0, atol=0)


@pytest.mark.parametrize(("own", "limit"), [(0.1, 1.0), (1.0, 0.1), (0.1, 0), (None, 0.1)])
def test_a_given_optimizer_clips_to_the_lower_limit(own, limit):
    given = {"optimizer_cls_and_kwargs": (Shampoo, {"lr": 0.1, "eps": 0.1, "max_grad_norm": own})}
    trainer = make(Trainer, given, max_grad_norm=limit)
    expected = outcome(make(transformers.Trainer, given, max_grad_norm=limit))[1]
    torch.testing.assert_close(outcome(trainer)[1], expected, rtol=0, atol=1e-5)
    assert [group["max_grad_norm"] for group in trainer.optimizer.param_groups] == [own] * 2


@pytest.mark.parametrize("first", [Trainer, transformers.Trainer])
def test_a_checkpoint_resumes_in_either_trainer_under_a_new_limit(first):
    outcome(make(first, adam_epsilon=1e-3))
    ends = [outcome(make(kind, max_grad_norm=5), "out/checkpoint-3") for kind in (Trainer, transformers.Trainer)]
    torch.testing.assert_close(*ends, rtol=1e-5, atol=1e-6)


def test_optim_args_reach_adam_w_and_it_resumes_bit_for_bit():
    straight, resumed = (make(Trainer, optim_args="compact=True, offload=true, amsgrad=0") for _ in range(2))
    torch.testing.assert_close(outcome(straight), outcome(resumed, "out/checkpoint-3"), rtol=0, atol=0)
    assert isinstance(resumed.optimizer.optimizer, AdamW)
    assert "ratio" in resumed.optimizer.state[resumed.model.layer.weight]


@pytest.mark.parametrize("text", ["compcat=True", "offload=cpu", "compact"])
def test_bad_optim_args_are_refused(text):
    with pytest.raises(ascendstep.ArgumentError, match=f"optim_args has '{text}'"):
        make(Trainer, optim_args=text).train()


def test_a_gradient_that_is_not_finite_is_logged_and_skipped():
    trainer = make(Trainer, max_steps=4)
    trainer.train_dataset[0]["x"].fill_(math.inf)
    logs, weights = outcome(trainer)
    assert logs[:, 1].isfinite().sum() == 3 and all(weight.isfinite().all() for weight in weights.values())


def test_it_combines_with_a_subclass():
    class Mine(Trainer, transformers.Seq2SeqTrainer):
        pass

    arguments = transformers.Seq2SeqTrainingArguments("out", max_steps=2, disable_tqdm=True)
    with counting("cpu") as counts:
        Mine(Model(), arguments, train_dataset=[{"x": x} for x in torch.randn(8, 64)]).train()
    assert counts.launches == 2 * 4
