"""Chance without a generator: what happens to a row follows from a hash, so a task that runs again does the same."""

import numpy as np

from rowcast.preparing.keys import plain_key
from rowcast.tables.columns import Coded, Floats, Integers
from rowcast.tables.hashing import Hashes, mixed, of_texts


def fractions(numbers: Integers, seed: int, purpose: str) -> Floats:
    """Uniform in [0, 1), equal for equal numbers, and independent between seeds and purposes."""
    return (mixed(numbers, of_texts([f"{purpose} {seed}"])) >> np.uint64(11)) / 2.0**53


def of_keys(cells: Coded, positions: Integers) -> Hashes:
    """Equal for cells that mean the same. A blank stands alone."""
    words = list(map(plain_key, cells.values))
    is_blank = np.array([not word for word in words], dtype=bool)
    return np.where(is_blank[cells.codes], mixed(positions, 0), of_texts(words)[cells.codes])
