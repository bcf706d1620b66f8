"""Gradient-boosted trees by LightGBM, from the class shares or from the additive curves."""

import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from rowcast.features.base import Matrix
from rowcast.history import families
from rowcast.learners.base import Fold, Learner, Stage
from rowcast.learners.basis import relevance
from rowcast.learners.binning import Bins, binned
from rowcast.learners.graph import Graph
from rowcast.learners.linear import Additive, Linear, export_additive
from rowcast.learners.trees import Trees, sum_of_trees
from rowcast.tables.columns import Floats, Integers, Targets

_TREE_LINES = re.compile(r"\n(num_leaves|split_feature|threshold|left_child|right_child|leaf_value)=(.*)")
_START_STRENGTHS = (40, 10)
_thread = threading.local()


class _State(NamedTuple):
    booster: lightgbm.Booster
    rounds: int
    bins: Bins
    columns: Integers
    pairs: Integers  # (pairs, 3): two columns, and the sign with which the second is added to the first.
    start: Additive | Matrix


@dataclass(frozen=True)
class Boosting(Learner):
    leaves: int = 8
    rate: float = 0.1
    rounds: int = 300
    least_rows: int = 10  # In a leaf.
    random_splits: bool = False
    column_share: float = 0.6
    row_share: float = 1
    l2: float = 3
    bins: int = 255
    paired: int = 0  # This many relevant measures are also added to and subtracted from each other.
    from_curves: bool = False

    family = families.BOOSTING
    patience = 2

    def stages(self, fold: Fold) -> Iterator[Stage]:
        columns, pairs = fold.columns.for_trees, self._pairs(fold)
        start = list(Linear().path(fold, _START_STRENGTHS))[-1] if self.from_curves else fold.prior
        parameters, coarse = self._parameters(fold), binned(fold)

        def dataset(x: Matrix, coarsened: Matrix, y: Targets, **options: Any) -> lightgbm.Dataset:
            inputs = coarsened.take(columns, axis=1)
            if len(pairs):
                inputs = np.hstack([inputs, x[:, pairs[:, 0]] + x[:, pairs[:, 1]] * pairs[:, 2].astype(np.float32)])
            scores = start.scores(x) if isinstance(start, Additive) else np.tile(start, (len(x), 1))
            scores = scores[:, 0] if fold.outputs == 1 else scores
            return lightgbm.Dataset(inputs, y.astype(np.float32), init_score=scores, params=parameters, **options)

        train = dataset(fold.x, coarse.x, fold.y, weight=fold.sample_weight())
        booster = lightgbm.Booster(parameters, train)
        unlabelled = np.zeros(len(fold.valid), dtype=int)
        booster.add_valid(dataset(fold.valid, coarse.valid, unlabelled, reference=train), "valid")
        rounds = 0
        while rounds < self.rounds:
            _silence_this_thread()
            for _ in range(min(self.rounds - rounds, max(5, rounds // 5))):
                booster.update()
                rounds += 1
            state = _State(booster, booster.current_iteration(), coarse.bins, columns, pairs, start)
            yield Stage(_valid_scores(booster, fold), state)

    def _parameters(self, fold: Fold) -> dict[str, Any]:
        return fold.loss.objective() | {
            "num_leaves": self.leaves,
            "learning_rate": self.rate,
            "min_data_in_leaf": max(fold.least_leaf, min(self.least_rows, len(fold.x) // (8 * fold.classes))),
            "min_sum_hessian_in_leaf": 0.01,
            "max_delta_step": 3,  # A rare class's leaves have next to no curvature, and would overshoot.
            "extra_trees": self.random_splits,
            "feature_fraction_bynode" if len(fold.columns.for_trees) < 12 else "feature_fraction": self.column_share,
            "bagging_fraction": self.row_share if len(fold.x) > 30 else 1,
            "bagging_freq": 1,
            "lambda_l2": self.l2 * min(1, 4 / fold.classes),
            "max_bin": min(self.bins, max(15, len(fold.x) // 12)),
            "min_data_in_bin": 1,
            "bin_construct_sample_cnt": 20_000,
            "feature_pre_filter": False,
            "use_missing": False,
            "metric": "None",
            "seed": fold.seed,
            "num_threads": 1,
            "force_col_wise": True,
            "deterministic": True,
            "verbosity": -1,
        }

    def _pairs(self, fold: Fold) -> Integers:
        measures = fold.columns.smooth_measures
        ranked = measures[np.argsort(-relevance(fold)[measures], kind="stable")] if self.paired else measures
        pairs = [
            (first, second, sign)
            for first, second in combinations(sorted(ranked[: self.paired]), 2)
            for sign in (1, -1)
        ]
        return np.array(pairs, dtype=np.intp).reshape(-1, 3)

    def export(self, graph: Graph, states: Sequence[_State]) -> str:
        pairs, places = np.unique(np.concatenate([state.pairs for state in states]), axis=0, return_inverse=True)
        parts = []
        for state, own in zip(states, np.split(places, len(states)), strict=True):
            trees = _trees(state.booster.model_to_string(state.rounds))
            columns = np.concatenate([state.columns, graph.width + own])
            trees = trees._replace(features=columns[trees.features], leaves=trees.leaves / len(states))
            parts.append(state.bins.for_exact_values(trees))
        x = graph.x
        if len(pairs):
            second = graph.op("Mul", graph.columns(pairs[:, 1]), pairs[:, 2].astype(np.float32))
            x = graph.op("Concat", x, graph.op("Add", graph.columns(pairs[:, 0]), second), axis=1)
        trees = Trees.joined(parts)
        outputs = states[0].booster.num_model_per_iteration()
        scores = sum_of_trees(graph, x, trees, np.arange(len(trees.splits)) % outputs, outputs)
        starts: list[Any] = [state.start for state in states]
        return graph.op("Add", scores, export_additive(graph, starts) if self.from_curves else np.mean(starts, axis=0))


def _silence_this_thread() -> None:
    """LightGBM's log level belongs to the thread that last parsed parameters, and a stage may run on any other."""
    if not getattr(_thread, "is_silent", False):
        lightgbm.Dataset(np.zeros((1, 1)), params={"verbosity": -1, "num_threads": 1}).construct()
        _thread.is_silent = True


def _valid_scores(booster: lightgbm.Booster, fold: Fold) -> Floats:
    """LightGBM keeps the validation rows' answers up to date, but shows them only to a metric."""
    seen = []

    def keep(means: np.ndarray, _: lightgbm.Dataset) -> tuple[str, float, bool]:
        seen.append(fold.loss.link(means.reshape(len(fold.valid), -1)))
        return "", 0, False

    booster.eval_valid(keep)
    return seen[0].astype(np.float32)


def _trees(text: str) -> Trees:
    """From LightGBM's text format, which is many times quicker to get and to read than its JSON."""
    lines: dict[str, list[str]] = {}
    for name, numbers in _TREE_LINES.findall(text):
        lines.setdefault(name, []).append(numbers)

    def array(name: str, kind: type) -> np.ndarray:
        return np.array(" ".join(lines[name]).split(), dtype=kind)

    return Trees(
        array("num_leaves", int) - 1,
        array("split_feature", int),
        array("threshold", float),
        array("left_child", int),
        array("right_child", int),
        array("leaf_value", float),
    )
