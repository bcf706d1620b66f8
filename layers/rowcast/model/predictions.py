"""A model's answers for some rows, and their forms as JSON and as added columns."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NotRequired

import numpy as np
from typing_extensions import TypedDict

from rowcast.model.decisions.rule import Rule
from rowcast.tables.cells import Cell
from rowcast.tables.columns import Coded, Column, Floats, Integers, Mask, Numeric
from rowcast.tables.output.appending.parts import Part
from rowcast.tables.table import Table, name_key

REASONS = 3
_DECIMALS, _LIKELIEST = 6, 3


class Reason(TypedDict):
    column: str
    value: str
    effect: (
        float  # How much the value raises the probability of the flagged outcome, or else of the answer; or the amount.
    )
    words: NotRequired[list[str]]  # For a text, those that mattered, the strongest first. `value` lists them.


class Unusual(TypedDict):
    column: str
    value: str
    note: str


class Change(TypedDict):
    column: str
    value: str
    to: str


class WhatIf(TypedDict):
    changes: list[Change]  # Empty if none was found.
    probability: float | None  # Of the outcome, after them.


class Prediction(TypedDict):
    label: str
    confidence: float
    probabilities: dict[str, float]
    flag: NotRequired[bool]
    review: NotRequired[bool]
    likeliest: NotRequired[list[str]]  # Up to three classes, for a row that is to be reviewed.
    what_if: NotRequired[WhatIf]
    rank: NotRequired[int]
    row: NotRequired[int]  # Its place among all the rows, from 1.
    expected_profit: NotRequired[float]
    below_break_even: NotRequired[bool]
    unusual: NotRequired[list[Unusual]]
    reasons: NotRequired[list[Reason]]
    readings: NotRequired[dict[str, str | None]]


class Estimate(TypedDict):
    value: float
    low: float  # From here to `high` lie nine cases in ten.
    high: float
    unusual: NotRequired[list[Unusual]]
    reasons: NotRequired[list[Reason]]
    readings: NotRequired[dict[str, str | None]]


class Answers(ABC):
    """What answers have in common, be they classes or amounts."""

    unusual: dict[int, list[Unusual]]

    @abstractmethod
    def records(self) -> Sequence[Mapping[str, Any]]: ...

    @abstractmethod
    def added_columns(self) -> dict[str, Column]: ...

    def beside(self, table: Table) -> Table:
        """The rows as they came, with the answers in new columns."""
        return Part(table, self.columns_for(table)).joined()

    def columns_for(self, table: Table) -> Table:
        """The answers as columns, with names that the table does not already use."""
        return with_free_names(self.added_columns(), table)

    def _notes(self, rows: int) -> Column:
        notes: list[Any] = [""] * rows
        for row, unusual in self.unusual.items():
            notes[row] = "; ".join(f"{one['column']} {one['note']}" for one in unusual)
        return Coded.of(notes)


@dataclass(frozen=True)
class Predictions(Answers):
    classes: list[str]
    probabilities: Floats  # (rows, classes)
    unusual: dict[int, list[Unusual]]  # By row, for the rows that have any.
    rule: Rule
    reasons: list[list[Reason]] | None = None
    readings: list[dict[str, str | None]] | None = None
    what_if: dict[int, WhatIf] | None = None  # By row, for the flagged ones.
    positions: Integers | None = None  # For a list of the likeliest: where each stood among all the rows.

    @property
    def outcome(self) -> int | None:
        """Which class is flagged."""
        return None if self.rule.positive is None else self.classes.index(self.rule.positive)

    @cached_property
    def risks(self) -> Floats | None:
        """Each row's probability of the outcome that is flagged."""
        return None if self.outcome is None else self.probabilities[:, self.outcome]

    @cached_property
    def flags(self) -> Mask | None:
        return None if self.risks is None else self.rule.flags(self.risks)

    @cached_property
    def review(self) -> Mask | None:
        """The rows that a person should decide: unsure ones, and those with a value unlike any in training."""
        if self.rule.review_below is None:
            return None
        unsure = np.asarray(self.probabilities.max(axis=1) < self.rule.review_below)
        unsure[list(self.unusual)] = True
        return unsure

    @cached_property
    def profits(self) -> Floats | None:
        """What acting on each row is expected to bring."""
        if self.risks is None or not self.rule.has_costs:
            return None
        return self.rule.profit(np.ones(len(self.risks)), self.risks)

    @property
    def chosen(self) -> Integers:
        return np.asarray(self.probabilities.argmax(axis=1))

    @property
    def labels(self) -> list[str]:
        return [self.classes[index] for index in self.chosen.tolist()]

    def records(self) -> list[Prediction]:
        records: list[Prediction] = [
            {"label": label, "confidence": max(row), "probabilities": dict(zip(self.classes, row, strict=True))}
            for label, row in zip(self.labels, self.probabilities.tolist(), strict=True)
        ]
        for row, unusual in self.unusual.items():
            records[row]["unusual"] = unusual
        for name, values in self._by_row().items():
            for record, value in zip(records, values.tolist(), strict=True):
                record[name] = value  # type: ignore[literal-required]
        for row, likeliest in self._likeliest().items():
            records[row]["likeliest"] = [self.classes[index] for index in likeliest]
        for row, what_if in (self.what_if or {}).items():
            records[row]["what_if"] = what_if
        for record, reasons in zip(records, self.reasons or (), strict=False):
            record["reasons"] = reasons
        for record, readings in zip(records, self.readings or (), strict=False):
            record["readings"] = readings
        return records

    def added_columns(self) -> dict[str, Column]:
        rounded, rows = self.probabilities.round(_DECIMALS), range(len(self.probabilities))
        added: dict[str, Column] = {
            "prediction": Coded(list(self.classes), self.chosen),
            "confidence": Numeric(rounded.max(axis=1)),
        }
        added |= {f"probability_{label}": Numeric(rounded[:, index]) for index, label in enumerate(self.classes)}
        for name, values in self._by_row().items():
            words: list[Cell] = ["no", "yes"] if name == "flag" else ["false", "true"]
            added[name] = Coded(words, values.astype(np.int8)) if values.dtype == bool else Numeric(values * 1.0)
        if self.review is not None:
            likeliest = self._likeliest()
            added["likeliest"] = Coded.of(
                "; ".join(f"{self.classes[i]} ({rounded[row, i]:.0%})" for i in likeliest.get(row, ())) for row in rows
            )
        if self.reasons is not None:
            added["reasons"] = Coded.of("; ".join(map(_reason_text, _telling(own))) for own in self.reasons)
            added |= self._adverse_reasons(self.reasons)
        if self.what_if is not None:
            added["what_if"] = Coded.of(_what_if_text(self.what_if[row]) if row in self.what_if else "" for row in rows)
        return added | {"unusual": self._notes(len(rows))}

    def _by_row(self) -> dict[str, np.ndarray]:
        """What the rule adds to every row."""
        added: dict[str, np.ndarray | None] = {"flag": self.flags, "review": self.review}
        if self.positions is not None:
            added |= {"rank": np.arange(len(self.positions)) + 1, "row": self.positions + 1}
            if self.profits is not None:
                added |= {"expected_profit": self.profits.round(_DECIMALS), "below_break_even": self.profits < 0}
        return {name: values for name, values in added.items() if values is not None}

    def _likeliest(self) -> dict[int, list[int]]:
        if self.review is None:
            return {}
        order = np.argsort(-self.probabilities[self.review], axis=1, kind="stable")[:, :_LIKELIEST]
        return dict(zip(np.flatnonzero(self.review).tolist(), order.tolist(), strict=True))

    def _adverse_reasons(self, reasons: list[list[Reason]]) -> dict[str, Column]:
        """A flagged row's reasons, each in a column of its own, as a letter of refusal needs them."""
        if self.flags is None:
            return {}
        adverse = [_telling(own) if flag else [] for own, flag in zip(reasons, self.flags.tolist(), strict=True)]
        return {
            f"reason_{place + 1}": Coded.of(_reason_text(own[place]) if place < len(own) else "" for own in adverse)
            for place in range(REASONS)
        }


def with_free_names(added: dict[str, Column], table: Table) -> Table:
    """The columns, with a prefix if the table already uses one of their names."""
    taken, prefix = set(map(name_key, table.names)), ""
    while any(name_key(prefix + name) in taken for name in added):
        prefix += "rowcast_"
    return Table([prefix + name for name in added], list(added.values()), table.rows)


def _what_if_text(what_if: WhatIf) -> str:
    if what_if["probability"] is None:
        return "none: no small change lifts the flag"
    changes = " and ".join(f"{one['column']} from {one['value']} to {one['to']}" for one in what_if["changes"])
    rounded_down = int(1000 * what_if["probability"]) / 1000  # So that it never reads as the cut-off itself.
    return f"{changes} (chance then {rounded_down:.1%})"


def _telling(reasons: list[Reason]) -> list[Reason]:
    """The first, and those others that do not round to 0%."""
    return reasons[:1] + [reason for reason in reasons[1:] if round(reason["effect"], 2)]


def _reason_text(reason: Reason) -> str:
    return f"{reason['column']}: {reason['value'] or 'blank'} ({reason['effect']:+z.0%})"
