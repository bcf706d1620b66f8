"""The map and the reduce. Both take and give plain data, so they run unchanged in this process and on Spark."""

import math
import time
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rowcast.features.base import Matrix
from rowcast.tables.columns import Floats, Integers, Mask
from rowcast.training.selection.fitness import PRICE, RidgeEvaluator
from rowcast.training.selection.search import POPULATION, minimise

LEAST_ROWS = 50
_MOST_ROWS, _MOST_CELLS = 50_000, 5_000_000
_EVALUATIONS = 400
_SWEEPS = 3


class Verdict(NamedTuple):
    """One partition's result, with an entry for each field."""

    kept: Mask
    gains: Floats  # How much lower the loss of the kept fields is with this one than without it.


def search_partition(
    x: Matrix,
    y: Integers,
    inputs: Integers,
    fields: int,
    seed: int,
    seconds: float = math.inf,
    weights: Matrix | None = None,
) -> Verdict | None:
    """The map: the best subset for these rows, or None if they are too few, or all of one class.

    `x` is (rows, columns) from `Encoding.matrix`, `y` the classes' numbers, and `inputs` is `Encoding.inputs`.
    """
    deadline, random = time.monotonic() + seconds, np.random.default_rng(seed)
    rows = random.permutation(len(y))[: min(_MOST_ROWS, max(2000, _MOST_CELLS // max(1, x.shape[1])))]
    if len(rows) < LEAST_ROWS or len(np.unique(y[rows])) < 2 or not x.shape[1]:
        return None
    weights = np.ones(len(y), dtype=np.float32) if weights is None else weights
    evaluator = RidgeEvaluator(x[rows], y[rows], weights[rows], inputs, fields)
    promise = evaluator.promise()
    start = _informed(promise, random)
    found = minimise(lambda point: evaluator.fitness(point > 0.5), start, _EVALUATIONS, random, deadline=deadline)
    return _settled(evaluator, found.point > 0.5, promise, deadline)


def merge_verdicts(verdicts: Sequence[Verdict | None], fields: int) -> Mask:
    """The reduce: keep the fields whose gains, over all partitions, pay their price. All, if none does."""
    kept = sum((verdict.gains for verdict in verdicts if verdict), np.zeros(fields)) > PRICE
    return kept if kept.any() else ~kept


def _informed(promise: Floats, random: np.random.Generator) -> Floats:
    """Members that keep from a few to many of the most promising fields. At random, each would keep half the noise."""
    places = np.argsort(np.argsort(-promise, kind="stable")) + 0.5
    sizes = np.geomspace(1, max(2, min(200, 1.5 * np.sum(promise > 2))), POPULATION)
    points = 0.5 + 0.2 * np.log(random.permutation(sizes)[:, None] / places)
    return np.asarray((points + random.normal(0, 0.03, points.shape)).clip(0.1, 0.9))


def _settled(evaluator: RidgeEvaluator, kept: Mask, promise: Floats, deadline: float) -> Verdict:
    """Add or drop single fields while that helps, which also measures each one's gain. The weakest goes first."""
    gains = np.where(kept, 2 * PRICE, 0)
    order = evaluator.candidates[np.argsort(promise[evaluator.candidates], kind="stable")]
    for _ in range(_SWEEPS):
        before = kept.copy()
        for field in order.tolist():
            if time.monotonic() > deadline:
                return Verdict(kept, gains)
            kept[field] = False
            without = evaluator.loss(kept)
            kept[field] = True
            gains[field] = without - evaluator.loss(kept)
            kept[field] = gains[field] > PRICE
        if np.array_equal(before, kept):
            break
    return Verdict(kept, gains)
