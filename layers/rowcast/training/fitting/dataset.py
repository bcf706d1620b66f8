"""The encoded examples, cut into folds, with the supervised features cross-fitted inside them.

For a training row, such a feature learns from the other training folds, and for a held-out row from all training
folds. So no row's own label, and no held-out label, ever reaches its inputs.
"""

import numpy as np

from rowcast.features.base import Labels
from rowcast.features.encoding import Encoding
from rowcast.learners.base import Fold
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Integers
from rowcast.training.fitting.features import column_roles
from rowcast.training.fitting.folds import mixed


class Dataset:
    """`encoding` has what all the rows teach, which is what new rows are encoded with."""

    def __init__(self, examples: Examples, encoding: Encoding, fold_of: Integers, seed: int) -> None:
        self.examples, self.fold_of, self.seed = examples, fold_of, seed
        self.folds = int(self.fold_of.max()) + 1
        labels, supervised = Labels(examples.y, examples.weights, fold_of, self.folds), dict(encoding.supervised())
        self._statistics = {index: one.statistics(examples.values, labels) for index, one in supervised.items()}
        totals = {index: by_fold.sum(axis=0, keepdims=True) for index, by_fold in self._statistics.items()}
        self.encoding = encoding.with_tables({index: one.tables_of(totals[index]) for index, one in supervised.items()})
        self.matrix = self.encoding.matrix(examples.values)
        self.columns = column_roles(self.encoding, self.matrix)

    def held_out(self, fold: int) -> Integers:
        return np.flatnonzero(self.fold_of == fold)

    def fold(self, index: int) -> Fold:
        """With an index past the last fold, every row is for training."""
        examples, seed = self.examples, self.seed + index
        train, valid = mixed(np.flatnonzero(self.fold_of != index), examples.strata, seed), self.held_out(index)
        valid = valid if len(valid) else train[:1]
        x, x_valid = self.matrix[train], self.matrix[valid]
        for position, feature in self.encoding.supervised():
            by_fold = self._statistics[position].copy()
            by_fold[index : index + 1] = 0
            encoded = feature.look_up(examples.values, feature.tables_of(by_fold.sum(axis=0) - by_fold), self.fold_of)
            columns = self.encoding.spans[position]
            x[:, columns], x_valid[:, columns] = encoded[train], encoded[valid]
        weights, groups = examples.weights[train].astype(np.float32), examples.groups[train]
        return Fold(x, examples.y[train], x_valid, examples.task.loss, self.columns, seed, weights, groups)
