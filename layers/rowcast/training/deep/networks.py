"""The five members: how each is built, and how it is best trained.

Each takes the whole matrix and gives a score for each class. `cells` lays out an image or a sequence, as in `inputs`.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn

from rowcast.learners.base import Fold
from rowcast.learners.basis import Basis, emphasis
from rowcast.tables.columns import Integers
from rowcast.training.deep import layers

_FINEST_SIDE, _FINEST_STEPS = 16, 64  # The first convolution strides down to these.
_LSTM_STEPS = 20
_TOWER_WIDTH = 64


@dataclass(frozen=True)
class Recipe:
    name: str
    build: Callable[[Fold, Integers | None], nn.Sequential]
    share: float  # Of the time.
    epochs: int = 0  # The most that are worth their time.
    rate: float = 0
    decay: float = 0
    batch: int = 128
    smoothing: float = 0
    jitters: bool = False  # It never sees a row twice, so the final fit can go on from the first one's weights.


def recipes(cells: Integers | None) -> list[Recipe]:
    """The members that suit the data, in the cascade's order."""
    if cells is None:
        return [
            Recipe("dbn", _belief, 0.3, epochs=40, rate=0.01, decay=0.05),
            Recipe("elm", _extreme, 0.1),
            Recipe("dnn", _dense, 0.6, epochs=40, rate=0.01, decay=0.15),
        ]
    return [
        Recipe("cnn", _convolutional, 0.72, epochs=40, rate=0.006, decay=0.05, batch=64, smoothing=0.05, jitters=True),
        Recipe("dbn", _belief, 0.05, epochs=20, rate=0.01, decay=0.05),
        Recipe("lstm", _recurrent, 0.14, epochs=40, rate=0.012, decay=0.05, batch=64, smoothing=0.05, jitters=True),
        Recipe("elm", _extreme, 0.04),
        Recipe("dnn", _dense, 0.05, epochs=30, rate=0.006, decay=0.3),
    ]


def _convolutional(fold: Fold, cells: Integers | None) -> nn.Sequential:
    assert cells is not None
    channels, height, width = cells.shape
    if height == 1:
        stride = math.ceil(width / _FINEST_STEPS)
        stages = [*_filters(channels, 32, (1, 2 * stride + 3), (1, stride)), *_filters(32, 48, (1, 5))]
        for inputs, left in ((48, width), (64, width // 2), (64, width // 4)):
            stages += [nn.MaxPool2d((1, min(2, max(1, left)))), *_filters(inputs, 64, (1, 5))]
        return _on_grid(fold, cells, [*stages, nn.AdaptiveAvgPool2d(1), nn.Flatten()])
    strides = (math.ceil(height / _FINEST_SIDE), math.ceil(width / _FINEST_SIDE))
    pools = [[nn.MaxPool2d((2, 2))] if min(height, width) >= side else [] for side in (12, 4)]
    stages = [*_filters(channels, 16, (2 * strides[0] + 1, 2 * strides[1] + 1), strides), *_filters(16, 32, (3, 3))]
    stages += [*pools[0], *_filters(32, 48, (3, 3)), *_filters(48, 48, (3, 3)), *pools[1]]
    return _on_grid(fold, cells, [*stages, nn.Flatten()])


def _recurrent(fold: Fold, cells: Integers | None) -> nn.Sequential:
    """A step is a few moments of a sequence, or a strip of an image."""
    assert cells is not None
    channels, height, width = cells.shape
    span = math.ceil(width / _LSTM_STEPS)
    strips = nn.Conv2d(channels, 48, (height, 2 * span + 1), (1, span), (0, span), bias=False)
    return _on_grid(fold, cells, [strips, nn.BatchNorm2d(48), nn.ReLU(), layers.Recurrent(48, 64)])


def _belief(fold: Fold, cells: Integers | None) -> nn.Sequential:
    """Each of the two sigmoid layers is first trained as a restricted Boltzmann machine."""
    front = _front(fold, cells, 6)
    hidden = [nn.Linear(len(front.sources), 192), nn.Sigmoid(), nn.Linear(192, 96), nn.Sigmoid()]
    return nn.Sequential(front, *hidden, nn.Linear(96, fold.classes))


def _extreme(fold: Fold, cells: Integers | None) -> nn.Sequential:
    """The hidden layer stays as drawn, and the output layer is solved for."""
    front = _front(fold, cells, 4)
    hidden = nn.Linear(len(front.sources), 400 if cells is None else 1000)
    with torch.no_grad():
        spread = float(front(torch.from_numpy(fold.x[:1000])).square().sum(1).mean().sqrt())
        hidden.weight.normal_(0, 1 / max(spread, 0.01))
        hidden.bias.normal_(0, 0.5)
    return nn.Sequential(front, hidden, nn.ReLU(), nn.Linear(hidden.out_features, fold.classes))


def _dense(fold: Fold, cells: Integers | None) -> nn.Sequential:
    """Several narrow towers cost no more than one wide network, and their mean varies far less."""
    front, towers = _front(fold, cells, 8), 8 if cells is None else 4
    stages: list[nn.Module] = [front, nn.Linear(len(front.sources), towers * _TOWER_WIDTH)]
    for width in (_TOWER_WIDTH, _TOWER_WIDTH, fold.classes):
        stages += [nn.SiLU(), nn.Dropout(0.2), layers.Apart(towers, _TOWER_WIDTH, width)]
    return nn.Sequential(*stages, layers.Average(towers))


def _front(fold: Fold, cells: Integers | None, ramps: int) -> layers.Curves:
    """Plain columns are weighted by their relevance and bent. Cells are left as they are."""
    plain = cells is None
    return layers.Curves(Basis.of(fold.columns, ramps * plain), emphasis(fold, 0.75 * plain))


def _filters(inputs: int, outputs: int, size: tuple[int, int], stride: tuple[int, int] = (1, 1)) -> list[nn.Module]:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size[0] // 2, size[1] // 2), bias=False)
    return [convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True)]


def _on_grid(fold: Fold, cells: Integers, stages: list[nn.Module]) -> nn.Sequential:
    others = np.setdiff1d(fold.columns.for_smooth, cells)
    body = layers.Beside(nn.Sequential(layers.Grid(cells), layers.Jitter(), *stages), others).eval()
    width = body(torch.from_numpy(fold.x[:1])).shape[1]
    return nn.Sequential(body, nn.Dropout(0.1), nn.Linear(width, 128), nn.ReLU(), nn.Linear(128, fold.classes))
