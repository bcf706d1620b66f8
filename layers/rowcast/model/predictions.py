"""A model's answers for some rows, and their forms as JSON and as added columns."""

from dataclasses import dataclass
from typing import Any, NotRequired

import numpy as np
from typing_extensions import TypedDict

from rowcast.tables.columns import Coded, Column, Floats, Integers, Numeric
from rowcast.tables.output.appending.parts import Part
from rowcast.tables.table import Table, name_key

_DECIMALS = 6


class Reason(TypedDict):
    column: str
    value: str
    effect: float  # How much the value raises the answer's probability, beside the column's ordinary values.


class Unusual(TypedDict):
    column: str
    value: str
    note: str


class Prediction(TypedDict):
    label: str
    confidence: float
    probabilities: dict[str, float]
    flag: NotRequired[bool]
    unusual: NotRequired[list[Unusual]]
    reasons: NotRequired[list[Reason]]
    readings: NotRequired[dict[str, str | None]]


@dataclass(frozen=True)
class Predictions:
    classes: list[str]
    probabilities: Floats  # (rows, classes)
    unusual: dict[int, list[Unusual]]  # By row, for the rows that have any.
    flags: np.ndarray | None = None  # Whether the outcome that matters most reaches the cut-off.
    reasons: list[list[Reason]] | None = None
    readings: list[dict[str, str | None]] | None = None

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
        for record, flag in zip(records, () if self.flags is None else self.flags.tolist(), strict=False):
            record["flag"] = flag
        for record, reasons in zip(records, self.reasons or (), strict=False):
            record["reasons"] = reasons
        for record, readings in zip(records, self.readings or (), strict=False):
            record["readings"] = readings
        return records

    def beside(self, table: Table) -> Table:
        """The rows as they came, with the answers in new columns."""
        return Part(table, self.columns_for(table)).joined()

    def columns_for(self, table: Table) -> Table:
        """The answers as columns, with names that the table does not already use."""
        rounded = self.probabilities.round(_DECIMALS)
        added: dict[str, Column] = {
            "prediction": Coded(list(self.classes), self.chosen),
            "confidence": Numeric(rounded.max(axis=1)),
        }
        added |= {f"probability_{label}": Numeric(rounded[:, index]) for index, label in enumerate(self.classes)}
        if self.flags is not None:
            added["flag"] = Coded(["no", "yes"], self.flags.astype(np.int8))
        if self.reasons is not None:
            added["reasons"] = Coded.of("; ".join(map(_reason_text, reasons)) for reasons in self.reasons)
        notes: list[Any] = [""] * table.rows
        for row, unusual in self.unusual.items():
            notes[row] = "; ".join(f"{one['column']} {one['note']}" for one in unusual)
        added["unusual"] = Coded.of(notes)
        taken, prefix = set(map(name_key, table.names)), ""
        while any(name_key(prefix + name) in taken for name in added):
            prefix += "rowcast_"
        return Table([prefix + name for name in added], list(added.values()), table.rows)


def _reason_text(reason: Reason) -> str:
    return f"{reason['column']}: {reason['value'] or 'blank'} ({reason['effect']:+z.0%})"
