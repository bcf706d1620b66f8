"""What each column of a table could be to a join: a key, the time of its rows, or something to summarise."""

import re
from functools import cached_property

import numpy as np

from rowcast.columns.base import Field, Typed
from rowcast.columns.date import DateField
from rowcast.columns.inference import kind_of, type_table
from rowcast.preparing.keys import ID_WORDS, NUMBER_WORDS, names_an_owner
from rowcast.preparing.related import times
from rowcast.related.clocks import PARTS
from rowcast.related.joining import Indexed
from rowcast.related.recipe import AND, key_columns
from rowcast.related.summarising import is_planned
from rowcast.tables.columns import Column, Floats, Integers
from rowcast.tables.parsing.dates import DateOrder
from rowcast.tables.table import Table, name_words

_SAMPLE_ROWS = 5000
_WELL_FILLED = 0.75
_CREATED, _WHEN = {"created", "creation", "opened", "open"}, {"at", "on", "date", "time", "datetime", "timestamp"}
_BIRTH = re.compile(r"birth.*|born|dob")


def sampled(rows: Integers, most: int = _SAMPLE_ROWS) -> Integers:
    return rows if len(rows) <= most else np.sort(np.random.default_rng(0).choice(rows, most, replace=False))


def is_named_as_id(name: str) -> bool:
    words = name_words(name)
    ends = {*words[:1], *words[-1:], *({"id"} & set(words))}
    numbered = bool(
        (NUMBER_WORDS | {"code", "sku", "upc", "ean", "gtin", "isbn", "barcode", "zip", "postcode"}).intersection(
            words[-1:]
        )
    )
    return bool(ID_WORDS & ends) or numbered or names_an_owner(words)


def bare(field: Field) -> Field:
    """A reader of dates needs to know nothing of those that training had."""
    return field.model_copy(update={"quantiles": [], "typical": "", "filled": 1.0}) if field.kind == "date" else field


class Profile(Indexed):
    def __init__(self, name: str, table: Table, date_order: DateOrder | None) -> None:
        super().__init__(table)
        self.name, self._date_order = name, date_order
        self.sample = table.take(sampled(np.arange(table.rows)))
        self.numbered_time: str | None = None  # The columns of numbers that tell the time, where it has no dates.
        self.counters: list[str] | None = None  # Where time is counted, as in "day 120", the columns that do so.

    def typed(self, rows: Integers, names: list[str]) -> list[Typed]:
        """Those columns, as some of those rows show them."""
        some = self.table.only([self.table.position(name) for name in names]).take(sampled(rows))
        return type_table(some, None, self._date_order)

    def date_field(self, name: str) -> Typed:
        """From the whole column, where one late row may be the only one to show whether the day comes first."""
        column = self.table.only([self.table.position(name)])
        is_plain = self.sample.columns[self.table.position(name)].plain_instants()
        return type_table(
            column.take(sampled(np.arange(column.rows))) if is_plain else column, {name: "date"}, self._date_order
        )[0]

    @cached_property
    def kinds(self) -> dict[str, str]:
        columns = zip(self.table.names, self.sample.columns, strict=True)
        return {name: "date" if _holds_times(name, column) else kind_of(name, column) for name, column in columns}

    @cached_property
    def dates(self) -> dict[str, Typed]:
        typed = (self.date_field(name) for name, kind in self.kinds.items() if kind == "date")
        return {one.name: one for one in typed if isinstance(one.field, DateField) and not one.field.is_clock}

    @property
    def is_dated(self) -> bool:
        return bool(self.dates or self.numbered_time)

    def count_time(self, as_of: str, moments: Floats) -> None:
        """Of its columns that count as the as-of column does, the latest that most rows have dates it."""
        numbers = {
            name: one for name, one in self.sampled_numbers().items() if not (_is_birth(name) or is_planned(name))
        }
        self.counters = times.counting_columns(numbers, as_of, moments)
        filled = [name for name in self.counters if len(numbers[name]) >= _WELL_FILLED * self.sample.rows]
        self.numbered_time = max(filled, key=lambda name: float(np.median(numbers[name])), default=None)

    def date_by(self, time: str) -> None:
        """The user's choice, in place of the numbers that were found."""
        if 1 < len(key_columns(time)) <= len(PARTS) or (self.counters is not None and time in self.sampled_numbers()):
            self.numbered_time = time

    def sampled_numbers(self) -> dict[str, Floats]:
        found = {
            name: _filled_numbers(column) for name, column in zip(self.table.names, self.sample.columns, strict=True)
        }
        return {name: numbers for name, numbers in found.items() if len(numbers) and self.kinds[name] != "date"}

    @cached_property
    def possible_keys(self) -> list[str]:
        def may_be_key(name: str) -> bool:
            bulk = self.sample.columns[self.table.position(name)].plain_numbers()
            return self.kinds[name] != "number" or bulk is None or not np.any(bulk.values % 1 > 0)

        names = (name for name in self.kinds if name not in key_columns(self.numbered_time or ""))
        return [name for name in names if self.kinds[name] != "date" and may_be_key(name)]

    def is_unique(self, name: str) -> bool:
        """Whether a key has one row, but for a few slips and for rows that are repeated whole."""
        keys = self.keys(name)
        counts = keys.counts()
        if counts.sum() <= 1.03 * len(counts):
            return True
        rows = np.flatnonzero(np.isin(keys.codes, sampled(np.arange(len(counts)), 500)))[: 4 * _SAMPLE_ROWS]
        cells = np.column_stack([column.take(rows).coded().codes for column in self.table.columns])
        return len(self.table.names) > 1 and len(np.unique(cells, axis=0)) <= 1.05 * len(np.unique(keys.codes[rows]))

    def time_column(self, is_lookup: bool) -> str | None:
        """Of several, the latest that most rows have: by then all of a row is known. A plan dates only events."""
        dates = [one for name, one in self.dates.items() if not _is_birth(name)]
        dates = [one for one in dates if not one.values.missing().all()]
        dates = [one for one in dates if not is_planned(one.name)] or ([] if is_lookup else dates)
        if not dates:
            is_bare_year = self.counters is None and AND not in (self.numbered_time or "")  # As a plane has.
            return None if is_lookup and is_bare_year else self.numbered_time
        fullest = max(one.field.filled for one in dates)
        filled = [one for one in dates if one.field.filled >= (fullest if is_lookup else _WELL_FILLED * fullest)]
        read = np.array([one.field.read(self.sample.columns[self.table.position(one.name)]).array for one in filled])
        complete = read[:, ~np.isnan(read).any(axis=0)]
        return filled[int(np.argmax(complete.sum(axis=1)))].name

    def creation_column(self) -> str | None:
        """The date from which a row is known to exist, where a later one tells when it was complete.

        Only a bare name is believed. An earlier date may be another thing's, as the order's is in a table of returns.
        """
        noun = name_words(self.name.removesuffix("s"))
        for name in self.dates:
            words = [word for word in name_words(name) if word not in _WHEN]
            if words and {*words} <= {*_CREATED, *noun} and (words[-1] in _CREATED or words == noun):
                return None if name == self.time_column(is_lookup=False) else name
        return None


def _is_birth(name: str) -> bool:
    return any(map(_BIRTH.fullmatch, name_words(name)))


def _holds_times(name: str, column: Column) -> bool:
    """Taken for amounts, such numbers would let the future in."""
    numbers = _filled_numbers(column)
    return times.spells_dates(numbers) or (times.is_unix_time(numbers) and not is_named_as_id(name))


def _filled_numbers(column: Column) -> Floats:
    bulk = column.plain_numbers()
    return bulk.values[~np.isnan(bulk.values)] if bulk else np.zeros(0)
