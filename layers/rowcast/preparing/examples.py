"""What a model is trained on."""

import dataclasses
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rowcast.columns.base import Field, Typed
from rowcast.columns.category import CategoryField
from rowcast.columns.number import NumberField
from rowcast.columns.text import mean_length
from rowcast.features.text import TextPlan
from rowcast.history.planning import Identity
from rowcast.history.profiles import Traits, columns_hash
from rowcast.history.text_costs import TextSize
from rowcast.model.report import ExcludedColumn, JoinUse, LeftOutRows
from rowcast.preparing.doubts import Doubt
from rowcast.preparing.weights import Weighting
from rowcast.related.recipe import Recipe
from rowcast.tables import hashing
from rowcast.tables.cells import key
from rowcast.tables.columns import Floats, Integers, Mask, Targets
from rowcast.tables.table import Table
from rowcast.tables.values import Values
from rowcast.tasks.base import HeldOut
from rowcast.tasks.classification import Classification
from rowcast.tasks.regression import Regression


@dataclass(frozen=True)
class Examples:
    """The inputs are in the natural order of their names, so the order of a table's columns changes nothing."""

    fields: list[Field]
    values: list[Values]
    task: Classification | Regression
    y: Targets
    groups: Integers  # Rows with the same number stay in one fold.
    weights: Floats = dataclasses.field(default_factory=lambda: np.empty(0))  # Positive; 1 for each row unless given.
    source_rows: Integers = dataclasses.field(default_factory=lambda: np.arange(0))  # In the table as it was read.
    text_plan: TextPlan = dataclasses.field(default_factory=TextPlan)

    def __post_init__(self) -> None:
        if not len(self.weights):
            object.__setattr__(self, "weights", np.ones(self.rows))
        if not len(self.source_rows):
            object.__setattr__(self, "source_rows", np.arange(self.rows))

    @property
    def rows(self) -> int:
        return len(self.y)

    @property
    def target(self) -> CategoryField | NumberField:
        return self.task.target

    @property
    def strata(self) -> Integers:
        return self.task.strata(self.y)

    @property
    def stratum_count(self) -> int:
        return len(self.task.edges) + 1 if isinstance(self.task, Regression) else self.classes

    @property
    def is_amount(self) -> bool:
        return isinstance(self.task, Regression)

    @property
    def labels(self) -> list[str]:
        """Of the classes. An amount has none."""
        return self.target.categories if isinstance(self.target, CategoryField) else []

    @property
    def classes(self) -> int:
        """1 for an amount."""
        return self.task.loss.width

    @property
    def text_size(self) -> TextSize | None:
        texts = [values for field, values in zip(self.fields, self.values, strict=True) if field.kind == "text"]
        characters, is_alone = sum(map(mean_length, texts)), len(texts) == len(self.fields)
        return TextSize(columns=len(texts), characters=characters, is_alone=is_alone) if texts else None

    def take(self, rows: Integers) -> "Examples":
        values = [values.take(rows) for values in self.values]
        by_row = {name: getattr(self, name)[rows] for name in ("y", "groups", "weights", "source_rows")}
        return replace(self, values=values, **by_row)

    def held_out(self, answers: Floats, rows: Integers | slice = slice(None)) -> HeldOut:
        return HeldOut(answers, self.y[rows], self.groups[rows], self.weights[rows], self.source_rows[rows])

    def has_gap(self) -> Mask:
        return np.asarray(np.any([values.missing() for values in self.values], axis=0))

    def only(self, inputs: Sequence[int]) -> "Examples":
        return replace(self, fields=[self.fields[i] for i in inputs], values=[self.values[i] for i in inputs])


@dataclass(frozen=True)
class Prepared:
    examples: Examples
    table: Table  # Its names and origin; the cells are let go.
    profile: dict[str, int]
    positive: str | None
    time: Typed | None  # The column that orders the rows in time.
    is_series: bool  # Then the groups are blocks of that time, and the score must come from forward validation.
    keys: list[str]  # Columns whose equal values mark rows that belong together.
    excluded: list[ExcludedColumn]
    left_out: list[LeftOutRows]
    warnings: list[str]
    findings: list[str]  # What else ties rows together, in sentences.
    fingerprint: list[str]  # Inputs that, taken together, act as one more key.
    doubts: list[Doubt]
    weighting: Weighting | None
    audited: list[Typed]  # With every row of the table as it was read.
    sampled_share: float = 1  # Of the table's rows, where the examples are a sample.

    @property
    def source_rows(self) -> Integers:
        return self.examples.source_rows

    recipe: Recipe | None = None
    joins: list[JoinUse] = dataclasses.field(default_factory=list)

    @cached_property
    def traits(self) -> Traits:
        traits = Traits.of(self.profile, self.examples.rows, self.examples.classes, self.examples.fields)
        return traits.model_copy(update={"text": self.examples.text_size})

    @cached_property
    def identity(self) -> Identity:
        """The data's hash is of the values as read, so it is the same however the file was saved."""
        examples = self.examples
        names = columns_hash(examples.target.name, [field.name for field in examples.fields])
        data = hashlib.sha256(names.encode() + repr(list(map(key, examples.labels))).encode())
        data.update(
            examples.y.astype(np.float64 if examples.is_amount else np.int32).tobytes()
            + examples.weights.astype(np.float32).tobytes()
        )
        data.update(hashing.of_rows(examples.values).tobytes())
        for field in examples.fields:
            data.update(repr(list(map(key, field.control().get("categories", ())))).encode())
        return Identity(names, data.hexdigest())
