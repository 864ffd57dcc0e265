"""Trains a NumPy MLP on scikit-learn's digits, with ascendstep's dropout, a schedule, and one of its optimizers.

python examples/train_digits.py --optimizer adamw --device sim
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from ascendstep import get_device, ops, optim, schedules

Array = NDArray[Any]

HIDDEN = 128
BATCH = 64
DROPOUT = 0.1


class AdamW:
    dtype = np.float32
    default_rate = 0.01
    beta1, beta2 = 0.9, 0.999

    def __init__(self, weights: list[Array], device: str) -> None:
        self.weights, self.device, self.steps = weights, device, 0
        self.moments = [(np.zeros_like(weight), np.zeros_like(weight)) for weight in weights]

    def step(self, grads: list[Array], lr: float) -> None:
        powers = self.beta1**self.steps, self.beta2**self.steps
        for weight, (m, v), grad in zip(self.weights, self.moments, grads, strict=True):
            ops.apply_adam_w(weight, m, v, *powers, lr, 0.01, self.beta1, self.beta2, 1e-8, grad, device=self.device)
        self.steps += 1


class Float16Sgd:
    """Weights and gradients are float16. One launch updates them all, through float32 masters."""

    dtype = np.float16
    default_rate = 0.1
    # Keeps small gradients from vanishing in float16.
    loss_scale = 128

    def __init__(self, weights: list[Array], device: str) -> None:
        self.weights, self.device = weights, device
        self.masters = [weight.astype(np.float32) for weight in weights]
        self.momenta = [np.zeros_like(master) for master in self.masters]

    def step(self, grads: list[Array], lr: float) -> None:
        scaled = [(grad * self.loss_scale).astype(np.float16) for grad in grads]
        data = [item for group in zip(self.weights, scaled, self.momenta, self.masters, strict=True) for item in group]
        count = len(self.weights)
        ops.multi_mp_sgd_mom_update(
            data, [lr] * count, [1e-4] * count, momentum=0.9, rescale_grad=1 / self.loss_scale, device=self.device
        )


class Shampoo:
    dtype = np.float32
    default_rate = 0.3

    def __init__(self, weights: list[Array], device: str) -> None:
        self.optimizer = optim.Shampoo(
            weights,
            learning_rate=1.0,
            momentum=0.9,
            initial_refreshes=20,
            update_preconditioner_every=10,
            device=device,
        )

    def step(self, grads: list[Array], lr: float) -> None:
        self.optimizer.step(grads, schedule_factor=lr)


OPTIMIZERS: dict[str, type[AdamW | Float16Sgd | Shampoo]] = {"adamw": AdamW, "sgd": Float16Sgd, "shampoo": Shampoo}


def initial_weights(random: np.random.Generator, dtype: Any) -> list[Array]:
    weights = []
    for inputs, outputs in ((64, HIDDEN), (HIDDEN, 10)):
        weights += [random.normal(0, np.sqrt(2 / inputs), (inputs, outputs)).astype(dtype), np.zeros(outputs, dtype)]
    return weights


def forward(weights: list[Array], images: Array, dropout: Callable[[Array], Array]) -> tuple[Array, Array]:
    """Returns the hidden layer and the log of each digit's probability."""
    w1, b1, w2, b2 = weights
    hidden = dropout(np.maximum(images @ w1 + b1, 0))
    scores = hidden @ w2 + b2
    scores -= scores.max(axis=1, keepdims=True)
    return hidden, scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))


def loss_and_gradients(
    weights: list[Array], images: Array, labels: Array, dropout: Callable[[Array], Array]
) -> tuple[float, list[Array]]:
    hidden, log_probabilities = forward(weights, images, dropout)
    rows = np.arange(len(labels))
    d_scores = np.exp(log_probabilities)
    d_scores[rows, labels] -= 1
    d_scores /= len(labels)
    # Dropout's gradient is dropout again, with the same mask.
    d_hidden = dropout(d_scores @ weights[2].T) * (hidden > 0)
    grads = [images.T @ d_hidden, d_hidden.sum(axis=0), hidden.T @ d_scores, d_scores.sum(axis=0)]
    return float(-log_probabilities[rows, labels].mean()), grads


def dropout_for(iteration: int, rows: int, device: str) -> Callable[[Array], Array]:
    mask = ops.dropout_gen_mask_v2((rows, HIDDEN), DROPOUT, seed=0, offset=iteration, device=device)
    return lambda values: ops.dropout_do_mask(values, mask, DROPOUT, device=device)


def train(optimizer_name: str, rate: float, epochs: int, device: str) -> tuple[list[float], float]:
    """Returns each epoch's mean loss, and the held-out accuracy."""
    digits = load_digits()
    images, test_images, labels, test_labels = train_test_split(
        (digits.data / 16).astype(np.float32), digits.target, test_size=0.2, random_state=0, stratify=digits.target
    )
    random = np.random.default_rng(0)
    weights = initial_weights(random, OPTIMIZERS[optimizer_name].dtype)
    optimizer = OPTIMIZERS[optimizer_name](weights, device)
    halving = schedules.StepSchedule(initial_value=rate, gamma=0.5, step=5, schedule_type="epoch")
    schedule = schedules.RampSchedule(halving, num_iter=20)

    losses, iteration = [], 0
    for epoch in range(epochs):
        batch_losses = []
        for batch in np.array_split(random.permutation(len(labels)), len(labels) // BATCH):
            dropout = dropout_for(iteration, len(batch), device)
            loss, grads = loss_and_gradients(weights, images[batch], labels[batch], dropout)
            optimizer.step(grads, schedule.value_at(iteration, epoch))
            batch_losses.append(loss)
            iteration += 1
        losses.append(float(np.mean(batch_losses)))

    _, log_probabilities = forward(weights, test_images, dropout=lambda values: values)
    return losses, float((log_probabilities.argmax(axis=1) == test_labels).mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--optimizer", choices=OPTIMIZERS, default="adamw")
    parser.add_argument("--device", help="cpu, sim or npu")
    parser.add_argument("--epochs", type=int, default=15)
    arguments = parser.parse_args()

    device = get_device(arguments.device).name
    rate = OPTIMIZERS[arguments.optimizer].default_rate
    losses, accuracy = train(arguments.optimizer, rate, arguments.epochs, device)
    for epoch, loss in enumerate(losses, 1):
        print(f"epoch {epoch:2}  loss {loss:.4f}")
    print(f"held-out accuracy with {arguments.optimizer} on {device}: {accuracy:.1%}")


if __name__ == "__main__":
    main()
