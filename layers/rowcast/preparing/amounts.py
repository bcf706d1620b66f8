"""Telling an amount from classes, and reading one as the target.

The checks for keys, copies and series compare classes, so they are given the amounts in a few bands.
"""

from dataclasses import dataclass, replace

import numpy as np

from rowcast.columns.category import CategoryField
from rowcast.columns.inference import kind_of, type_table
from rowcast.columns.number import NumberField, is_named_as_code
from rowcast.errors import InputError, LimitError, quoted
from rowcast.limits import LEAST_HOLDERS
from rowcast.messages import Message, Setting
from rowcast.model.amounts.scale import LARGEST, Scale
from rowcast.preparing.examples import Prepared
from rowcast.preparing.target import LEAST_ROWS, check_named_once
from rowcast.settings import Settings, Terms
from rowcast.tables.columns import Floats, Integers
from rowcast.tables.parsing import numbers, units
from rowcast.tables.table import Table
from rowcast.tables.values import BLANK
from rowcast.tasks.regression import Regression

MOST_CLASSES = 30  # Of plain whole numbers.
_READABLE = 0.9
_BANDS = 4
_FAR_OUT = 5  # Standard deviations.
_AT_THE_CAP = 0.02  # A share of the rows.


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
    if kind != "number" and (kind or kind_of(name, table.columns[position]) != "number"):
        return None
    check_named_once(table, name)
    [column] = type_table(table.only([position]), {name: "number"})
    field, values = column.field, column.values.array.astype(np.float64)
    assert isinstance(field, NumberField)
    known = values[np.isfinite(values)]
    if not kind and not (len(known) >= _READABLE * np.sum(~column.values.blank()) and _are_amounts(field, known)):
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
    warnings = list(
        filter(None, [column.warning, _cap_warning(field, known), _outlier_warning(name, scale.standardised(known))])
    )
    return Amounts(task, np.where(np.isfinite(values), values, np.nan), warnings)


def _are_amounts(field: NumberField, known: Floats) -> bool:
    different = np.unique(known)
    if len(different) <= 2 or is_named_as_code(field.name):
        return False
    has_unit = field.unit == "%" or numbers.is_money(field.symbol) or bool(units.meanings(field.symbol))
    hardly_repeat = len(different) > LEAST_ROWS and len(known) < 1.5 * len(different)
    if has_unit or hardly_repeat or np.any(different % 1):
        return True
    return len(different) > MOST_CLASSES and not (field.thousands == "" and _look_like_codes(different, len(known)))


def _look_like_codes(different: Floats, rows: int) -> bool:
    """Of one length, each used often, and scattered: counts and measures fill the steps between their ends."""
    if (
        not (different[0] >= 1000 and different[-1] < 1e15)
        or len({len(f"{one:.0f}") for one in different[[0, -1]]}) > 1
    ):
        return False
    gaps = np.diff(different).astype(np.int64)
    return rows >= 10 * len(different) and bool(gaps.mean() > 5 * np.gcd.reduce(gaps))


def _edges(known: Floats) -> Floats:
    """No band is empty, and there are at least two."""
    edges = np.unique(np.quantile(known, np.arange(1, _BANDS) / _BANDS, method="lower"))
    edges = edges[edges < known.max()]
    return edges if len(edges) else np.array([known[known < known.max()].max()])


def _cap_warning(field: NumberField, known: Floats) -> str | None:
    different, counts = np.unique(known, return_counts=True)
    least = max(LEAST_HOLDERS, _AT_THE_CAP * len(known), 3 * counts[-6:-1].max())
    if len(different) <= MOST_CLASSES or counts[-1] < least:
        return None
    return (
        f"{quoted(field.name)} seems to be capped: {counts[-1] / len(known):.0%} of the rows have exactly its largest "
        f"value, {field.as_in_sheet(float(different[-1]))}. If their true amounts are higher, so are those of new "
        "rows like them."
    )


def _outlier_warning(name: str, standardised: Floats) -> str | None:
    if np.abs(standardised).max() < max(_FAR_OUT, (0.8 * len(standardised)) ** 0.5):
        return None
    return (
        f"One amount in {quoted(name)} is so far from the rest that it outweighs them all, in the answers and in the "
        "scores. If it is a slip, or stands for unknown, mend that row and train again."
    )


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
