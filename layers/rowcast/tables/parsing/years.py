"""Years of two digits: which end of 24-11-20 they are at, and which century they are in. The column's dates tell."""

import re
from collections.abc import Sequence

from rowcast.tables.cells import Cell
from rowcast.tables.parsing.dates import ShortYears, moment_of, spelled_date

_FULL_YEAR = re.compile(r"\d{4}")
_TRIED_CELLS = 20
_LEAST_DATES = 8
_YEAR_FIRST = ShortYears(first=True)


def short_years(cells: Sequence[Cell], are_births: bool, first: bool | None = None) -> ShortYears:
    """How to read these different cells. `first` is the user's word on whether the year comes first."""
    if not any(spelled_date(cell) or spelled_date(cell, _YEAR_FIRST) for cell in cells[:_TRIED_CELLS]):
        return ShortYears(bool(first))
    short = [cell for cell in cells if isinstance(cell, str) and not _FULL_YEAR.search(cell)]
    usual = ShortYears(_has_year_first(short) if first is None else first)
    years = {
        moment_of(date.value(None)).year % 100
        for cell in short
        if (date := spelled_date(cell, usual)) and date != spelled_date(cell, usual._replace(since=1))
    }
    return usual._replace(since=_start_of_century(sorted(years), are_births)) if years else usual


def _has_year_first(cells: Sequence[str]) -> bool:
    """Where both readings give dates, the days are at the end that runs through a month."""
    both = [(spelled_date(cell), spelled_date(cell, _YEAR_FIRST)) for cell in cells]
    both = [(usual, other) for usual, other in both if usual != other]
    only_first, only_last = (sum(pair[side] is None for pair in both) for side in (0, 1))
    if only_first != only_last and max(only_first, only_last) > len(both) / 50:  # More than a slip, such as 31-02-24.
        return only_first > only_last
    dates = {moment_of(other.value(None)).date() for _, other in both if other}
    years, months, days = {one.year % 100 for one in dates}, {one.month for one in dates}, {one.day for one in dates}
    if len(dates) < _LEAST_DATES or years == {1} or min(years) >= 28:  # The first or last of each month.
        return False
    span = max(years) - min(years)
    if days == {1}:
        return 0 < span < min(25, len(dates) / 4)
    if len(months) == 1:
        return span == 0
    return min(days) <= 6 and max(days) >= (25 if span <= 3 else 28) and max(years) < 28 and span < len(days)


def _start_of_century(years: Sequence[int], are_births: bool) -> int:
    """The first of the hundred years in which these lie closest together: 30 to 99 beside 00 to 05 start in 1930."""
    gap, first = max(((year - years[place - 1]) % 100 or 100, year) for place, year in enumerate(years))
    half_span = (100 - gap) / 2
    earliest_middle = 1928 if are_births else 1945  # Nobody is born in the future, but loans fall due there.
    middle = earliest_middle + (first + half_span - earliest_middle) % 100
    if gap < 12:
        return round(middle - half_span)
    return int(round(middle - 50, -1))  # A round year tells of no row.
