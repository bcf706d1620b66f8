"""What a task is."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Protocol

import numpy as np

from rowcast.columns.base import Field
from rowcast.features.base import Feature, Matrix
from rowcast.model.decisions.intervals import Z
from rowcast.tables.columns import Column, Floats, Integers, Mask, Targets


class GraphBuilder(Protocol):
    def op(self, operator: str, /, *inputs: Any) -> str: ...


class Loss(ABC):
    """Learners give `scores` (rows, outputs), which are blended and become the model's `answers` (rows, width)."""

    outputs: int
    width: int
    negligible: ClassVar[float]  # A gain in the mean loss that is not worth more training.
    floor: float = -np.inf  # No answer is below it.

    @abstractmethod
    def targets(self, y: Targets) -> Matrix:
        """(rows, outputs): what `means` would be for a perfect model."""

    @abstractmethod
    def means(self, scores: Floats) -> Floats:
        """The inverse link, in the shape of the scores. Less the targets, it is the loss's gradient."""

    @abstractmethod
    def link(self, means: Floats) -> Floats:
        """The scores that have these means."""

    @abstractmethod
    def curvatures(self, means: Floats) -> Floats:
        """The loss's second derivative along each score."""

    @abstractmethod
    def objective(self) -> dict[str, Any]:
        """The loss in LightGBM's parameters."""

    def dispersion(self, members: Sequence[Floats], y: Targets, weights: Floats) -> float:
        """What `total` is divided by to be a log-likelihood, given some members' held-out scores."""
        return 1

    @abstractmethod
    def prior(self, y: Targets, weights: Floats) -> Floats:
        """(outputs,): the best scores for a model with no inputs."""

    @abstractmethod
    def total(self, scores: Floats, y: Targets, weights: Floats) -> float:
        """The rows' losses, weighted and added up."""

    @abstractmethod
    def by_row(self, answers: Floats, y: Targets) -> Floats:
        """Each row's loss, from finished answers."""

    @abstractmethod
    def canonical(self, scores: Floats) -> Floats:
        """Any learner's scores in one form, in which they can be added."""

    @abstractmethod
    def derivatives(self, scores: Floats, moves: Floats, y: Targets, weights: Floats) -> tuple[Floats, Floats]:
        """The gradient and Hessian of `total`, as the scores change along each of `moves` (members, rows, outputs)."""

    @abstractmethod
    def answers(self, scores: Floats, prior: Floats | None = None, cases: float = np.inf) -> Floats:
        """`cases` is how many the scores were calibrated on. The fewer, the more is left to the prior."""

    @abstractmethod
    def head(self, graph: GraphBuilder, members: Sequence[tuple[str, int, float]], prior: Floats, cases: float) -> str:
        """`answers` in the graph, for a blend. Each member is its scores' name, their columns, and its weight."""

    def total_of_guessing(self, prior: Floats, y: Targets, weights: Floats) -> float:
        """The `total` if every row's scores are the `prior`."""
        return self.total(np.tile(prior, (len(y), 1)), y, weights)

    def guesses(self, y: Targets, weights: Floats) -> Floats:
        """The answers for these rows of a model that knows only their `prior`."""
        return self.answers(np.tile(self.prior(y, weights), (len(y), 1)))


@dataclass(frozen=True)
class HeldOut:
    """The answers of models that had not seen these rows."""

    answers: Floats
    y: Targets
    groups: Integers
    weights: Floats
    source_rows: Integers | None = None  # Each one's row in the table as it was read.

    @classmethod
    def joined(cls, parts: Sequence["HeldOut"]) -> "HeldOut":
        return cls(*map(np.concatenate, zip(*(vars(part).values() for part in parts), strict=True)))

    def take(self, rows: Integers | Mask | slice) -> "HeldOut":
        return replace(self, **{name: array[rows] for name, array in vars(self).items() if array is not None})

    def shares_reaching(self, values: Floats, bounds: Floats, among: Mask | bool = True) -> Floats:
        """For each of the falling `bounds`, the share of all weight that is `among` the rows with so high a value."""
        first_reached = np.searchsorted(-bounds, -values)
        reaching = np.bincount(first_reached, self.weights * among, len(bounds) + 1).cumsum()[:-1]
        return np.asarray(np.minimum(1, reaching / (self.weights.sum() or 1)))

    def mean(self, values: np.ndarray) -> float:
        return float(np.average(values, weights=self.weights))

    def standard_error(self, values: np.ndarray) -> float:
        """Of `mean`, allowing for the rows of one group erring together."""
        by_group = np.bincount(self.groups, self.weights * (values - self.mean(values)))
        return float(np.sqrt(np.square(by_group).sum()) / self.weights.sum())

    def is_clearly_above(self, values: np.ndarray, least: float) -> bool:
        """Whether their mean is above `least`, and above 0 by more than luck explains."""
        # Student's t, to two terms: a few large groups, such as the blocks of a series, say little about their spread.
        freedom = max(1, int(np.count_nonzero(np.bincount(self.groups))) - 1)
        t = Z + (Z**3 + Z) / (4 * freedom)
        return self.mean(values) > max(least, t * self.standard_error(values))

    def effective_rows(self, rows: Mask | slice = slice(None)) -> float:
        """How many rows of equal weight would say as much as these, by Kish's formula."""
        weights = self.weights[rows]
        return float(weights.sum() ** 2 / np.square(weights).sum()) if len(weights) else 0.0


class Task(ABC):
    name: ClassVar[str]  # As in a family's `tasks`.

    @property
    @abstractmethod
    def target(self) -> Field: ...

    @property
    @abstractmethod
    def loss(self) -> Loss: ...

    @abstractmethod
    def read(self, column: Column) -> tuple[Targets, Mask]:
        """Each row's target, and which rows have one."""

    @abstractmethod
    def strata(self, y: Targets) -> Integers:
        """Classes of rows, from 0, that folds and samples should each have their share of."""

    @abstractmethod
    def target_encoding(self, position: int, count: int, **options: Any) -> Feature:
        """The feature by which an input's `count` items tell about the target."""

    @abstractmethod
    def summary(self, held_out: HeldOut) -> dict[str, float]:
        """The few figures that the history keeps of each member."""

    @abstractmethod
    def beats_guessing(self, held_out: HeldOut) -> bool: ...
