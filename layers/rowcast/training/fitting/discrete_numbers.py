"""Numbers that act like categories: a branch's number, a list price. Each value is then target-encoded."""

import numpy as np

from rowcast.features.encoding import Encoding
from rowcast.limits import LEAST_HOLDERS
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Floats, Integers

_ROWS = 50_000
_MOST_FIELDS = 80
_LEAST_VALUES, _LEAST_REPEATS = 12, 4
_LEAST_ROUGHNESS, _LEAST_DEVIATIONS = 1.4, 4


def with_discrete_numbers(encoding: Encoding, examples: Examples, fold_of: Integers) -> Encoding:
    """A field qualifies only if every fold's training rows show it, so held-out labels can never bring one in."""
    rows = np.sort(
        np.unique(examples.groups, return_index=True)[1]
    )  # Copies of a row would make any value seem to matter.
    rows = rows[:: max(1, len(rows) // _ROWS)]
    y, fold_of, folds = examples.strata[rows], fold_of[rows], int(fold_of.max()) + 1
    found, classes = [], examples.stratum_count
    for index, field in enumerate(examples.fields if len(examples.fields) <= _MOST_FIELDS else ()):
        if field.kind != "number":
            continue
        numbers = examples.values[index].array[rows]
        known = np.isfinite(numbers)
        levels, codes = np.unique(numbers[known], return_inverse=True)
        if _LEAST_VALUES <= len(levels) <= len(codes) / _LEAST_REPEATS:
            cells = (fold_of[known] * len(levels) + codes) * classes + y[known]
            counts = np.bincount(cells, minlength=folds * len(levels) * classes).reshape(folds, len(levels), -1)
            named = levels[np.bincount(codes) >= LEAST_HOLDERS].tolist()
            if named and all(_is_rough(counts.sum(axis=0) - held_out) for held_out in counts):
                found.append(examples.task.target_encoding(index, len(named), levels=named))
    return Encoding(features=encoding.features + found)


def _is_rough(counts: Integers) -> bool:
    """Whether the class shares at a value stray from the mean of its two neighbours' far more than chance explains."""
    counts = counts[counts.sum(axis=1) > 0]
    if len(counts) < _LEAST_VALUES:
        return False
    sizes = counts.sum(axis=1, keepdims=True)
    shares: Floats = counts / sizes
    nearby = (counts[:-2] + counts[1:-1] + counts[2:]) / (sizes[:-2] + sizes[1:-1] + sizes[2:])
    variances = nearby * (1 - nearby) * (1 / sizes[1:-1] + 0.25 / sizes[:-2] + 0.25 / sizes[2:])
    strays = np.square(shares[1:-1] - (shares[:-2] + shares[2:]) / 2)[variances > 0] / variances[variances > 0]
    roughness = float(np.minimum(strays, 16).mean()) if len(strays) else 0  # One sharp step is not roughness.
    return roughness > max(_LEAST_ROUGHNESS, 1 + _LEAST_DEVIATIONS * (8 / max(1, len(strays))) ** 0.5)
