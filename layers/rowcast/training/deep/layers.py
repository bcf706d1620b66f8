"""The layers that PyTorch lacks. `export` knows each of them."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from rowcast.features.base import Matrix
from rowcast.learners.basis import Basis
from rowcast.tables.columns import Integers


class Grid(nn.Module):
    """The matrix's columns, laid out as (rows, channels, height, width). A cell without a column is 0."""

    columns: Tensor
    present: Tensor

    def __init__(self, cells: Integers) -> None:
        super().__init__()
        self.register_buffer("columns", torch.tensor(cells.clip(min=0)))
        self.register_buffer("present", torch.tensor(cells >= 0).float())

    def forward(self, x: Tensor) -> Tensor:
        return x.index_select(1, self.columns.flatten()).view(-1, *self.columns.shape) * self.present


class Jitter(nn.Module):
    """In training, moves, turns and stretches most images a little. A sequence moves in time and changes in size."""

    def forward(self, grid: Tensor) -> Tensor:
        if not self.training:
            return grid
        rows, channels, height, _ = grid.shape
        changed = torch.rand(rows, 1, 1, device=grid.device) < 0.8
        draws = (2 * torch.rand(rows, 2, 3, device=grid.device) - 1) * changed
        sizes = [[0.12, 0.18, 0.12], [0.18, 0.12, 0.12]] if height > 1 else [[0.15, 0, 0.2], [0, 0, 0]]
        maps = torch.eye(2, 3, device=grid.device) + draws * grid.new_tensor(sizes)
        places = functional.affine_grid(maps, list(grid.shape), align_corners=False)
        if height > 1:
            return functional.grid_sample(grid, places, align_corners=False)
        moved = functional.grid_sample(grid, places, padding_mode="reflection", align_corners=False)
        gain, offset = 0.1 * torch.randn(2, rows, channels, 1, 1, device=grid.device) * changed[..., None]
        return torch.addcmul(offset, moved, 1 + gain)


class Recurrent(nn.Module):
    """An LSTM along the width of (rows, features, 1, steps), whose states are averaged."""

    def __init__(self, features: int, hidden: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(features, hidden)

    def forward(self, grid: Tensor) -> Tensor:
        states: Tensor = self.lstm(grid[:, :, 0].permute(2, 0, 1))[0]
        return states.mean(0)


class Beside(nn.Module):
    """What a branch makes of the image or sequence, and next to it the table's other columns."""

    columns: Tensor

    def __init__(self, branch: nn.Module, columns: Integers) -> None:
        super().__init__()
        self.branch = branch
        self.register_buffer("columns", torch.tensor(columns))

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([self.branch(x), x[:, self.columns]], 1)


class Curves(nn.Module):
    """`Basis.expand`, with a weight for each term. Dense layers alone are slow to learn the bends that trees find."""

    sources: Tensor
    middles: Tensor
    slopes: Tensor
    limits: Tensor
    weights: Tensor

    def __init__(self, basis: Basis, weights: Matrix) -> None:
        super().__init__()
        self.basis = basis
        ones = np.ones(len(basis.straight), dtype=np.float32)
        self.register_buffer("sources", torch.tensor(basis.sources))
        self.register_buffer("middles", torch.tensor(np.concatenate([0 * ones, basis.middles])))
        self.register_buffer("slopes", torch.tensor(np.concatenate([ones, basis.slopes])))
        self.register_buffer("limits", torch.tensor([np.inf] * len(ones) + [0.5] * len(basis.curved)))
        self.register_buffer("weights", torch.tensor(weights[basis.sources]))

    def forward(self, x: Tensor) -> Tensor:
        terms = (x.index_select(1, self.sources) - self.middles) * self.slopes
        return terms.clamp(-self.limits, self.limits) * self.weights


class Apart(nn.Module):
    """A dense layer for each of several towers, whose values lie side by side: (rows, towers * width)."""

    def __init__(self, towers: int, inputs: int, outputs: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(towers, inputs, outputs).uniform_(-(inputs**-0.5), inputs**-0.5))
        self.bias = nn.Parameter(torch.zeros(towers, 1, outputs))

    def forward(self, x: Tensor) -> Tensor:
        by_tower = x.view(len(x), len(self.weight), -1).transpose(0, 1)
        return torch.baddbmm(self.bias, by_tower, self.weight).transpose(0, 1).flatten(1)


class Average(nn.Module):
    """The mean of the towers' scores. In training each learns alone, and the result is (rows, classes, towers)."""

    def __init__(self, towers: int) -> None:
        super().__init__()
        self.towers = towers

    def forward(self, x: Tensor) -> Tensor:
        by_tower = x.view(len(x), self.towers, -1)
        return by_tower.transpose(1, 2) if self.training else by_tower.mean(1)
