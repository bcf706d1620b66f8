"""Deciding among the classic method's suggestions by their accuracy on the table itself.

The winner's own score would flatter it. So each fold is scored by the candidate that wins a trial among the other
folds' rows. One fit without two fifths of the rows serves the trials of both, so all five trials take ten fits.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from rowcast.history.candidates import EVERY
from rowcast.training.fitting.crossval import Outcome, cross_validate
from rowcast.training.fitting.dataset import Dataset
from rowcast.training.fitting.folds import sample_rows

_PARTS = 5  # Of ten folds, two make a part.


class Picks(NamedTuple):
    winner: str  # On all the trial's rows.
    by_fold: list[str]  # Each without that fold's rows.


def contest(
    dataset: Dataset, names: Sequence[str], rows: int, deadline: float, finished: Callable[[Outcome], object]
) -> Picks:
    """On about so many rows. Of equally accurate candidates the first is taken, which is the history's choice."""
    kept = sample_rows(dataset.examples.strata, rows, dataset.seed)
    examples, part_of = dataset.examples.take(kept), dataset.fold_of[kept] % _PARTS
    right = np.zeros((_PARTS, len(names)))  # In the trial that each part is left out of.
    parts = np.unique(part_of).tolist()
    for pair in combinations(parts if len(parts) > 2 else (), 2):
        split = Dataset(examples, dataset.encoding, np.isin(part_of, pair, invert=True).astype(int), dataset.seed)
        result = cross_validate(split, [EVERY[name] for name in names], 1, deadline, finished)
        if result.cut_short:
            break
        left_out = sum(pair) - part_of[result.rows]  # Each row counts in the trial that lacks the pair's other part.
        for outcome in result.outcomes:
            is_right = examples.task.loss.answers(outcome.scores).argmax(axis=1) == examples.y[result.rows]
            hits = np.bincount(left_out, is_right * examples.weights[result.rows], _PARTS)
            right[:, names.index(outcome.candidate.name)] += hits
    by_fold = [names[right[fold % _PARTS].argmax()] for fold in range(dataset.folds)]
    return Picks(names[right.sum(axis=0).argmax()], by_fold)
