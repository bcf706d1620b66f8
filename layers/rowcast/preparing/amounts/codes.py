"""Telling amounts from numbers that only name things."""

from collections.abc import Iterator

import numpy as np

from rowcast.columns.number import NumberField, is_named_as_code
from rowcast.preparing.target import LEAST_ROWS
from rowcast.tables.columns import Column, Floats, Integers
from rowcast.tables.parsing import numbers, units
from rowcast.tables.table import Table, name_words

MOST_CLASSES = 30  # Of plain whole numbers.
# The last word of a name. It counts only where many whole numbers each recur.
_CODES = {"account", "acct", "category", "class", "label", "type", "group", "department", "centre", "center", "no"}
_AMOUNTS = {"price", "cost", "amount", "total", "salary", "fee", "rent", "revenue", "sales", "quantity", "count"}
_SAMPLE_ROWS, _COLUMNS, _BANDS, _MOST_KINDS = 5000, 30, 6, 251
_TELLS = 0.1  # How much likelier two rows with one number must be to agree in a column, of the most that they could.
_ALIKE, _UNLIKE = 0.5, 0.2  # The shares of that which rows with neighbouring numbers keep.


def are_amounts(field: NumberField, values: Floats, table: Table, position: int) -> bool:
    """`values` are NaN where a row has no number."""
    known = values[np.isfinite(values)]
    different = np.unique(known)
    if len(different) <= 2 or is_named_as_code(field.name):
        return False
    has_unit = field.unit == "%" or numbers.is_money(field.symbol) or bool(units.meanings(field.symbol))
    hardly_repeat = len(different) > LEAST_ROWS and np.count_nonzero(known) < 1.5 * len(different)
    if has_unit or hardly_repeat or np.any(different % 1):
        return True
    if len(different) <= MOST_CLASSES:
        return False
    word = "".join(name_words(field.name)[-1:])
    if field.thousands or different[0] < 0 or len(known) < 3 * len(different) or word in _AMOUNTS:
        return True
    if word in _CODES:
        return False
    of_one_length = different[-1] < 1e15 and len(f"{different[0]:.0f}") == len(f"{different[-1]:.0f}")
    in_a_row = different[0] <= 1 and different[-1] < 1.2 * len(different)
    if units.in_name(field.name) or (len(word) > 2 and units.meanings(word)) or not (of_one_length or in_a_row):
        return True
    kept = list(_kept_by_neighbours(values, table, position))
    if kept and not _UNLIKE < max(kept) < _ALIKE:
        return max(kept) >= _ALIKE
    return not _are_scattered(different, len(known))


def _kept_by_neighbours(values: Floats, table: Table, position: int) -> Iterator[float]:
    """For each column that tells the number: how alike rows with neighbouring numbers are, beside those with one.

    A delivery of 31 minutes is much like one of 32. Account 4110 need have nothing in common with account 4120.
    """
    rows = np.flatnonzero(np.isfinite(values))
    rows = rows[:: 1 + len(rows) // _SAMPLE_ROWS]
    ranks = np.unique(values[rows], return_inverse=True)[1]
    for column in [one for at, one in enumerate(table.columns) if at != position][:_COLUMNS]:
        kinds = _kinds(column.take(rows))
        counts = np.zeros((ranks.max() + 1, kinds.max() + 1))
        np.add.at(counts, (ranks, kinds), 1)
        sizes = counts.sum(axis=1)
        same = ((counts * counts).sum() - len(rows)) / max(1, sizes @ (sizes - 1))
        next_door = (counts[1:] * counts[:-1]).sum() / max(1, sizes[1:] @ sizes[:-1])
        chance = np.square(np.bincount(kinds) / len(rows)).sum()
        if same - chance > max(_TELLS * (1 - chance), 3 / np.sqrt(max(1, sizes @ (sizes - 1)))):
            yield float((next_door - chance) / (same - chance))


def _kinds(column: Column) -> Integers:
    """Each row's value as a code; or its band, where there are many numbers."""
    coded = column.coded()
    if len(coded.values) > MOST_CLASSES:
        read = np.array([numbers.plain_number(cell) for cell in coded.values], dtype=float)[coded.codes]
        if np.isfinite(read).mean() > 0.5:
            return np.searchsorted(np.nanquantile(read, np.arange(1, _BANDS) / _BANDS), read)
    return coded.codes.astype(np.intp) % _MOST_KINDS  # Ids would only make the table of counts large.


def _are_scattered(different: Floats, rows: int) -> bool:
    """Each used often, and far apart: counts and measures fill the steps between their ends."""
    gaps = np.diff(different).astype(np.int64)
    return bool(different[0] >= 1000 and rows >= 10 * len(different) and gaps.mean() > 5 * np.gcd.reduce(gaps))
