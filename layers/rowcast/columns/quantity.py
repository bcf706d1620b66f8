"""What numbers and dates share: they lie on a line, and training keeps a rough picture of where."""

import math
from collections import Counter
from dataclasses import replace
from typing import ClassVar

import numpy as np

from rowcast.columns.base import Control, Field, Typed
from rowcast.errors import counted, quoted
from rowcast.features.numeric import Number, NumericFeature
from rowcast.limits import LEAST_HOLDERS
from rowcast.tables.cells import is_placeholder, key
from rowcast.tables.columns import Coded, Column, Floats
from rowcast.tables.values import Values

STEPS = 20
_DESCRIBED_ROWS = 20_000
_LONG_ROWS = 100_000
_MOST_REMARKS = 20


class QuantityField(Field):
    is_quantity: ClassVar[bool] = True
    classic_unit: ClassVar[float] = 1

    # 21 of them. One is exact only if five rows hold that very value, and the ends pass over the four most extreme.
    quantiles: list[float] = []
    remarks: list[str] = []  # Words that several training rows had in place of a value. They count as blank.

    @property
    def variety(self) -> int:
        return len(set(self.quantiles))

    @property
    def may_be_key(self) -> bool:
        return False

    def shown(self, value: float) -> str:
        """As text that `read` takes for the same value."""
        raise NotImplementedError

    def as_in_sheet(self, value: float) -> str:
        """Likewise, but spelled as the training column was."""
        return self.shown(value)

    def rounded(self, value: float, precision: float, side: int = 0) -> float:
        """To a round figure about `precision` apart from the next: down, to the nearest or up, for -1, 0 and 1."""
        digits = -math.floor(math.log10(precision))
        result = round(value, digits) if abs(value) < 1e300 else math.copysign(1e300, value)
        return round(result + side * 10.0**-digits, digits) if (value - result) * side > 0 else result

    def typed(self, column: Column) -> Typed:
        """Reads twice where what the first reading taught bears on some cell. Of a long column, that is a part."""
        if len(column) > _LONG_ROWS:
            some = np.random.default_rng(0).choice(len(column), _DESCRIBED_ROWS, replace=False)
            self.describe(_ordered(self.read(column.take(np.sort(some))).array))
        typed = super().typed(column)
        if is_new := not self.quantiles:
            self.describe(_ordered(typed.values.array))
        warning = None
        if typed.values.unreadable is not None:
            cells = column.take(np.flatnonzero(typed.values.unreadable)).coded()
            uses = Counter[str]()
            for cell, count in zip(cells.values, cells.counts().tolist(), strict=True):
                uses[key(cell)] += count
            self.remarks = [word for word, count in uses.most_common(_MOST_REMARKS) if count >= LEAST_HOLDERS]
            warning = f"Column {quoted(self.name)} has {counted(len(cells), 'cell')} that could not be read as a "
            warning += self.kind + (f", such as {quoted(self.remarks[0])}." if self.remarks else ".")
        if warning or (is_new and self.reads_by_size(column)):
            typed = super().typed(column)
        warning = warning if self.remarks or typed.values.unreadable is not None else None
        return replace(typed, values=_narrowed(typed.values), warning=warning)

    def reads_by_size(self, column: Column) -> bool:
        """Whether the training values' size bears on how some of these cells are read."""
        return False

    def describe(self, ordered: Floats) -> None:
        if not len(ordered):
            return
        depth = min(LEAST_HOLDERS - 1, (len(ordered) - 1) // 2)
        places = np.linspace(0, len(ordered) - 1, STEPS + 1).round().astype(int).clip(depth, len(ordered) - 1 - depth)
        exact = ordered[places].astype(np.float64)
        holders = ordered.searchsorted(exact, "right") - ordered.searchsorted(exact, "left")
        quantiles, different = exact.tolist(), np.unique(exact.clip(-1e300, 1e300))
        gaps = np.diff(different) if len(different) > 1 else np.array([abs(different[0]) or 1])
        precisions = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
        precisions = precisions[different.searchsorted(exact).clip(max=len(gaps))].tolist()
        for step in np.flatnonzero(holders < LEAST_HOLDERS).tolist():
            quantiles[step] = self.rounded(quantiles[step], precisions[step], (step == STEPS) - (step == 0))
        self.quantiles = sorted(quantiles)
        self.typical = self.shown(self.quantiles[STEPS // 2])

    def spread(self, values: list[float], coded: Coded) -> Values:
        """From a value for each different cell to a value for each row."""
        unreadable = [
            value != value and not is_placeholder(cell) and key(cell) not in self.remarks
            for value, cell in zip(values, coded.values, strict=True)
        ]
        numbers = np.array(values, dtype=float)[coded.codes]
        return Values(numbers, np.array(unreadable)[coded.codes] if any(unreadable) else None)

    def classic_feature(self, position: int, values: Values) -> NumericFeature:
        """A gap in a new row gets the typical value."""
        low, middle, high = (self.quantiles or [0.0] * (STEPS + 1))[:: STEPS // 2]
        centre, scale = (low, self.classic_unit) if self.classic_unit != 1 else (0.0, 1.0)
        if len(np.unique(values.array[:100])) <= 2 and len(either := np.unique(values.array)) == 2:
            centre, scale = float(either[0]), float(either[1] - either[0])
        elif (np.abs(values.array - low) < 1e-4 * abs(low)).mean() > 0.9:  # float32 could not tell these apart.
            centre, scale = low, scale if 1e-6 < high - low < 1e12 else (high - low) or 1
        elif high > low and not 1e-6 < (size := abs(middle) or high - low) < 1e12:
            scale = min(size, 1e280)  # Nor could it hold these, or scikit-learn's trees tell them apart.
        limit, fill = min(1e15 * scale, 1e300), float(np.clip((middle - centre) / scale, -1e15, 1e15))
        limits = {"low": centre - limit, "high": centre + limit}
        return Number(inputs=[position], centre=centre, scale=scale, fill=fill, compress=False).model_copy(
            update=limits
        )

    def ordinary(self, places: Floats) -> Values:
        return Values(np.array(self.quantiles or [np.nan] * (STEPS + 1))[(places * STEPS).round().astype(int)])

    def control(self) -> Control:
        if not self.quantiles:
            return {}
        low, usual_low, *_, usual_high, high = map(self.shown, self.quantiles)
        below, middle, above = (self.as_in_sheet(self.quantiles[step]) for step in (1, STEPS // 2, -2))
        return {
            "usual": (usual_low, usual_high),
            "range": (low, high),
            "written_typical": middle,
            "written_usual": (below, above),
        }


def _ordered(data: np.ndarray) -> Floats:
    return np.sort(data[np.isfinite(data)])


def _narrowed(values: Values) -> Values:
    """In a long column, small whole numbers fit half the memory."""
    if values.rows <= _LONG_ROWS:
        return values
    with np.errstate(over="ignore"):
        narrow = values.array.astype(np.float32)
    return values._replace(data=narrow) if ((narrow == values.array) | values.missing()).all() else values
