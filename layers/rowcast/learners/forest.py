"""Extra trees and random forests, grown by scikit-learn."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeRegressor

from rowcast.features.base import Matrix
from rowcast.history import families
from rowcast.learners.base import Fold, Learner, Stage
from rowcast.learners.binning import binned
from rowcast.learners.graph import Graph
from rowcast.learners.trees import Trees, mean_of_leaves

_MOST_LEAF_VALUES = 3000  # For a tree, which bounds the model's size.


class _State(NamedTuple):
    trees: Trees
    floor: Matrix | None  # Added to class shares before their logarithm is taken. An amount is its own score.


@dataclass(frozen=True)
class Forest(Learner):
    trees: int = 30  # For each fold.
    least_rows: int = 2  # In a leaf.
    column_share: float = 0.5
    random_splits: bool = True  # Otherwise each tree takes the best splits on a bootstrap sample.

    family = families.FOREST

    def stages(self, fold: Fold) -> Iterator[Stage]:
        columns = fold.columns.for_trees
        bins, x, valid = binned(fold)
        x, valid = np.asfortranarray(x[: self.family.most_rows, columns]), valid.take(columns, axis=1)
        # Squared error on 0/1 targets is the Gini criterion, and a regressor spends no time on checking labels.
        targets = fold.targets(len(x)).astype(np.float64)
        random = np.random.RandomState(fold.seed)
        parts, total = [], np.zeros((len(valid), fold.classes))
        with sklearn.config_context(skip_parameter_validation=True):
            for _ in range(self.trees):
                weights = fold.sample_weight(len(x))
                if not self.random_splits:
                    weights = fold.weights[: len(x)] * (random.poisson(1, len(x)) + (np.arange(len(x)) == 0))
                tree = DecisionTreeRegressor(
                    splitter="random" if self.random_splits else "best",
                    min_samples_leaf=max(fold.least_leaf, min(self.least_rows, len(x) // 40)),
                    min_samples_split=max(2, 6 * len(x) // _MOST_LEAF_VALUES),
                    max_features=max(1, round(min(self.column_share * len(columns), 3 * np.sqrt(len(columns))))),
                    random_state=random,
                ).fit(x, targets, weights, check_input=False)
                shares = tree.tree_.value[:, :, 0]
                shares = np.hstack([1 - shares, shares]) if fold.classes == 2 else shares
                total += shares[tree.tree_.apply(valid)]
                parts.append(Trees.of_sklearn(tree.tree_, columns, shares.astype(np.float32)))
        trees = bins.for_exact_values(Trees.joined(parts))
        if fold.is_amount:
            yield Stage((total / self.trees).astype(np.float32), _State(trees, None))
            return
        class_shares = fold.loss.answers(fold.prior[None])[0]
        floor = (0.004 + 0.02 * class_shares).astype(np.float32) / fold.outputs**0.5
        yield Stage(np.log(total / self.trees + floor).astype(np.float32), _State(trees, floor))

    def export(self, graph: Graph, states: Sequence[_State]) -> str:
        """The folds' trees form one forest, so here it is their shares that are averaged, not their scores."""
        shares = mean_of_leaves(graph, Trees.joined([state.trees for state in states]))
        floors = [state.floor for state in states if state.floor is not None]
        return graph.op("Log", graph.op("Add", shares, np.mean(floors, axis=0))) if floors else shares
