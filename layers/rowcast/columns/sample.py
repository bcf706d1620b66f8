"""The cells from which a column's kind and spelling are told."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rowcast.tables.cells import Cell, is_placeholder
from rowcast.tables.columns import Coded, Column, Numeric
from rowcast.tables.parsing import dates, numbers
from rowcast.tables.parsing.dates import DateOrder
from rowcast.tables.parsing.numbers import Decimal, Spelled

_SAMPLE_ROWS = 1000
_STORED_CELLS, _PLAIN_CELLS = 50, 20


@dataclass(frozen=True)
class Sample:
    """The different cells of a sample of a column, placeholders aside, each read as a number and as a date."""

    name: str
    cells: list[Cell]
    counts: list[int]
    numbers: list[numbers.Spelled | None]
    dates: list[dates.Spelled | None]

    @classmethod
    def of(cls, name: str, column: Column) -> "Sample":
        if isinstance(column, Numeric):  # Stored numbers have no spelling; a few show their size.
            column = Numeric(column.values[~np.isnan(column.values)][:_STORED_CELLS])
        if len(column) > _SAMPLE_ROWS and not (isinstance(column, Coded) and len(column.values) <= _SAMPLE_ROWS):
            column = column.take(np.sort(np.random.default_rng(0).choice(len(column), _SAMPLE_ROWS, replace=False)))
        coded = column.coded()
        counts = list(zip(coded.values, coded.counts().tolist(), strict=True))
        first = map(numbers.spelled_number, coded.values[:_PLAIN_CELLS])
        if any(one and one.shows and not one.value(".").is_integer() for one in first) and numbers.all_plain(
            coded.values
        ):
            counts = counts[:_PLAIN_CELLS]  # Plain amounts: more of them can show nothing new.
        read = [
            (cell, count, number)
            for cell, count in counts
            if (number := numbers.spelled_number(cell)) or not is_placeholder(cell)
        ]
        as_dates = [None if number else dates.spelled_date(cell) for cell, _, number in read]
        return cls(name, [one[0] for one in read], [one[1] for one in read], [one[2] for one in read], as_dates)

    def share(self, chosen: Sequence[object]) -> float:
        return sum(count for count, one in zip(self.counts, chosen, strict=True) if one) / max(1, sum(self.counts))

    @cached_property
    def unit(self) -> str:
        units = Counter[str]()
        for number, count in zip(self.numbers, self.counts, strict=True):
            units[number.unit if number else ""] += count
        unit = max(units.keys() - {""}, key=lambda unit: (units[unit], unit), default="")
        return unit if unit != "%" or 2 * units[unit] > units.total() else ""

    @cached_property
    def decimals(self) -> Counter[Decimal]:
        return Counter(number.shows for number in self.numbers if number and number.shows)

    @cached_property
    def orders(self) -> Counter[DateOrder]:
        return Counter(date.shows for date in self.dates if date and date.shows)

    @cached_property
    def quantities(self) -> list[Spelled]:
        """The cells that are numbers of one unit, if nearly all are; otherwise none."""
        unit = self.unit
        fitting = [one if one and one.unit in ("", unit) and not (unit and one.short) else None for one in self.numbers]
        found = [one for one in fitting if one]
        # A few words among many numbers are remarks; as many words as numbers are sizes or codes.
        remarks = len(found) > 15 and len(fitting) - len(found) <= max(3, len(found) / 8)
        nearly_all = self.share(fitting) >= min(0.98, max(0.8, 1 - 1.5 / max(1, sum(self.counts))))
        return found if nearly_all or remarks else []
