"""What each column of a table could be to a join: a key, the time of its rows, or something to summarise."""

import re
from functools import cached_property

import numpy as np

from rowcast.columns.base import Field, Typed
from rowcast.columns.date import DateField
from rowcast.columns.inference import kind_of, type_table
from rowcast.preparing.keys import ID_WORDS, NUMBER_WORDS, names_an_owner
from rowcast.related.joining import Indexed
from rowcast.related.summarising import is_planned
from rowcast.tables.columns import Column, Integers
from rowcast.tables.parsing.dates import DAY, DateOrder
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
        return {name: "date" if _is_unix_time(name, column) else kind_of(name, column) for name, column in columns}

    @cached_property
    def dates(self) -> dict[str, Typed]:
        typed = (self.date_field(name) for name, kind in self.kinds.items() if kind == "date")
        return {one.name: one for one in typed if isinstance(one.field, DateField) and not one.field.is_clock}

    @cached_property
    def possible_keys(self) -> list[str]:
        def may_be_key(name: str) -> bool:
            bulk = self.sample.columns[self.table.position(name)].plain_numbers()
            return self.kinds[name] != "number" or bulk is None or not np.any(bulk.values % 1 > 0)

        return [name for name, kind in self.kinds.items() if kind != "date" and may_be_key(name)]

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
        dates = [one for name, one in self.dates.items() if not any(map(_BIRTH.fullmatch, name_words(name)))]
        dates = [one for one in dates if not one.values.missing().all()]
        dates = [one for one in dates if not is_planned(one.name)] or ([] if is_lookup else dates)
        if not dates:
            return None
        fullest = max(one.field.filled for one in dates)
        filled = [one for one in dates if one.field.filled >= (fullest if is_lookup else _WELL_FILLED * fullest)]
        times = np.array([one.field.read(self.sample.columns[self.table.position(one.name)]).array for one in filled])
        complete = times[:, ~np.isnan(times).any(axis=0)]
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


def _is_unix_time(name: str, column: Column) -> bool:
    """Seconds or milliseconds since 1970, in the years 2001 to 2039. As amounts, they would let the future in."""
    bulk = None if is_named_as_id(name) else column.plain_numbers()
    filled = bulk.values[~np.isnan(bulk.values)] if bulk else np.zeros(0)
    return len(filled) > 0 and any(1e9 * unit <= filled.min() <= filled.max() < 2.2e9 * unit for unit in (1, 1000))


def has_whole_days(dates: Typed) -> bool:
    times = dates.values.array[~dates.values.missing()]
    return bool(len(times) and np.mean(times % DAY == 0) > 0.5)
