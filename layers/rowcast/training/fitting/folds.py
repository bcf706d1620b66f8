"""Dividing rows into folds, and taking samples, with every class spread evenly and every group kept whole."""

import numpy as np

from rowcast.tables.columns import Integers


def assign_folds(y: Integers, groups: Integers, folds: int, seed: int) -> Integers:
    """Each row's fold, from 0 with none empty. There are fewer folds if there are fewer groups."""
    _, first, group_of, sizes = np.unique(groups, return_index=True, return_inverse=True, return_counts=True)
    folds = min(folds, len(sizes))
    # Dealt like cards: by class, the large groups first so that the folds come out even, otherwise at random.
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -np.log2(sizes).astype(int), y[first]))
    fold_of_group = np.empty(len(sizes), dtype=np.intp)
    fold_of_group[order] = np.arange(len(sizes)) % folds
    return fold_of_group[group_of]


def sample_rows(y: Integers, rows: int, seed: int) -> Integers:
    """About `rows` rows at random, in their order, with a few of every class however rare."""
    if rows >= len(y):
        return np.arange(len(y))
    by_class, place, size = _shuffled_by_class(np.arange(len(y)), y, seed)
    return np.sort(by_class[place < np.maximum(5, np.round(size * rows / len(y)))])


def mixed(rows: Integers, y: Integers, seed: int) -> Integers:
    """The rows at random, but with each class spread evenly, so that a learner that takes only the first sees all."""
    by_class, place, size = _shuffled_by_class(rows, y, seed)
    return np.asarray(by_class[np.argsort(place / size, kind="stable")])


def _shuffled_by_class(rows: Integers, y: Integers, seed: int) -> tuple[Integers, Integers, Integers]:
    """The rows, class after class; and for each, its place in its class and that class's size."""
    rows = np.random.default_rng(seed).permutation(rows)
    counts = np.bincount(y[rows])
    place = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    return rows[np.argsort(y[rows], kind="stable")], place, np.repeat(counts, counts)
