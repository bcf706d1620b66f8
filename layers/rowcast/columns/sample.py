"""The cells from which a column's kind and spelling are told."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rowcast.tables.cells import Cell, is_placeholder
from rowcast.tables.columns import Coded, Column, Numeric
from rowcast.tables.parsing import dates, numbers, units
from rowcast.tables.parsing.dates import DateOrder, ShortYears
from rowcast.tables.parsing.measures import spelled_measure
from rowcast.tables.parsing.numbers import Decimal, Spelled
from rowcast.tables.parsing.sides import Sides, sides_of, signed
from rowcast.tables.parsing.years import short_years

_SAMPLE_ROWS = 1000
_STORED_CELLS, _PLAIN_CELLS = 50, 20
_FEW_STEPS = 7  # Up to so many numbers beside bounds, such as 0, 1, 2 and 3+, are the steps of a scale.
_BIRTH = re.compile(r"birth|born|(?<![a-z])d\.?o\.?b|geb[uo.]|naiss|nacim|nasc", re.IGNORECASE)


@dataclass(frozen=True)
class Sample:
    """The different cells of a sample of a column, placeholders aside, each read as a number and as a date."""

    name: str
    cells: list[Cell]
    counts: list[int]
    numbers: list[numbers.Spelled | None]
    dates: list[dates.Spelled | None]
    years: ShortYears
    sides: Sides | None

    @classmethod
    def of(cls, name: str, column: Column, date_order: DateOrder | None = None) -> "Sample":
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
        sides = sides_of([cell for cell, _ in counts])
        read = [
            (cell, count, number)
            for cell, count in counts
            if (number := spelled_measure(signed(cell, sides))) or not is_placeholder(cell)
        ]
        others = [cell for cell, _, number in read if not number]
        years = short_years(others, bool(_BIRTH.search(name)), date_order == "ymd" if date_order else None)
        as_dates = [None if number else dates.spelled_date(cell, years) for cell, _, number in read]
        cells, rows, as_numbers = [one[0] for one in read], [one[1] for one in read], [one[2] for one in read]
        return cls(name, cells, rows, as_numbers, as_dates, years, sides)

    def share(self, chosen: Sequence[object]) -> float:
        return sum(count for count, one in zip(self.counts, chosen, strict=True) if one) / max(1, sum(self.counts))

    @cached_property
    def symbol(self) -> str:
        """The unit that the column is read in, as written: the commonest, or that of the name for bare numbers."""
        if not any(number.unit for number in self.numbers if number):
            return ""
        symbols, rows = Counter[str](), Counter[str]()
        for number, count in zip(self.numbers, self.counts, strict=True):
            symbols[number.symbol if number else ""] += count
            rows[number.unit if number else ""] += count
        unit = max(rows.keys() - {""}, key=lambda unit: (rows[unit], unit))
        if (unit == "%" or " " in unit) and 2 * rows[unit] <= rows.total():
            return ""
        symbol = next(symbol for symbol, _ in symbols.most_common() if numbers.unit_key(symbol) == unit)
        named = units.in_name(self.name) if rows[""] else ""
        return named if named and units.convertible(symbol, named) else symbol

    @cached_property
    def unit(self) -> str:
        return numbers.unit_key(self.symbol)

    @cached_property
    def decimals(self) -> Counter[Decimal]:
        return Counter(number.shows for number in self.numbers if number and number.shows)

    @cached_property
    def orders(self) -> Counter[DateOrder]:
        return Counter(date.shows for date in self.dates if date and date.shows)

    @cached_property
    def quantities(self) -> list[Spelled]:
        """The cells that are numbers of one thing, if nearly all are; otherwise none."""
        fitting = [one if one and (not (one.unit or one.short) or self._fits(one)) else None for one in self.numbers]
        if sum(not one.is_bound for one in fitting if one) <= _FEW_STEPS:
            fitting = [None if one and one.is_bound else one for one in fitting]
        found = [one for one in fitting if one]
        # A few words among many numbers are remarks; as many words as numbers are sizes or codes.
        remarks = len(found) > 15 and len(fitting) - len(found) <= max(3, len(found) / 8)
        nearly_all = self.share(fitting) >= min(0.98, max(0.8, 1 - 1.5 / max(1, sum(self.counts))))
        return found if nearly_all or remarks else []

    def _fits(self, number: Spelled) -> bool:
        if not self.unit:
            return number.unit in ("", "%")
        if number.unit in ("", self.unit):
            return not number.short
        return numbers.same_money(number.unit, self.unit) or units.convertible(number.symbol, self.symbol)
