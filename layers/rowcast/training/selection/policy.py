"""When selection runs without being asked for.

`auto` already weighs its columns, and on the wide tables of the history, dropping some made it worse more often than
better: their columns are related, and each adds a little. What it does pay on is a table that is mostly unrelated
noise: with 200 such columns added, it did better on 7 of 8 history tables. docs/benchmarks.md has the figures.
"""

import numpy as np
import scipy.special

from rowcast.preparing.examples import Examples
from rowcast.settings import Settings
from rowcast.training.fitting.folds import sample_rows
from rowcast.training.fitting.parts import split

_WIDE = 100
_LEAST_ROWS = 500  # Fewer cannot tell weak columns from noise.
_MOSTLY = 0.75
_SAMPLE_ROWS, _SAMPLE_COLUMNS = 2000, 400


def wanted(examples: Examples, settings: Settings) -> bool:
    if settings.select_features is not None:
        return settings.select_features
    if settings.chosen_method != "auto":
        return settings.chosen_method == "deep"
    if len(examples.fields) < _WIDE or examples.rows < _LEAST_ROWS:
        return False
    return min(noise_shares(examples, settings.seed)) >= _MOSTLY


def noise_shares(examples: Examples, seed: int) -> tuple[float, float]:
    """The share of the columns that are related to no other, and the share that say nothing of the class.

    Like selection itself, this reads the training part only.
    """
    rows = split(examples, seed).training
    rows = rows[sample_rows(examples.strata[rows], _SAMPLE_ROWS, seed)]
    chosen = np.random.default_rng(seed).permutation(len(examples.fields))[:_SAMPLE_COLUMNS]
    x = np.array([examples.values[index].array[rows] for index in chosen], dtype=np.float64)
    x = np.nan_to_num(x).clip(-1e100, 1e100)
    x -= x.mean(axis=1, keepdims=True)
    x /= np.linalg.norm(x, axis=1, keepdims=True) + 1e-100
    related = len(rows) * np.square(x @ x.T - np.diag(np.square(x).sum(axis=1))).max(axis=1)
    classes = np.equal.outer(examples.strata[rows], np.unique(examples.strata[rows]))
    telling = len(rows) * (np.square(x @ classes) / classes.sum(axis=0)).sum(axis=1)
    # Both are chi-squared where the columns are noise. Half of such columns fall below the median, and few others do.
    lone = np.mean(related < scipy.special.chdtri(1, 0.05 / len(x)))
    return float(lone), min(1, 2 * float(np.mean(telling < scipy.special.chdtri(classes.shape[1] - 1, 0.5))))
