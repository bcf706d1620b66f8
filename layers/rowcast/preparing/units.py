"""Rows that must not be parted between training and scoring: one customer's rows, and copies of one row."""

from collections.abc import Sequence

import numpy as np

from rowcast.tables.columns import Integers
from rowcast.tables.fields import Values

_ODD = np.uint64(0x9E3779B97F4A7C15)
_LARGEST_SHARE = 0.2


def key_units(values: Values) -> Integers:
    """A row with no key stands alone."""
    codes = np.unique(values.array, return_inverse=True)[1]
    return _numbered(np.where(values.missing(), codes.max() + 1 + np.arange(len(codes)), codes))


def copy_units(inputs: Sequence[Values], y: Integers) -> Integers:
    """Rows with the same inputs are one unit, unless the columns have so few values that rows coincide anyway.

    Then new rows will coincide with training rows just as often, and keeping them apart would understate the score.
    """
    rows = len(y)
    same = _numbered(_hashes([values.array for values in inputs]))
    repeats = rows - same.max() - 1
    if repeats:
        random = np.random.default_rng(0)
        shuffled = _hashes([random.permutation(values.array) for values in inputs])
        if 2 * (rows - len(np.unique(shuffled))) >= repeats or np.bincount(same).max() > max(10, _LARGEST_SHARE * rows):
            # Still, if every row occurs twice or some multiple of that, the file was pasted in twice.
            whole = _numbered(_hashes([same, y]))
            counts = np.bincount(whole)
            copies = int(np.gcd.reduce(counts)) if len(counts) >= 8 and counts.min() <= 10 else 1
            return np.argsort(np.argsort(whole, kind="stable")) // copies if copies > 1 else np.arange(rows)
    return same


def merged(units: Integers, others: Integers) -> Integers:
    """Units joined wherever the others bridge them, unless that would chain much of the table into one."""
    joined = units
    while True:
        before = joined
        for grouping in (others, units):
            least = np.full(grouping.max() + 1, joined.max())
            np.minimum.at(least, grouping, joined)
            joined = least[grouping]
        if np.bincount(joined).max() > max(np.bincount(units).max(), _LARGEST_SHARE * len(units)):
            return units
        if np.array_equal(joined, before):
            return _numbered(joined)


def _hashes(columns: Sequence[np.ndarray]) -> np.ndarray:
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes ^= (column.astype(np.float64) + 0.0).view(np.uint64)
        hashes ^= hashes >> np.uint64(29)
        hashes *= _ODD
    return hashes


def _numbered(labels: np.ndarray) -> Integers:
    """Numbered from 0 in the order in which they first appear, so that spelling and column order do not matter."""
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[codes])
