"""A small transformer on `npu`, under each of our optimizers."""

import io
import runpy
from pathlib import Path

import pytest
import torch
from torch import nn

import ascendstep.torch
from ascendstep import optim

OPTIMIZERS = {
    "AdamW": {"lr": 1e-2, "max_grad_norm": 1.0},
    "SGD": {"lr": 0.1, "momentum": 0.9},
    "Shampoo": {"lr": 0.1},
}
STEPS, VOCABULARY, WIDTH = 6, 11, 16
TOKENS = torch.randint(VOCABULARY, (4, 6), generator=torch.Generator().manual_seed(0))

each_optimizer = pytest.mark.parametrize("name", OPTIMIZERS)


class Run:
    def __init__(self, name, device="npu", dtype=torch.float32, dropout=0.0, seed=0):
        torch.manual_seed(seed)
        # A key's bias has no gradient but rounding noise, which Adam would turn into whole steps.
        layer = nn.TransformerEncoderLayer(WIDTH, 2, 2 * WIDTH, dropout, batch_first=True, bias=False)
        model = nn.Sequential(nn.Embedding(VOCABULARY, WIDTH), layer, nn.Linear(WIDTH, VOCABULARY))
        self.model, self.tokens = model.to(device, dtype), TOKENS.to(device)
        self.optimizer = getattr(ascendstep.torch, name)(self.model.parameters(), **OPTIMIZERS[name])

    def loss(self):
        return nn.functional.cross_entropy(self.model(self.tokens).float().flatten(0, 1), self.tokens.flatten())

    def train(self, steps=STEPS):
        losses = []
        for _ in range(steps):
            self.optimizer.zero_grad()
            losses.append(self.loss())
            losses[-1].backward()
            self.optimizer.step()
        return [loss.item() for loss in losses]

    def weights(self):
        return [parameter.detach().cpu().clone() for parameter in self.model.parameters()]


def assert_equal(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@each_optimizer
def test_training_matches_the_cpu(name):
    on_npu, on_cpu = Run(name), Run(name, "cpu")
    losses = on_npu.train()
    assert losses == pytest.approx(on_cpu.train(), rel=1e-5)
    assert losses[-1] < 0.8 * losses[0]
    torch.testing.assert_close(on_npu.weights(), on_cpu.weights(), rtol=1e-4, atol=1e-5)
    states = [value for state in on_npu.optimizer.state.values() for value in state.values()]
    assert states and all(value.is_npu for value in states)


@each_optimizer
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
def test_training_with_dropout_saves_and_resumes(name, dtype, launches):
    first = Run(name, dtype=dtype, dropout=0.1)
    losses = first.train(STEPS // 2)
    file = io.BytesIO()
    torch.save([first.model.state_dict(), first.optimizer.state_dict(), torch.npu.get_rng_state()], file)
    losses += first.train(STEPS // 2)
    assert losses[-1] < 0.8 * losses[0]
    assert launches("aclnnDropoutDoMask") == 2 * launches("aclnnDropoutGenMaskV2") >= 6 * STEPS

    second = Run(name, dtype=dtype, dropout=0.1, seed=1)
    model, optimizer, generator = torch.load(io.BytesIO(file.getvalue()))
    second.model.load_state_dict(model)
    second.optimizer.load_state_dict(optimizer)
    torch.npu.set_rng_state(generator)
    assert second.train(STEPS // 2) == losses[STEPS // 2 :]
    assert_equal(second.weights(), first.weights())


@each_optimizer
@pytest.mark.parametrize(
    "make_scaler", [torch.npu.amp.GradScaler, torch.amp.GradScaler], ids=["torch_npu's", "torch's"]
)
@pytest.mark.parametrize("unscale_first", [False, True])
def test_a_grad_scaler_changes_nothing_but_skips_an_overflow(name, make_scaler, unscale_first):
    scaled, plain = Run(name), Run(name)
    on_npu = {"device": "npu"} if make_scaler is torch.amp.GradScaler else {}
    scaler = make_scaler(init_scale=1024.0, **on_npu)
    for overflows in (False, True, False):
        scaled.optimizer.zero_grad()
        scaler.scale(scaled.loss()).backward()
        if overflows:
            scaled.model[2].bias.grad[3] = torch.inf
        if unscale_first:
            scaler.unscale_(scaled.optimizer)
        scaler.step(scaled.optimizer)
        scaler.update()
        assert name == "SGD" or scaled.optimizer.grad_norm.isfinite().item() != overflows
    plain.train(2)
    assert scaler.get_scale() == 512
    torch.testing.assert_close(scaled.weights(), plain.weights())


@each_optimizer
@pytest.mark.parametrize("weights", [torch.float32, torch.float16], ids=str)
def test_float16_trains_under_torch_npus_grad_scaler(name, weights):
    run, scaler = Run(name, dtype=weights, dropout=0.1), torch.npu.amp.GradScaler(init_scale=2.0**21)
    losses = []
    for _ in range(2 * STEPS):
        run.optimizer.zero_grad()
        with torch.autocast("npu", torch.float16):
            losses.append(run.loss())
        scaler.scale(losses[-1]).backward()
        scaler.step(run.optimizer)
        scaler.update()
    assert scaler.get_scale() < 2.0**21
    assert losses[-1].item() < 0.8 * losses[0].item()


@each_optimizer
def test_steps_with_no_wait_between_them_each_use_their_own_gradient_and_rate(name):
    def result(device):
        torch.manual_seed(0)
        weight = nn.Parameter(torch.randn(5, 7).to(device))
        optimizer = getattr(ascendstep.torch, name)([weight], **OPTIMIZERS[name])
        for step, gradient in enumerate(torch.randn(12, 5, 7).to(device)):
            weight.grad = gradient.clone()
            optimizer.param_groups[0]["lr"] = 0.1 / (1 + step // 4)
            optimizer.step()
        return weight.detach().cpu()

    expected = result("cpu")
    with torch.npu.stream(torch.npu.Stream()):
        torch.testing.assert_close(result("npu"), expected)
    torch.testing.assert_close(result("npu:1"), expected)


def test_shampoo_without_a_framework_takes_npu_tensors():
    def result(device):
        torch.manual_seed(0)
        weights = [torch.randn(5, 7).to(device), torch.randn(4).to(device)]
        optimizer = optim.Shampoo(weights, 0.1, momentum=0.5, device=device)
        for _ in range(3):
            optimizer.step([torch.randn(weight.shape).to(device) for weight in weights])
            optimizer.load(optimizer.state())
        return [weight.cpu() for weight in weights]

    torch.testing.assert_close(result("npu"), result("cpu"))


def test_our_dropout_draws_torch_npus_masks():
    def result(dropout):
        torch.manual_seed(5)
        x = torch.randn(3, 50).npu().requires_grad_()
        y = dropout(dropout(x))
        y.sum().backward()
        return y.detach().cpu(), x.grad.cpu()

    assert_equal(result(ascendstep.torch.Dropout(0.3)), result(nn.Dropout(0.3)))


def test_the_example_learns(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["train_on_npu.py", "--steps", "30"])
    runpy.run_path(str(Path(__file__).parents[2] / "examples/train_on_npu.py"), run_name="__main__")
    losses = [float(line.split()[-1]) for line in capsys.readouterr().out.splitlines()]
    assert losses[-1] < 0.6 * losses[0]
