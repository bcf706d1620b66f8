"""The search for constructed features. It counts work, and never reads the clock.

A small model answers each half of a sample from the other half. Candidates are scored against its errors, as in
OpenFE, and those far beyond chance are given to the same model. They are kept if its held-out loss clearly falls.
Both tests must be passed in every fold's training rows, so no fold's own labels can bring a feature in.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from itertools import combinations

import numpy as np
import scipy.special

from rowcast.features.base import Feature
from rowcast.features.crosses import Cross, combination_hashes
from rowcast.features.encoding import Encoding
from rowcast.limits import LEAST_HOLDERS
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Integers
from rowcast.training.construction.baseline import Baseline
from rowcast.training.construction.candidates import crossable, numeric_candidates
from rowcast.training.construction.residuals import BINS, Residuals, quantile_bins, rough_strengths
from rowcast.training.fitting.features import side_by_side
from rowcast.training.fitting.folds import sample_rows

_LEAST_ROWS, _LEAST_GROUPS = 1000, 20
_MOST_WIDTH = 400  # Columns of the matrix.
_FOLDS = 5  # Of ten, two are left out at a time.
_FALSE_ALARMS = 0.1  # At most this is the chance that luck takes any formula of a table past the first test.
_ROUGH_ROWS, _ROUGH_BATCH = 640, 256
_LEAST_CELLS = 40  # A tree finds a cross of fewer by itself.
_STRONG, _FAINT = 4, 0.5  # Standard errors.
_LEAST_FAINT = 8
_EXTENDED = 4  # So many of the strongest crosses are tried with a further input.
_ENCODED_CLASSES = 3

Inputs = tuple[int, ...]


@dataclass(frozen=True)
class Limits:
    """How wide the search is. Its cost grows about as `effort` does."""

    rows: int
    numbers: int  # Those that are paired.
    shortlist: int
    formulas: int  # The most that are kept.
    crossed: int  # Inputs.
    crosses: int  # The most that are kept.

    @classmethod
    def of(cls, effort: float, outputs: int) -> "Limits":
        root = math.sqrt(effort)
        return cls(
            rows=int(24_000 * effort / outputs),
            numbers=int(70 * root / math.sqrt(min(outputs, 3))),
            shortlist=int(48 * root),
            formulas=min(20, int(12 * root)),
            crossed=min(20, int(10 * root)),
            crosses=min(48, int(32 * root)),
        )


def with_constructed(encoding: Encoding, examples: Examples, fold_of: Integers, seed: int, effort: float) -> Encoding:
    """`effort` is 1 by default, and 0 for no search."""
    limits = Limits.of(effort, examples.task.loss.outputs)
    if min(examples.rows, limits.rows) < _LEAST_ROWS or len(examples.fields) < 2 or encoding.width > _MOST_WIDTH:
        return encoding
    rows = sample_rows(examples.strata, limits.rows, seed)
    sample, fold_of = examples.take(rows), fold_of[rows] % _FOLDS
    if len(np.unique(sample.groups)) < _LEAST_GROUPS:
        return encoding
    baseline = Baseline.of(sample, encoding, seed)
    for choose in (partial(_formulas, seed=seed), partial(_crosses, whole=examples)):
        if chosen := choose(baseline, Residuals.of(baseline.errors, fold_of, sample.groups), limits):
            wider = side_by_side([*encoding.features, *chosen])
            if (trial := Baseline.of(sample, wider, seed)).beats(baseline, fold_of):
                encoding, baseline = wider, trial
    return encoding


def _formulas(baseline: Baseline, residuals: Residuals, limits: Limits, seed: int) -> list[Feature]:
    """One at a time, the candidate that explains most of what is left, while that is more than luck would."""
    sample = baseline.examples
    candidates = numeric_candidates(sample, baseline.relevant, limits.numbers)
    least = scipy.special.chdtri(BINS * residuals.outputs, _FALSE_ALARMS / max(1, len(candidates)))
    if len(candidates) > limits.shortlist:
        rows, errors = residuals.informative(_ROUGH_ROWS, seed)
        few = sample.take(rows).values
        batches = (candidates[start : start + _ROUGH_BATCH] for start in range(0, len(candidates), _ROUGH_BATCH))
        rough = np.concatenate([rough_strengths([one.raw(few) for one in batch], errors) for batch in batches])
        candidates = [candidates[index] for index in np.argsort(-rough, kind="stable")[: limits.shortlist]]
    bins = {index: quantile_bins(one.raw(sample.values)) for index, one in enumerate(candidates)}
    chosen: list[Feature] = []
    while len(chosen) < limits.formulas:
        strengths = {index: strength for index in bins if (strength := residuals.of_bins(bins[index])) > least}
        if not strengths:
            break
        best = max(strengths, key=strengths.__getitem__)
        chosen.append(candidates[best].standardised(sample.values))
        residuals, bins = residuals.less(bins[best]), {index: bins[index] for index in strengths if index != best}
    return chosen


def _crosses(baseline: Baseline, residuals: Residuals, limits: Limits, whole: Examples) -> list[Feature]:
    """The combinations whose rows clearly err alike. Where most do so faintly, which luck would not give, all those."""
    inputs = crossable(whole, baseline.relevant)[: limits.crossed]
    tried = _CrossStrengths(baseline.examples, residuals)
    tried.add((index,) for index in inputs if whole.fields[index].kind == "number")
    tried.add(combinations(sorted(inputs), 2))
    chosen = strong = tried.above(_STRONG)
    if len(faint := tried.above(_FAINT)) >= max(_LEAST_FAINT, len(tried.strengths) / 2):
        chosen = faint
    for parent in strong[:_EXTENDED]:
        children = [tuple(sorted({*parent, index})) for index in inputs]
        tried.add(children)
        chosen = chosen + [one for one in tried.above(tried.strengths[parent]) if one in children and one not in chosen]
    encoder = partial(whole.task.target_encoding, 0, most_classes=_ENCODED_CLASSES)
    return [Cross.of(list(one), whole.values, LEAST_HOLDERS, encoder) for one in chosen[: limits.crosses]]


class _CrossStrengths:
    """Of the crosses tried so far. One that divides the rows just as an earlier one did is passed over."""

    def __init__(self, sample: Examples, residuals: Residuals) -> None:
        self._sample, self._residuals = sample, residuals
        self._divisions: set[tuple[int, int]] = set()
        self.strengths: dict[Inputs, float] = {}

    def add(self, candidates: Iterable[Inputs]) -> None:
        for inputs in candidates:
            cells = np.unique(combination_hashes(self._sample.values, inputs), return_inverse=True)[1]
            sizes = np.bincount(cells)
            division = len(sizes), int(sizes[cells] @ np.arange(len(cells)))  # The same however cells are numbered.
            if len(sizes) >= _LEAST_CELLS and division not in self._divisions:
                self._divisions.add(division)
                self.strengths[inputs] = self._residuals.of_cells(cells)

    def above(self, least: float) -> list[Inputs]:
        """The strongest first."""
        found = [inputs for inputs, strength in self.strengths.items() if strength > least]
        return sorted(found, key=self.strengths.__getitem__, reverse=True)
