"""Screening many more columns than a table could bear, such as summaries of related tables, for the few that help.

Each is scored against the errors of a small model of the columns so far. It must be far beyond chance in every fold's
training rows, so no fold's own labels can bring a column in.
"""

import numpy as np
import scipy.special

from rowcast.preparing.examples import Examples
from rowcast.preparing.related.choosing import Offer
from rowcast.tables.columns import Floats, Integers
from rowcast.training.construction.baseline import Baseline
from rowcast.training.construction.residuals import BINS, Residuals, quantile_bins
from rowcast.training.fitting.features import plain_encoding
from rowcast.training.fitting.folds import assign_folds, sample_rows

_LEAST_GROUPS, _MOST_ROWS = 150, 10_000
_FOLDS = 5
_MERGED = 4  # Neighbouring bins. Fewer see a steady rise sooner.
_FALSE_ALARMS = 0.1  # At most this is the chance that luck brings any column of a table in.
_MOST_KEPT = 16


def helpful_columns(examples: Examples, offer: Offer, seed: int) -> list[str]:
    """One at a time, the column that explains most of what is left, while that is more than luck would."""
    rows = sample_rows(examples.strata, _MOST_ROWS, seed)
    sample, fold_of = examples.take(rows), assign_folds(examples.strata, examples.groups, _FOLDS, seed)[rows]
    if len(np.unique(sample.groups)) < _LEAST_GROUPS:
        return []
    bins = {name: _coarse_bins(values) for name, values in offer(sample.source_rows)}
    if not bins:
        return []
    residuals = Residuals.of(Baseline.of(sample, plain_encoding(sample), seed).errors, fold_of, sample.groups)
    least = scipy.special.chdtri((BINS // _MERGED + 1) * residuals.outputs, _FALSE_ALARMS / len(bins))
    chosen: list[str] = []
    while len(chosen) < _MOST_KEPT:
        strengths = {name: strength for name in bins if (strength := residuals.of_bins(bins[name])) > least}
        if not strengths:
            break
        chosen.append(best := max(strengths, key=strengths.__getitem__))
        residuals, bins = residuals.less(bins[best]), {name: bins[name] for name in strengths if name != best}
    return chosen


def _coarse_bins(values: Floats) -> Integers:
    """The lowest value, which is often a count of none, has a bin to itself."""
    is_lowest = values == np.fmin.reduce(values)
    return np.where(is_lowest, 0, 1 + quantile_bins(np.where(is_lowest, np.nan, values)) // _MERGED).astype(np.int8)
