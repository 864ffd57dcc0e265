import lightning
import pytest
import torch
from lightning.pytorch.plugins import MixedPrecision

import ascendstep.torch


class Model(lightning.LightningModule):
    def __init__(self, make_optimizer):
        super().__init__()
        torch.manual_seed(0)
        self.layer, self.make_optimizer = torch.nn.Linear(4, 4), make_optimizer

    def training_step(self, batch, index):
        return self.layer(batch).float().square().mean()

    def configure_optimizers(self):
        return self.make_optimizer(self.parameters(), lr=0.1)


def fitted(make_optimizer, precision):
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**19) if precision == "16-mixed" else None
    plugin = MixedPrecision(precision, "cpu", scaler)
    model = Model(make_optimizer)
    trainer = lightning.Trainer(accelerator="cpu", plugins=plugin, gradient_clip_val=0.1, max_epochs=1, barebones=True)
    trainer.fit(model, torch.utils.data.DataLoader(torch.randn(32, 4), 4))
    assert not torch.equal(model.layer.weight, Model(None).layer.weight)
    return list(model.parameters())


@pytest.mark.parametrize("precision", ["bf16-mixed", "16-mixed"])
@pytest.mark.parametrize("kind", ["AdamW", "SGD"])
def test_clipping_in_mixed_precision_gives_pytorchs_weights(kind, precision):
    torch.testing.assert_close(*(fitted(getattr(home, kind), precision) for home in (ascendstep.torch, torch.optim)))
