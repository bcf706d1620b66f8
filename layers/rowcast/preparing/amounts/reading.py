"""Reading an amount as the target.

The checks for keys, copies and series compare classes, so they are given the amounts in a few bands.
"""

from dataclasses import dataclass, replace

import numpy as np

from rowcast.columns.category import CategoryField
from rowcast.columns.number import NumberField
from rowcast.errors import InputError, LimitError, quoted
from rowcast.messages import Message, Setting
from rowcast.model.amounts.scale import LARGEST, Scale
from rowcast.preparing.amounts.cautions import cautions
from rowcast.preparing.amounts.codes import are_amounts
from rowcast.preparing.amounts.spelling import as_amounts
from rowcast.preparing.examples import Prepared
from rowcast.preparing.target import LEAST_ROWS, check_named_once
from rowcast.settings import Settings, Terms
from rowcast.tables.columns import Floats, Integers
from rowcast.tables.table import Table
from rowcast.tables.values import BLANK
from rowcast.tasks.regression import Regression

_READABLE = 0.9
_BANDS = 4


@dataclass(frozen=True)
class Amounts:
    """A target column, with every row of the table as it was read."""

    task: Regression
    values: Floats  # NaN where a row has none.
    warnings: list[str]

    def in_bands(self) -> tuple[CategoryField, Integers]:
        """As `read_target` gives classes."""
        field, known = self.task.field, np.isfinite(self.values)
        bands = np.where(known, self.task.strata(self.task.scale.standardised(self.values)), BLANK)
        counts = np.bincount(bands[known]).tolist()
        names = ["the lower amounts", *["the middle amounts"] * (len(counts) - 2), "the higher amounts"]
        return CategoryField(name=field.name, categories=names, counts=counts), bands

    def in_place_of_bands(self, prepared: Prepared) -> Prepared:
        task = replace(self.task, clock=prepared.time.name if prepared.time else None)
        examples = replace(prepared.examples, task=task, y=task.scale.standardised(self.values[prepared.source_rows]))
        return replace(prepared, examples=examples, warnings=[*prepared.warnings, *self.warnings])


def read_amounts(table: Table, position: int, kind: str | None, settings: Settings) -> Amounts | None:
    """None if the column holds classes. `kind` is the user's word for it."""
    name = table.names[position]
    if kind not in (None, "number") or not (column := as_amounts(table, position, is_said=bool(kind))):
        return None
    check_named_once(table, name)
    field, values = column.field, column.values.array.astype(np.float64)
    assert isinstance(field, NumberField)
    known = values[np.isfinite(values)]
    is_readable = len(known) >= _READABLE * np.sum(~column.values.blank())
    if not kind and not (is_readable and are_amounts(field, values, table, position)):
        return None
    if len(known) < LEAST_ROWS or known.min() == known.max():
        raise InputError(
            f"To predict an amount, {quoted(name)} needs a number in {LEAST_ROWS} rows, and not always the same one. "
            "Add rows, or choose another column with ",
            Setting("target"),
            ".",
        )
    if not 1 / LARGEST < np.abs(known).max() < LARGEST:
        raise LimitError(f"The largest amount in {quoted(name)} must lie between 1e-100 and 1e100. Use another unit.")
    _refuse_class_settings(name, settings)
    scale = Scale.of(known)
    task = Regression(field, scale, scale.standardised(_edges(known)))
    warnings = [column.warning, *cautions(field, known, scale, blank_rows=int(column.values.blank().sum()))]
    return Amounts(task, np.where(np.isfinite(values), values, np.nan), list(filter(None, warnings)))


def _edges(known: Floats) -> Floats:
    """No band is empty, and there are at least two."""
    edges = np.unique(np.quantile(known, np.arange(1, _BANDS) / _BANDS, method="lower"))
    edges = edges[edges < known.max()]
    return edges if len(edges) else np.array([known[known < known.max()].max()])


def _refuse_class_settings(name: str, settings: Settings) -> None:
    unfit: dict[str, object] = {term: getattr(settings, term) for term in (*Terms.model_fields, "positive", "model")}
    unfit["method"] = None if settings.method == "auto" else settings.method
    for setting, value in unfit.items():
        if value is not None:
            raise InputError(
                f"{quoted(name)} is an amount, and ",
                Setting(setting, value),
                " is only for classes. ",
                as_classes(name),
            )


def as_classes(name: str) -> Message:
    return Message("If its numbers are codes, train with ", Setting("types", {name: "category"}), ".")
