"""Several numbers in one cell, such as a place, a blood pressure or a box's size. Each is read as a number column."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from rowcast.columns.base import Control, Conventions, Field, Slot, Typed
from rowcast.columns.number import NumberField, is_named_as_code
from rowcast.columns.sample import Sample
from rowcast.errors import counted, quoted
from rowcast.features.base import Feature
from rowcast.features.numeric import NumericFeature, Part
from rowcast.tables.cells import Cell, is_placeholder
from rowcast.tables.columns import Coded, Column, Floats, Integers, Mask
from rowcast.tables.parsing import tuples
from rowcast.tables.parsing.numbers import Spelled, spelled_number
from rowcast.tables.values import Values

_MOST_NUMBERS = 64
_TRIED_CELLS = 20
_FEW, _FEW_BANDS = 15, 30  # Up to so many different cells are categories, such as 1920x1080; or such as 18-24.


class TupleField(Field):
    precedence: ClassVar[int] = 16
    is_quantity: ClassVar[bool] = True

    kind: str = "tuple"
    numbers: list[NumberField] = []
    separator: str = ", "
    bracketed: bool = False
    lead: int = 0  # The most varied number, which stands for the cell where only one can.

    @classmethod
    def detects(cls, sample: Sample) -> bool:
        if is_named_as_code(sample.name) or len(sample.cells) <= min(_FEW, max(4, 0.7 * sum(sample.counts))):
            return False
        separator, size = _shape(sample)
        rows = [_numbers_in(cell, separator) for cell in sample.cells] if size else []
        fitting = [row for row in rows if len(row) == size]
        if not fitting or sample.share([len(row) == size for row in rows]) < 0.9:
            return False
        return not any(one.padded for row in fitting for one in row) and _are_measured(fitting, separator, sample)

    @classmethod
    def fit(cls, column: Column, sample: Sample, conventions: Conventions) -> Typed:
        separator, size = _shape(sample)
        field = cls(name=sample.name, separator=separator, bracketed=any(map(tuples.is_bracketed, sample.cells[:1])))
        for part in field._split(column.coded(), size or 2):
            number = NumberField.fit(part, Sample.of(sample.name, part), conventions).field
            assert isinstance(number, NumberField)
            field.numbers.append(number)
        field.lead = int(np.argmax([number.variety for number in field.numbers]))
        field.typical = field._written(0.5)
        typed = field.typed(column)
        if typed.values.unreadable is None:
            return typed
        cells = counted(int(typed.values.unreadable.sum()), "cell")
        return replace(typed, warning=f"Column {quoted(field.name)} has {cells} that {field._unread}.")

    @property
    def width(self) -> int:
        return len(self.numbers)

    @property
    def may_be_key(self) -> bool:
        return False

    def features(self, slot: Slot) -> Sequence[Feature]:
        count = len(self.numbers) + (self.separator in _COMBINED)
        parts = (Part(inputs=[slot.position], part=part) for part in range(count))
        return [*(part.standardised(slot.sample) for part in parts), *self.blank_indicator(slot)]

    def classic_feature(self, position: int, values: Values) -> NumericFeature:
        return self.numbers[self.lead].classic_feature(position, values)

    def read(self, column: Column) -> Values:
        coded = column.coded()
        parts = self._split(coded, len(self.numbers))
        values = self._of([number.read(part).array for number, part in zip(self.numbers, parts, strict=True)])
        unreadable = values.missing()
        if unreadable.any():
            unreadable &= ~np.array(list(map(is_placeholder, coded.values)))[coded.codes]
        return values._replace(unreadable=unreadable if unreadable.any() else None)

    def ordinary(self, places: Floats) -> Values:
        return self._of([number.ordinary(places).array for number in self.numbers])

    def uninformative(self, values: Values) -> Mask | None:
        return values.unreadable if self.filled < 1 else values.missing()

    def unusual(self, values: Values) -> list[tuple[Mask, str]]:
        outside = np.any([number.outside(part) for number, part in self._each(values)], axis=0)
        found = [(outside, "is outside the training range")]
        if values.unreadable is not None:
            found.append((values.unreadable, self._unread))
        return found

    def histogram(self, values: Values) -> Integers:
        return self.numbers[self.lead].histogram(values)

    def drift(self, shares: Floats) -> tuple[float, str]:
        return self.numbers[self.lead].drift(shares)

    def control(self) -> Control:
        return {"usual": (self._written(0.05), self._written(0.95))} if self.typical else {}

    def reading(self, values: Values) -> str:
        return " and ".join(number.reading(Values(part)) for number, part in self._each(values))

    @property
    def _unread(self) -> str:
        return f"could not be read as {len(self.numbers)} numbers"

    def _each(self, values: Values) -> list[tuple[NumberField, Floats]]:
        assert values.parts is not None
        return list(zip(self.numbers, values.parts.T, strict=False))

    def _split(self, coded: Coded, size: int) -> list[Coded]:
        """A column for each number. A cell may use another separator than training's."""

        def pieces(cell: Cell) -> list[Cell]:
            tried = (tuples.pieces(cell, separator) for separator in (self.separator, *tuples.SEPARATORS))
            return next((found for found in tried if len(found) == size), [""] * size)

        rows = list(map(pieces, coded.values))
        parts = (Coded.of(row[place] for row in rows) for place in range(size))
        return [Coded(part.values, part.codes[coded.codes]) for part in parts]

    def _of(self, numbers: Sequence[Floats]) -> Values:
        parts = np.column_stack(numbers).astype(np.float64)
        parts[np.isnan(parts).any(axis=1)] = np.nan
        if combine := _COMBINED.get(self.separator):
            with np.errstate(all="ignore"):
                parts = np.column_stack([parts, combine.reduce(parts, axis=1)])
        return Values(parts[:, self.lead].copy(), parts=parts)

    def _written(self, place: float) -> str:
        """A cell with each number at this share of its training rows."""
        if not all(number.quantiles for number in self.numbers):
            return ""
        text = self.separator.join(number.reading(number.ordinary(np.array([place]))) for number in self.numbers)
        return f"({text})" if self.bracketed else text


# What the separator says of the numbers together is a further one: 17/20 is a share, 3-1 a margin, 4 x 5 an area.
_COMBINED: dict[str, np.ufunc] = {"/": np.divide, "-": np.subtract, ":": np.subtract, " x ": np.multiply}


def _numbers_in(cell: Cell, separator: str) -> list[Spelled]:
    pieces = tuples.pieces(cell, separator)
    found = [number for number in map(spelled_number, pieces) if number] if 2 <= len(pieces) <= _MOST_NUMBERS else []
    return found if len(found) == len(pieces) else []


def _shape(sample: Sample) -> tuple[str, int]:
    """The separator and the count of numbers that most cells have; 0 if none has several."""
    shapes = Counter(
        (separator, len(found))
        for cell in sample.cells[:_TRIED_CELLS]
        for separator in tuples.SEPARATORS
        if (found := _numbers_in(cell, separator))
    )
    return shapes.most_common(1)[0][0] if shapes else (", ", 0)


def _are_measured(rows: list[list[Spelled]], separator: str, sample: Sample) -> bool:
    """Phone numbers, invoice numbers and bands are several numbers too, but they name and do not measure."""
    if any(len({one.unit for one in part}) > 4 for part in zip(*rows, strict=True)):
        return False
    table = np.array([[one.value(".") for one in row] for row in rows])
    if np.any(table != np.floor(table)) or tuples.is_bracketed(sample.cells[0]) or separator not in ("-", "/", " "):
        return True
    if separator == " " or (separator == "-" and table.shape[1] > 2):
        return False
    is_unique = len(sample.cells) == sum(sample.counts)
    if separator == "-" and np.all(table[:, 0] < table[:, 1]):  # Ranges, whose ends rise together.
        varied = np.ptp(table, axis=0).all() and len(rows) > _FEW_BANDS
        return bool(varied and (rows[0][1].unit or np.corrcoef(table.T)[0, 1] > 0.5))
    if separator == "-" and table.max() >= 1000:
        return False
    # Measured numbers coincide now and then. Those that are counted off, as 417/1 and 417/2 are, never do.
    shares = [np.unique(part, return_counts=True)[1] / len(part) for part in table.T]
    coincidences = len(rows) ** 2 / 2 * math.prod(float(share @ share) for share in shares)
    counted_off = table.min() <= 1 or max(map(len, shares)) > 0.9 * len(rows)
    return not (is_unique and coincidences >= 5 and counted_off)
