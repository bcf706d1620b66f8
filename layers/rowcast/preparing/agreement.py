"""The measure that every check for dependence shares: do paired rows agree more often than chance would have it?"""

import math
from typing import NamedTuple

import numpy as np

from rowcast.preparing.groups import Pairs, pairs_within

_SAMPLE_ROWS = 20_000
_SIGNIFICANT = 3.5  # Standard errors. Many pairings are tried on each table, so the usual 2 would often be luck.


class Agreement(NamedTuple):
    kappa: float  # Cohen's: 1 if paired rows always agree, 0 if no more often than expected.
    z: float  # The excess, in standard errors.

    def exceeds(self, kappa: float) -> bool:
        return self.kappa > kappa and self.z > _SIGNIFICANT


def chance_of_equal(values: np.ndarray) -> float:
    """That two different rows hold the same value. Blanks are equal to each other."""
    counts = np.unique(values[:: 1 + len(values) // _SAMPLE_ROWS], return_counts=True)[1]
    rows = int(counts.sum())
    return max(1, int((counts * (counts - 1)).sum())) / max(1, rows * (rows - 1))


def share_equal(values: np.ndarray, pairs: Pairs) -> float:
    one, other = values[pairs[0]], values[pairs[1]]
    return float(np.mean((one == other) | ((one != one) & (other != other)))) if len(one) else 0.0


def agreement(values: np.ndarray, pairs: Pairs, expected: float | None = None) -> Agreement:
    """`expected` is the share of equal pairs to compare with; by default, that of any two rows."""
    expected = chance_of_equal(values) if expected is None else expected
    if expected >= 1 or not len(pairs[0]):
        return Agreement(0, 0)
    excess = share_equal(values, pairs) - expected
    variance = max(expected * (1 - expected), 1 / len(pairs[0])) / len(pairs[0])
    return Agreement(excess / (1 - expected), excess / math.sqrt(variance))


def agreement_within(groups: np.ndarray, values: np.ndarray) -> Agreement:
    return agreement(values, pairs_within(groups))


def disorder(values: np.ndarray, others: np.ndarray) -> float:
    """How often neighbours in the order of `values` differ in `others`: 0 if it decides them, 1 if it says nothing."""
    rows = np.random.default_rng(0).choice(len(values), min(len(values), _SAMPLE_ROWS), replace=False)
    ordered = rows[np.argsort(values[rows], kind="stable")]
    return 1 - agreement(others, (ordered[1:], ordered[:-1])).kappa
