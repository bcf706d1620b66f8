"""The encoded examples, cut into folds, with the supervised features cross-fitted inside them.

For a training row, such a feature learns from the other training folds, and for a held-out row from all training
folds. So no row's own label, and no held-out label, ever reaches its inputs.
"""

import numpy as np

from rowcast.features.base import Labels
from rowcast.features.encoding import Encoding
from rowcast.features.text import TextScores
from rowcast.learners.base import Fold
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Integers
from rowcast.training.fitting.features import column_roles
from rowcast.training.fitting.folds import mixed
from rowcast.training.text.crossfit import TextCrossFit


class Dataset:
    """`encoding` has what all the rows teach, which is what new rows are encoded with.

    If no learner will train on the text scores, `nests_text=False` saves fitting them for the training rows.
    """

    def __init__(
        self, examples: Examples, encoding: Encoding, fold_of: Integers, seed: int, nests_text: bool = True
    ) -> None:
        self.examples, self.fold_of, self.seed = examples, fold_of, seed
        self.folds = int(self.fold_of.max()) + 1
        labels, supervised = Labels(examples.y, examples.weights, fold_of, self.folds), dict(encoding.supervised())
        self._statistics = {index: one.statistics(examples.values, labels) for index, one in supervised.items()}
        totals = {index: by_fold.sum(axis=0, keepdims=True) for index, by_fold in self._statistics.items()}
        tables = {index: one.tables_of(totals[index]) for index, one in supervised.items()}
        self._texts = {index: TextCrossFit(one, examples, fold_of, seed) for index, one in encoding.of_type(TextScores)}
        self._nests_text = nests_text
        self.encoding = encoding.with_tables(tables | {index: fit.table for index, fit in self._texts.items()})
        self.matrix = encoding.with_tables(tables).matrix(examples.values)
        for index, fit in self._texts.items():
            self.matrix[:, encoding.spans[index]] = fit.out_of_fold()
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
        for position, fit in self._texts.items() if self._nests_text and index < self.folds else ():
            x[:, self.encoding.spans[position]] = fit.nested(index)[train]
        weights, groups = examples.weights[train].astype(np.float32), examples.groups[train]
        return Fold(x, examples.y[train], x_valid, examples.task.loss, self.columns, seed, weights, groups)
