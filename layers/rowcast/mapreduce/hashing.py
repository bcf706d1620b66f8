"""Chance without a generator: what happens to a row follows from a hash, so a task that runs again does the same."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pandas.util import hash_array

from rowcast.tables.cells import key, written
from rowcast.tables.columns import Coded, Floats, Integers
from rowcast.tables.fields import Values

Hashes = NDArray[np.uint64]


def mixed(first: Integers, second: Integers | int) -> Hashes:
    return hash_array(hash_array(first.astype(np.uint64)) + np.asarray(second).astype(np.uint64) + np.uint64(1))


def fractions(numbers: Integers, seed: int, purpose: str) -> Floats:
    """Uniform in [0, 1), equal for equal numbers, and independent between seeds and purposes."""
    return (mixed(numbers, int(_of_words([f"{purpose} {seed}"])[0] >> np.uint64(1))) >> np.uint64(11)) / 2.0**53


def of_cells(cells: Coded, positions: Integers) -> Hashes:
    """Equal for cells that mean the same. A blank stands alone."""
    words = list(map(key, cells.values))
    is_blank = np.array([not word for word in words], dtype=bool)
    return np.where(is_blank[cells.codes], mixed(positions, 0), _of_words(words)[cells.codes])


def of_rows(inputs: Sequence[Values]) -> Hashes:
    """Equal for rows with the same inputs."""
    hashes = np.zeros(len(inputs[0].array), dtype=np.uint64)
    for values in inputs:
        if isinstance(values.data, Coded):
            bits = _of_words(list(map(written, values.data.values)))[values.data.codes]
        else:  # Every NaN and both zeros become one bit pattern each.
            numbers = values.data.astype(np.float64) + 0.0
            bits = np.where(np.isnan(numbers), np.nan, numbers).view(np.uint64)
        hashes = hash_array((hashes ^ bits) + np.uint64(1))
    return hashes


def _of_words(words: Sequence[str]) -> Hashes:
    return hash_array(np.array(words, dtype=object), categorize=False)
