"""Training, validation and test parts, for the steps that cannot afford a fit in every fold."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rowcast.features.encoding import Encoding
from rowcast.learners.base import Fold
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Integers
from rowcast.training.fitting.dataset import Dataset
from rowcast.training.fitting.folds import assign_folds

_SHARES = 7
_ENCODING_FOLDS = 5


class Parts(NamedTuple):
    """Five sevenths of the rows, one and one. A group is never parted."""

    training: Integers
    validation: Integers
    test: Integers


def split(examples: Examples, seed: int) -> Parts:
    share = assign_folds(examples.strata, examples.groups, _SHARES, seed)
    last = share.max()
    return Parts(np.flatnonzero(share < last - 1), np.flatnonzero(share == last - 1), np.flatnonzero(share == last))


def for_training(examples: Examples, encoding: Encoding, seed: int) -> tuple[Fold, Encoding]:
    """All the rows, shuffled and encoded without their own labels; and the encoding for other rows.

    The steps that use this compare classes, so the fold has an amount as its strata.
    """
    dataset = Dataset(examples, encoding, assign_folds(examples.strata, examples.groups, _ENCODING_FOLDS, seed), seed)
    fold = dataset.fold(dataset.folds)
    return replace(fold, y=examples.task.strata(fold.y)), dataset.encoding
