"""Deciding what each column of a training table holds.

A sample of rows decides a column's kind, and then every row is read with it. A cell that does not fit is reported and
says nothing, so nothing outside the sample can break training.
"""

from collections import Counter
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from rowcast.columns.base import Conventions, Field, Typed
from rowcast.columns.category import CategoryField
from rowcast.columns.sample import Sample
from rowcast.tables.columns import Column
from rowcast.tables.parsing.dates import DateOrder
from rowcast.tables.table import Table
from rowcast.tables.values import Values

_THREADED_ROWS = 50_000
_LONG_ROWS = 100_000


def type_table(
    table: Table, kinds: Mapping[str, str] | None = None, date_order: DateOrder | None = None
) -> list[Typed]:
    """Every column, typed. `kinds` overrules the guess for the columns that it names."""
    samples = _samples(table, date_order)
    conventions = _conventions(table, samples, date_order)

    def typed(column: Column, sample: Sample) -> Typed:
        if named := (kinds or {}).get(sample.name):
            return Field.kinds()[named].fit(column, sample, conventions)
        kind = _detected(sample)
        if kind is CategoryField and len(column) > _LONG_ROWS and column.different() > 0.98 * len(column):
            codes = np.arange(len(column), dtype=np.int32)
            return Typed(CategoryField(name=sample.name), Values(codes), column, all_different=True)
        return kind.fit(column, sample, conventions)

    if table.rows < _THREADED_ROWS:
        return list(map(typed, table.columns, samples))
    with ThreadPoolExecutor(3) as pool:
        return list(pool.map(typed, table.columns, samples))


def conventions_of(table: Table, date_order: DateOrder | None) -> Conventions:
    """What a table's columns tell about each other's spelling."""
    return _conventions(table, _samples(table, date_order), date_order)


def _samples(table: Table, date_order: DateOrder | None) -> list[Sample]:
    return [Sample.of(name, column, date_order) for name, column in zip(table.names, table.columns, strict=True)]


def _conventions(table: Table, samples: list[Sample], date_order: DateOrder | None) -> Conventions:
    return Conventions(
        table.origin.separator,
        sum((sample.decimals for sample in samples if sample.share(sample.numbers) > 0.5), Counter()),
        sum((sample.orders for sample in samples), Counter()),
        date_order,
    )


def kind_of(name: str, column: Column) -> str:
    """The kind that training would take the column for."""
    return str(_detected(Sample.of(name, column)).model_fields["kind"].default)


def _detected(sample: Sample) -> type[Field]:
    in_turn = sorted(Field.kinds().values(), key=lambda kind: -kind.precedence)
    return next(kind for kind in in_turn if kind.detects(sample))


def anonymised(typed: Typed, hash_rare: bool = False) -> Typed:
    """The column as a model may know it."""
    field = typed.field.anonymised(hash_rare)
    return typed if field is typed.field else replace(typed, field=field, values=field.read(typed.column))
