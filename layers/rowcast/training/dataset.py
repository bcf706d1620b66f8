"""The encoded examples, cut into folds, with evidence (target encoding) learned inside them.

A training row's evidence comes from the other training folds, and a held-out row's from all training folds. So no
row's own label, and no held-out label, ever reaches its inputs.
"""

import numpy as np

from rowcast.learners.base import Fold
from rowcast.model.encoding import Bag, Encoding, Items
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Floats, Integers
from rowcast.training.features import column_roles
from rowcast.training.folds import mixed

_PRIOR_ROWS = 10  # An item counts as much as the class shares do once it has so many rows.


class Dataset:
    def __init__(self, examples: Examples, encoding: Encoding, fold_of: Integers, seed: int) -> None:
        self.examples, self.encoding, self.fold_of, self.seed = examples, encoding, fold_of, seed
        self.folds = int(self.fold_of.max()) + 1
        self._bags = [(items, items.bag(examples.values[items.field])) for items in encoding.items if items.evidence]
        self._counts = [self._count(items, bag) for items, bag in self._bags]
        self.evidence: dict[int, Floats] = {
            items.field: _table(counts.sum(axis=0)) for (items, _), counts in zip(self._bags, self._counts, strict=True)
        }
        bags = {items.field: bag for items, bag in self._bags}
        self.matrix = encoding.matrix(examples.values, self.evidence, examples.rows, bags)
        self.columns = column_roles(encoding, self.matrix)

    def held_out(self, fold: int) -> Integers:
        return np.flatnonzero(self.fold_of == fold)

    def fold(self, index: int) -> Fold:
        """With an index past the last fold, every row is for training."""
        seed = self.seed + index
        train, valid = mixed(np.flatnonzero(self.fold_of != index), self.examples.y, seed), self.held_out(index)
        valid = valid if len(valid) else train[:1]
        x, x_valid = self.matrix[train], self.matrix[valid]
        start = self.encoding.evidence_start
        for (items, bag), counts in zip(self._bags, self._counts, strict=True):
            others = counts.sum(axis=0) - counts[index : index + 1].sum(axis=0)
            tables = [_table(others if fold == index else others - counts[fold]) for fold in range(self.folds)]
            by_fold = bag._replace(items=bag.items + self.fold_of[bag.rows] * (items.count + 1))
            evidence = by_fold.evidence(np.concatenate(tables))
            columns = slice(start, start := start + len(items.evidence))
            x[:, columns], x_valid[:, columns] = evidence[train], evidence[valid]
        y, weights, groups = self.examples.y[train], self.examples.weights[train], self.examples.units[train]
        return Fold(x, y, x_valid, self.examples.classes, self.columns, seed, weights, groups)

    def _count(self, items: Items, bag: Bag) -> Floats:
        """(folds, items, classes with evidence + 1): the last column counts the rows of all other classes."""
        width = len(items.evidence) + 1
        column_of = np.full(self.examples.classes, width - 1)
        column_of[items.evidence] = np.arange(width - 1)
        cells = (self.fold_of[bag.rows] * (items.count + 1) + bag.items) * width + column_of[self.examples.y[bag.rows]]
        counts = np.bincount(cells, minlength=self.folds * (items.count + 1) * width)
        return counts.reshape(self.folds, -1, width).astype(np.float32)


def _table(counts: Floats) -> Floats:
    """How far each item moves each class's log-odds."""
    shares = (counts.sum(axis=0) + 0.5) / (counts.sum() + 0.5 * counts.shape[1])
    given = (counts + _PRIOR_ROWS * shares) / (counts.sum(axis=1, keepdims=True) + _PRIOR_ROWS)
    moves = np.log(given / (1 - given + 1e-7)) - np.log(shares / (1 - shares + 1e-7))
    return np.asarray(moves[:, :-1], dtype=np.float32)
