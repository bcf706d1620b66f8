"""One member's two fits: on the training part, watched by the validation part, and then on all rows."""

import copy
import math
import time
from collections.abc import Callable

import torch

from rowcast.learners.base import Fold
from rowcast.tables.columns import Floats, Integers
from rowcast.training.deep import descent, pretraining
from rowcast.training.deep.descent import Descended, Rows, Schedule
from rowcast.training.deep.device import device, tensors
from rowcast.training.deep.networks import Recipe

_LEAST_BATCH = 16
_LEAST_BATCHES, _MOST_BATCHES = 16, 1000  # In an epoch.
_LEAST_STEPS = 10
_ENOUGH = 0.7
_PRETRAINING = 0.25  # Steps of each Boltzmann machine, for each step of fine-tuning.
_CHECKING = 0.1  # The validation checks' cost, beside the steps'.


class Member:
    """`seconds` is one core's time for both fits, and `growth` how many times as many rows the second has."""

    def __init__(self, recipe: Recipe, fold: Fold, cells: Integers | None, seconds: float, growth: float) -> None:
        self.recipe, self._cells, self._growth = recipe, cells, growth
        self._seconds = seconds / (1 + growth)
        self.network = self._built(fold)
        rows = len(fold.y)
        batch = max(_LEAST_BATCH, min(recipe.batch, rows // _LEAST_BATCHES), rows // _MOST_BATCHES)
        self._batch = min(batch, 4 * recipe.batch, rows)
        step = descent.step_seconds(self.network, tensors(fold.x[:1], fold.y[:1]).x, self._batch)
        step *= 1 + _CHECKING + 2 * _PRETRAINING * (recipe.name == "dbn")
        self._steps = max(_LEAST_STEPS, min(recipe.epochs * (rows // self._batch), int(self._seconds / step)))
        self._epochs = self._steps * self._batch / rows
        self._first, self._penalty = Descended(1, False), 0.0
        self.hurried = False

    @property
    def parameters(self) -> dict[str, float]:
        weights = {"weights": sum(tensor.numel() for tensor in self.network.parameters())}
        if self.recipe.name == "elm":
            return weights | {"penalty": self._penalty}
        return weights | {"epochs": round(self._epochs * self._first.best, 1)}

    def scores(self, rows: Rows) -> Floats:
        return descent.scores(self.network, rows.x).double().cpu().numpy()

    def fit(self, rows: Rows, validation: Rows, deadline: float, progress: Callable[[float], object]) -> None:
        self._first = self._train(Schedule(self._steps, self._batch), rows, validation, deadline, progress)

    def refit(self, fold: Fold, rows: Rows, deadline: float, progress: Callable[[float], object]) -> None:
        """Anew and up to the first fit's best point; or onward, if the first fit was still gaining at its end."""
        first, steps = copy.deepcopy(self.network), math.ceil(self._steps * self._growth)
        anew = not (self.hurried or (self.recipe.jitters and self._first.best > 0.8))
        if anew:
            self.network = self._built(fold)
        schedule = Schedule(steps, self._batch, self._first.best if anew else 1)
        result = self._train(schedule, rows, None, deadline, progress, anew)
        if result.hurried and result.steps < _ENOUGH * min(schedule.until * steps, self._first.steps):
            self.network = first  # It is what was scored, and a rushed fit would be worse.

    def _built(self, fold: Fold) -> torch.nn.Sequential:
        network = self.recipe.build(fold, self._cells)
        return network.to(device(), memory_format=torch.channels_last)  # type: ignore[call-overload, no-any-return]

    def _train(
        self,
        schedule: Schedule,
        rows: Rows,
        validation: Rows | None,
        deadline: float,
        progress: Callable[[float], object],
        anew: bool = True,
    ) -> Descended:
        if self.recipe.name == "elm":
            most = pretraining.extreme_rows(self.network, self._seconds)
            self._penalty = pretraining.solve_extreme(self.network, rows.take(slice(most)), validation, self._penalty)
            return Descended(1, False)
        if self.recipe.name == "dbn" and anew:
            steps, halfway = math.ceil(_PRETRAINING * schedule.steps), (time.monotonic() + deadline) / 2
            pretraining.pretrain_belief(self.network, rows.x, steps, schedule.batch, halfway)
            self.hurried |= time.monotonic() > halfway
        result = descent.descend(self.network, self.recipe, schedule, rows, validation, deadline, progress)
        self.hurried |= result.hurried
        return result
