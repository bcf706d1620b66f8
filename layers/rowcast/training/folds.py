"""Dividing rows into folds, and taking samples, with every class spread evenly and every unit kept whole."""

import numpy as np

from rowcast.tables.columns import Integers


def assign_folds(y: Integers, units: Integers, folds: int, seed: int) -> Integers:
    """Each row's fold, from 0 with none empty. There are fewer folds if there are fewer units."""
    _, first, unit_of, sizes = np.unique(units, return_index=True, return_inverse=True, return_counts=True)
    folds = min(folds, len(sizes))
    # Dealt like cards: by class, the large units first so that the folds come out even, otherwise at random.
    order = np.lexsort((np.random.default_rng(seed).random(len(sizes)), -np.log2(sizes).astype(int), y[first]))
    fold_of_unit = np.empty(len(sizes), dtype=np.intp)
    fold_of_unit[order] = np.arange(len(sizes)) % folds
    return fold_of_unit[unit_of]


def sample_rows(y: Integers, rows: int, seed: int) -> Integers:
    """About `rows` rows at random, in their order, with a few of every class however rare."""
    if rows >= len(y):
        return np.arange(len(y))
    shuffled = np.random.default_rng(seed).permutation(len(y))
    by_class = shuffled[np.argsort(y[shuffled], kind="stable")]
    counts = np.bincount(y)
    place = np.arange(len(y)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.sort(by_class[place < np.repeat(np.maximum(5, np.round(counts * rows / len(y))), counts)])
