"""What is remembered of a run: statistics only, never a cell or a column's name."""

import hashlib
import json
import math
import time
from collections.abc import Iterable, Sequence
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


class Traits(BaseModel):
    """A table, as far as choosing and costing its models needs."""

    profile: dict[str, int]  # The 19 counts.
    rows: int
    classes: int  # 1 for an amount.
    text: TextSize | None = None
    width: int  # About how many numbers a row becomes.
    gaps: float  # The share of blank cells.
    cardinality: int  # The most categories in one column.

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
        """A point such that tables near each other are served by the same models. Size counts most."""
        columns = max(1, sum(self.counts[:4]))
        sizes = [math.log(self.rows), 1.3 * math.log(self.classes), 0.8 * math.log(max(1, self.width))]
        return [*sizes, 3 * self.gaps, 0.2 * math.log1p(self.cardinality), *(count / columns for count in self.counts)]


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
    r2: float = Field(0, exclude=True)  # In place of those, for an amount. Such runs are not remembered.
    weight: float = 0  # In the run's blend.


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
    seconds: float = 0
    expected_seconds: float = 0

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
