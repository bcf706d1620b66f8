"""What a learner is given, and what it must provide."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from rowcast import limits
from rowcast.features.base import Matrix
from rowcast.history.families import Family
from rowcast.learners.graph import Graph
from rowcast.tables.columns import Floats, Integers, Targets
from rowcast.tasks.base import Loss

T = TypeVar("T")
CROWD = limits.LEAST_HOLDERS  # What a model says of the rows' values, it says of at least so many rows together.


@dataclass(frozen=True, kw_only=True)
class _Sharing:
    _shared: dict[Hashable, Any] = field(default_factory=dict)
    _lock: "threading.RLock" = field(default_factory=threading.RLock)

    def shared(self, name: Hashable, make: Callable[[], T]) -> T:
        """Something that several learners need, made once."""
        with self._lock:
            if name not in self._shared:
                self._shared[name] = make()
            value: T = self._shared[name]
            return value


@dataclass(frozen=True)
class Columns(_Sharing):
    """Which columns of the matrix suit which learners."""

    owners: Integers  # The field behind each column.
    for_trees: Integers
    for_smooth: Integers
    measures: Integers  # Those with more than two values, which can be curved or subtracted.
    sample: Matrix  # Some rows, for placing knots. It holds no labels, so all folds share it.
    scores: Integers = field(default_factory=lambda: np.arange(0))  # Those that already are moves of the outputs.
    trends: Integers = field(default_factory=lambda: np.arange(0))  # Time, along which an amount may go on moving.

    @cached_property
    def smooth_measures(self) -> Integers:
        return self.measures[np.isin(self.measures, self.for_smooth)]


@dataclass(frozen=True)
class Fold(_Sharing):
    """Rows to train on, in random order, and rows to answer. The latter's labels are withheld."""

    x: Matrix
    y: Targets
    valid: Matrix
    loss: Loss
    columns: Columns
    seed: int
    weights: Matrix = field(default_factory=lambda: np.ones(0, np.float32))  # A row of weight 2 counts as two rows.
    groups: Integers = field(default_factory=lambda: np.arange(0))  # Rows with one number belong together.

    def __post_init__(self) -> None:
        """By default each row weighs 1 and is a group of its own."""
        weights = self.weights if len(self.weights) else np.ones(len(self.y))
        object.__setattr__(self, "weights", weights.astype(np.float32))
        object.__setattr__(self, "groups", self.groups if len(self.groups) else np.arange(len(self.y)))

    @cached_property
    def is_weighted(self) -> bool:
        return bool((self.weights != 1).any())

    def sample_weight(self, rows: int | None = None) -> Matrix | None:
        """The first rows' weights as libraries take them: None if all are 1, which spares them the arithmetic."""
        return self.weights[:rows] if self.is_weighted else None

    def mean(self, values: Matrix) -> Matrix:
        """Each column's weighted mean, where `values` has a row for each of the first rows."""
        weights = self.sample_weight(len(values))
        return np.asarray(values.mean(axis=0) if weights is None else weights @ values / weights.sum())

    def rooted(self, values: Matrix) -> Matrix:
        """The first rows' values times the roots of their weights, so that sums of their products are weighted."""
        weights = self.sample_weight(len(values))
        return values if weights is None else values * np.sqrt(weights)[:, None]

    @property
    def classes(self) -> int:
        return self.loss.width

    @property
    def outputs(self) -> int:
        return self.loss.outputs

    @property
    def is_amount(self) -> bool:
        return self.loss.width == 1

    @property
    def least_leaf(self) -> int:
        """The rows that a tree's leaf must have. One with a single row would hold that row's very amount."""
        return CROWD if self.is_amount else 1

    def targets(self, rows: int | None = None) -> Matrix:
        """Of the first rows: (rows, outputs)."""
        return self.loss.targets(self.y[:rows])

    @property
    def prior(self) -> Matrix:
        return self.loss.prior(self.y, self.weights).astype(np.float32)


class Stage(NamedTuple):
    scores: Floats  # For the fold's `valid` rows: log-odds (rows, 1), or (rows, classes) up to a constant.
    state: Any  # What `export` needs to give these scores.


class Learner(ABC):
    family: ClassVar[Family]
    patience: ClassVar[int] = 1  # Stages without gain before training stops.

    @property
    def holds_rows(self) -> bool:
        return self.family.holds_rows

    @abstractmethod
    def stages(self, fold: Fold) -> Iterator[Stage]: ...

    def while_improving(self, fold: Fold, y: Targets, weights: Floats) -> tuple[float, Floats]:
        """The loss and scores of the `valid` rows, whose targets are given, until a stage fails to gain."""
        best = math.inf
        scores: Floats = np.zeros((len(y), fold.outputs))
        for stage in self.stages(fold):
            if not (total := fold.loss.total(stage.scores, y, weights)) < best:
                break
            best, scores = total, stage.scores
        return best, scores

    @abstractmethod
    def export(self, graph: Graph, states: Sequence[Any]) -> str:
        """Add the mean of the folds' scores to the graph, shaped as in `Stage`, and return its name."""


@dataclass(frozen=True)
class Wrapper(Learner):
    """A learner around another, which stops as that one does and reveals what it does."""

    inner: Learner

    @property
    def patience(self) -> int:  # type: ignore[override]
        return self.inner.patience

    @property
    def holds_rows(self) -> bool:
        return self.inner.holds_rows
