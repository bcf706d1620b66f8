"""What training learned about one column, and reading that column in new rows with it."""

import math
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from rowcast.errors import InputError, quoted
from rowcast.messages import Setting
from rowcast.settings import DateOrder, Kind
from rowcast.tables import dates, numbers
from rowcast.tables.cells import Cell, has_no_value, is_placeholder, key, written
from rowcast.tables.columns import Coded, Column, Floats, Integers, Mask

MISSING = -1
_UNSEEN = -2
TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1"), 1.0) | dict.fromkeys(("false", "f", "no", "n", "0"), 0.0)


class Values(NamedTuple):
    """A column as a model sees it."""

    data: Floats | Integers | Coded  # Numbers and instants (NaN for none), category codes (MISSING), or text.
    unreadable: Mask | None = None  # Filled, but with no number, no date or no known category. None if none is.

    @property
    def array(self) -> NDArray[Any]:
        return self.data.codes if isinstance(self.data, Coded) else self.data

    def take(self, rows: Integers) -> "Values":
        data = self.data.take(rows) if isinstance(self.data, Coded) else self.data[rows]
        return Values(data, None if self.unreadable is None else self.unreadable[rows])

    def missing(self) -> Mask:
        if isinstance(self.data, Coded):
            return np.array(list(map(has_no_value, self.data.values)), dtype=bool)[self.data.codes]
        return np.isnan(self.data) if self.data.dtype.kind == "f" else np.equal(self.data, MISSING)

    def is_blank(self) -> bool:
        """Whether no row has a value. Categories that are all new are values; words where numbers belong are not."""
        if self.unreadable is not None and self.array.dtype.kind == "i":
            return False
        return bool(self.missing().all())


class Field(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    name: str
    kind: Kind
    filled: float = 1.0  # The share of training rows that had a value.
    typical: str = ""  # The middle or commonest value, written so that it reads back.
    # Numbers and dates (as seconds since 1970):
    quantiles: list[float] = []  # 21 of them, from the least value to the greatest.
    decimal: numbers.Decimal = "."
    unit: str = ""
    date_order: DateOrder | None = None
    # Categories, the commonest first:
    categories: list[str] = []
    counts: list[int] = []
    ranks: list[float | None] | None = None  # Each category's place, where they have an order.

    def read(self, column: Column) -> Values:
        """The column's values. For another file than training's, `spelling.settled` gives the field to read with."""
        if self.kind == "number":
            return self._bulk_numbers(column) or self._read_numbers(column.coded())
        if self.kind == "date" and not self._is_clock and (bulk := column.plain_instants()):
            return Values(bulk.values)
        coded = column.coded()
        if self.kind == "date":
            return self._read_dates(coded)
        if self.kind == "text":
            return Values(coded)
        found = [self.code_of(cell) for cell in coded.values]
        codes = np.array(found, dtype=np.int32)[coded.codes]
        return Values(np.maximum(codes, MISSING), codes == _UNSEEN) if _UNSEEN in found else Values(codes)

    def shown(self, value: float) -> str:
        """A number or instant of this field as text that `read` takes for the same value."""
        if self.kind == "date":
            return dates.clock_text(value) if self._is_clock else dates.iso_text(value)
        text = written(float(f"{value * 100 if self.unit == '%' else value:.12g}"))
        return text.replace(".", self.decimal) + ("%" if self.unit == "%" else "")

    def code_of(self, cell: Cell) -> int:
        """The category's position, MISSING for a blank, or less for one that training never saw."""
        if (code := self._codes.get(cell)) is not None:
            return code
        text = key(cell)
        if not text:
            return MISSING
        if (code := self._codes.get(text)) is not None:
            return code
        return self._codes_by_number.get(_number_in(text), _UNSEEN)

    def mixed(self, contrary: Cell, doubtful: Cell) -> InputError:
        first = "day" if self.date_order == "dmy" else "month"
        dated = f"every date {first} first, or like 2024-01-31"
        return InputError(
            f"In column {quoted(self.name)}, {quoted(contrary)} is written the other way from the other rows or the "
            f"training rows, so {quoted(doubtful)} could mean two things. "
            f"Write {dated if self.kind == 'date' else quoted(self.decimal) + ' before the decimals'}."
        )

    @property
    def _is_clock(self) -> bool:
        """Whether a date field holds times of day or lengths of time, and no dates."""
        return bool(self.quantiles) and self.quantiles[0] >= 0 and self.quantiles[-1] < dates.LONGEST_CLOCK

    @cached_property
    def _codes(self) -> dict[Cell, int]:
        return {spelling: code for code, name in enumerate(self.categories) for spelling in (key(name), name)}

    @cached_property
    def _codes_by_number(self) -> dict[float | None, int]:
        """Spreadsheets turn the code 00412 into 412, and yes into true; they match if only one can be meant."""
        codes: dict[float | None, int] = {}
        for code, name in enumerate(self.categories):
            number = _number_in(key(name))
            codes[number] = _UNSEEN if number in codes else code
        if not all(key(name) in TRUTH or is_placeholder(name) for name in self.categories):
            codes = {n: c for n, c in codes.items() if c < 0 or key(self.categories[c])[:1] not in "tfyn"}
        return codes | {None: _UNSEEN}

    def _bulk_numbers(self, column: Column) -> Values | None:
        bulk = None if self.unit == "%" else column.plain_numbers(self.decimal, self.unit)
        if bulk is None or bulk.rest is None or not len(bulk.rest):
            return bulk and Values(bulk.values)
        rest = column.take(bulk.rest).coded()
        if any(one and one.shows not in (None, self.decimal) for one in map(numbers.spelled_number, rest.values)):
            return None  # The other decimal mark casts doubt on the cells that seemed plain.
        read = self._read_numbers(rest)
        values, unreadable = bulk.values.copy(), np.zeros(len(bulk.values), dtype=bool)
        values[bulk.rest] = read.array
        unreadable[bulk.rest] = False if read.unreadable is None else read.unreadable
        return Values(values, None if read.unreadable is None else unreadable)

    def _read_numbers(self, coded: Coded) -> Values:
        spelled = [numbers.spelled_number(cell) for cell in coded.values]
        decimal = self.decimal
        contrary = next((i for i, one in enumerate(spelled) if one and one.shows not in (None, decimal)), None)
        doubtful = None if contrary is None else next((i for i, s in enumerate(spelled) if s and s.ambiguous), None)
        if contrary is not None and doubtful is not None:
            raise self.mixed(coded.values[contrary], coded.values[doubtful])
        values = [self._number(one, decimal, cell) for one, cell in zip(spelled, coded.values, strict=True)]
        return _spread(values, coded)

    def _number(self, spelled: numbers.Spelled | None, decimal: numbers.Decimal, cell: Cell) -> float:
        if spelled is None:
            return TRUTH.get(key(cell), math.nan) if set(self.quantiles) <= {0, 1} and self.quantiles else math.nan
        if spelled.unit and self.unit and spelled.unit != self.unit and not numbers.same_money(spelled.unit, self.unit):
            return math.nan
        value = spelled.value(decimal)
        if "%" not in (spelled.unit, self.unit):
            return value
        fraction = float(f"{value / 100:.15g}")
        if spelled.unit == self.unit:
            return fraction
        # 12.5% is 0.125 in a workbook and 12.5 on a form, so where one side lacks the sign, the nearer reading counts.
        top = max(map(abs, self.quantiles), default=1.0)
        return fraction if (abs(value) > 2 * top if self.unit else top <= 2) else value

    def _read_dates(self, coded: Coded) -> Values:
        spelled = [dates.spelled_date(cell) for cell in coded.values]
        order = self.date_order
        doubtful = next((i for i, one in enumerate(spelled) if one and one.ambiguous), None)
        if doubtful is not None:
            if not order:
                raise InputError(
                    f"In column {quoted(self.name)}, {quoted(coded.values[doubtful])} could have the day or the month "
                    "first. Write dates like 2024-01-31, or train with ",
                    Setting("date_order", "dmy"),
                    " or mdy.",
                )
            for one, cell in zip(spelled, coded.values, strict=True):
                if one and one.shows not in (None, order):
                    raise self.mixed(cell, coded.values[doubtful])
        from_number = dates.clock_from_number if self._is_clock else dates.from_number
        values = [
            one.value(order) if one else from_number(numbers.plain_number(cell) or math.nan)
            for one, cell in zip(spelled, coded.values, strict=True)
        ]
        if self._is_clock:  # Databases put a date, such as 1899-12-30, before a time of day.
            values = [value if 0 <= value < dates.LONGEST_CLOCK else value % dates.DAY for value in values]
        return _spread(values, coded)


def _number_in(text: str) -> float | None:
    if text in TRUTH:
        return TRUTH[text]
    spelled = numbers.spelled_number(text)
    return spelled.value(".") if spelled and not spelled.unit and len(text) < 16 else None


def _spread(values: list[float], coded: Coded) -> Values:
    """From a value for each different cell to a value for each row."""
    unreadable = [value != value and not is_placeholder(cell) for value, cell in zip(values, coded.values, strict=True)]
    return Values(np.array(values)[coded.codes], np.array(unreadable)[coded.codes] if any(unreadable) else None)
