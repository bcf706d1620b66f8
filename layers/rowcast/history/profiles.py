"""What is remembered of a run: statistics only, never a cell or a column's name."""

import hashlib
import json
import math
import time
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal

from pydantic import BaseModel, Field

from rowcast.columns import base as columns
from rowcast.history.text_costs import TextSize
from rowcast.tables.scanner import PROFILE_KEYS
from rowcast.tables.table import name_key

# auto, classic and deep are users' runs (a survey adds classic ones too). A survey tries every candidate on a table;
# exploring tries more of them on a user's table.
RunKind = Literal["auto", "classic", "deep", "survey", "explore"]
EVERY_RUN = "all"
TRIAL_ROWS = 3000  # The most that the trials see.
_TRIALS_WEIGHT, _UNTRIED = 1.5, 2.5


class Trials(BaseModel):
    """What four cheap models lose on a sample of a table, as shares of what guessing does."""

    straight: float
    curved: float
    trees: float
    kernel: float

    @property
    def least(self) -> float:
        return min(self.straight, self.curved, self.trees, self.kernel)

    @cached_property
    def position(self) -> list[float]:
        """How much there is to learn, and by how much each model leads or trails, beside what is usual for that."""
        logs = [math.log(share + 0.02) for share in (self.straight, self.curved, self.trees, self.kernel)]
        learned, mean = max(0, -min(logs)), sum(logs) / len(logs)
        return [math.log(0.05 + learned), *(math.asinh((one - mean) / (0.02 + 0.05 * learned)) for one in logs)]


class Traits(BaseModel):
    """A table, as far as choosing and costing its models needs."""

    profile: dict[str, int]  # The 19 counts.
    rows: int
    classes: int  # 1 for an amount.
    text: TextSize | None = None
    width: int  # About how many numbers a row becomes.
    gaps: float  # The share of blank cells.
    cardinality: int  # The most categories in one column.
    trials: Trials | None = None

    @classmethod
    def of(cls, profile: dict[str, int], rows: int, classes: int, inputs: Sequence[columns.Field]) -> "Traits":
        return cls(
            profile=profile,
            rows=rows,
            classes=classes,
            width=sum(field.width for field in inputs),
            gaps=round(sum(1 - field.filled for field in inputs) / max(1, len(inputs)), 4),
            cardinality=max((field.cardinality for field in inputs), default=0),
        )

    @property
    def is_amount(self) -> bool:
        return self.classes == 1

    @property
    def counts(self) -> tuple[int, ...]:
        return tuple(self.profile[name] for name in PROFILE_KEYS)

    @property
    def position(self) -> list[float]:
        """A point such that tables near each other are served by the same models. Size counts most.

        It is of the inputs as read. The `profile` also counts how they were written, and columns that are no input.
        """
        sizes = [math.log(self.rows), 1.3 * math.log(self.classes), 0.8 * math.log(max(1, self.width))]
        return [*sizes, 3 * self.gaps, 0.2 * math.log1p(self.cardinality)]

    def distance(self, other: "Traits") -> float:
        """By shape and, where this table has had its trials, by those. Another without them is not near."""
        by_trials = 0.0
        if self.trials:
            by_trials = math.dist(self.trials.position, other.trials.position) if other.trials else _UNTRIED
        return math.hypot(math.dist(self.position, other.position), _TRIALS_WEIGHT * by_trials)


class Execution(BaseModel):
    """One execution profile: a configuration, what it cost on all folds, and how well it did."""

    candidate: str
    model: str  # The family.
    hyperparameters: dict[str, Any]
    seconds: float
    cpu_seconds: float
    peak_memory_mb: float  # Of the run that it was part of.
    accuracy: float = 0
    precision: float = 0
    recall: float = 0
    f1: float = 0
    log_loss: float = 0
    r2: float | None = None  # In place of those, for an amount.
    weight: float = 0  # In the run's blend.

    @property
    def error(self) -> float:
        return self.log_loss if self.r2 is None else 1 - self.r2


class Run(BaseModel):
    """The executions on one table. `portfolio` is what the run recommends for tables like it, best first."""

    id: str
    kind: RunKind
    table: str
    created: float = Field(default_factory=time.time)
    data_hash: str
    columns_hash: str
    traits: Traits
    executions: list[Execution]
    portfolio: list[str] = []
    constructed_features: int = 0  # How many the search kept.
    fitted_folds: int = 0  # Where a survey did not fit them all.
    seconds: float = 0
    expected_seconds: float = 0

    @property
    def fits(self) -> tuple[float, int]:
        """Of a survey: the rows in one fit, and how many fits each candidate had."""
        folds = 10 if self.kind == "classic" else 5
        return self.traits.rows * (1 - 1 / folds), self.fitted_folds or folds

    @property
    def topics(self) -> list[str]:
        """The lists in which a store keeps this run."""
        return [EVERY_RUN, kind_topic(self.kind), columns_topic(self.columns_hash)]


def kind_topic(kind: RunKind) -> str:
    return f"kind:{kind}"


def columns_topic(columns_hash: str) -> str:
    return f"columns:{columns_hash}"


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def columns_hash(target: str, inputs: Iterable[str]) -> str:
    return digest(name_key(target), sorted(map(name_key, inputs)))
