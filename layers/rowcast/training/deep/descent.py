"""Gradient descent with early stopping, and what a step of it will cost."""

import copy
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from rowcast.training.deep.networks import Recipe

_CHECKS, _PATIENCE = 20, 7
_WARMING = 0.15
_CHUNK_ROWS = 256
# Seconds of one core, forward and back.
_PER_LAYER, _PER_WEIGHT, _PER_PRODUCT, _PER_VALUE = 4e-5, 2e-9, 6e-11, 2e-9


class Rows(NamedTuple):
    x: Tensor
    y: Tensor
    weights: Tensor | None = None  # With a mean of 1, or None if all rows count alike.

    def take(self, rows: Tensor | slice) -> "Rows":
        return Rows(self.x[rows], self.y[rows], None if self.weights is None else self.weights[rows])

    def weighted(self, values: Tensor) -> Tensor:
        """`values` has a row for each of these rows."""
        return values if self.weights is None else values * self.weights.view(-1, *[1] * (values.dim() - 1))

    def mean(self, values: Tensor) -> Tensor:
        return self.weighted(values).mean(0) / (1 if self.weights is None else self.weights.mean())

    def loss(self, answers: Tensor, smoothing: float) -> Tensor:
        """The mean cross-entropy of (rows, classes), or of (rows, classes, towers)."""
        wanted = self.y[:, None].expand(-1, answers.shape[2]) if answers.dim() == 3 else self.y
        if self.weights is None:
            return functional.cross_entropy(answers, wanted, label_smoothing=smoothing)
        losses = functional.cross_entropy(answers, wanted, label_smoothing=smoothing, reduction="none")
        return self.weighted(losses).mean()


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch: int
    until: float = 1  # The share of the steps after which to stop: where an earlier fit was at its best.


class Descended(NamedTuple):
    best: float  # The share of the steps at which the validation loss was least.
    hurried: bool  # Whether the clock shortened the schedule.
    steps: int = 0  # Those that were taken.


def step_seconds(network: nn.Module, x: Tensor, batch: int) -> float:
    """Predicted from the network's size, and never measured, so that the same table always gets the same steps."""
    costs = [_PER_WEIGHT * sum(weights.numel() for weights in network.parameters())]

    def count(layer: nn.Module, _: object, output: Tensor | tuple[Tensor, ...]) -> None:
        values = output if isinstance(output, Tensor) else output[0]
        uses = values[0, 0].numel() if isinstance(layer, nn.Conv2d) else 2 * len(values) - 1  # An LSTM's are its steps.
        products = uses * sum(weights.numel() for weights in layer.parameters())
        costs.append(_PER_LAYER + batch * (_PER_PRODUCT * products + _PER_VALUE * values.numel()))

    hooks = [
        layer.register_forward_hook(count) for layer in network.modules() if not any(True for _ in layer.children())
    ]
    scores(network, x[:1])
    for hook in hooks:
        hook.remove()
    return sum(costs)


def scores(network: nn.Module, x: Tensor) -> Tensor:
    network.eval()
    with torch.no_grad():
        return torch.cat([network(chunk) for chunk in torch.split(x, _CHUNK_ROWS)])


def batches(rows: int, size: int) -> Iterator[Tensor]:
    """Without end, each pass in a new order."""
    while True:
        yield from torch.randperm(rows).tensor_split(max(1, rows // size))


def descend(
    network: nn.Module,
    recipe: Recipe,
    schedule: Schedule,
    rows: Rows,
    validation: Rows | None,
    deadline: float,
    progress: Callable[[float], object],
) -> Descended:
    """One cycle of the learning rate. With validation rows, the network ends with the weights that did best on them.

    Once half the time is gone, the clock may overtake the steps. It then drives the cycle, which so still ends gently.
    """
    optimiser = torch.optim.AdamW(network.parameters(), recipe.rate, (0.9, 0.99), weight_decay=recipe.decay, fused=True)
    started, hurried, checked = time.monotonic(), False, 0
    checks = min(_CHECKS, math.ceil(2 * schedule.steps * schedule.batch / len(rows.y)) + 1)
    least, best, state = math.inf, 1.0, None
    network.train()
    for step, batch in enumerate(batches(len(rows.y), schedule.batch), 1):
        by_clock = schedule.until * (2 * (time.monotonic() - started) / max(deadline - started, 1e-9) - 1)
        hurried |= by_clock > step / schedule.steps
        done = min(1, max(by_clock, step / schedule.steps))
        middle = done - 0.5 / schedule.steps
        optimiser.param_groups[0]["lr"] = recipe.rate * min(middle / _WARMING, (1 - middle) / (1 - _WARMING))
        taken = rows.take(batch)
        optimiser.zero_grad()
        torch.autograd.backward(taken.loss(network(taken.x), recipe.smoothing))
        optimiser.step()
        if int(done * checks) > checked:
            checked = int(done * checks)
            progress(done / schedule.until)
            if validation:
                loss = float(validation.loss(scores(network, validation.x), recipe.smoothing))
                if loss < least:
                    least, best, state = loss, done, copy.deepcopy(network.state_dict())
                elif done - best > _PATIENCE / _CHECKS:
                    break
                network.train()
        if done >= schedule.until:
            break
    if state:
        network.load_state_dict(state)
    return Descended(best, hurried, step)
