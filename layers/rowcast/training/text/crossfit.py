"""Fitting the text scores so that no row's own label, and no held-out label, reaches a row's scores.

The folds are gathered into five parts, since each fit is costly. While one part is held out, the rows of every other
part are scored by a fit that leaves out both. New rows get the fit on all parts.
"""

import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations
from typing import TypeVar

import numpy as np

from rowcast.features.base import Matrix
from rowcast.features.text import TextScores
from rowcast.model.runtime import cores
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Floats, Integers
from rowcast.training.fitting.blending import Blend, blend
from rowcast.training.fitting.folds import sample_rows
from rowcast.training.text.design import TextDesign
from rowcast.training.text.experts import Targets

T = TypeVar("T")
_PARTS = 5
_LEAST_GAIN = 0.005  # Of the held-out loss, and at least a standard error, for the encoder to be kept.
_LEAST_WORTH = 0.002  # Of the prior's loss. Where words alone are all but perfect, it is not worth its size and time.


class TextCrossFit:
    """`table` is for new rows. `scores` are for the examples."""

    def __init__(self, feature: TextScores, examples: Examples, fold_of: Integers, seed: int) -> None:
        self._rows = sample_rows(examples.strata, feature.fitted_rows, seed)
        self._sample = sample = examples.take(self._rows)
        self._part_of = fold_of % _PARTS
        self._parts = [np.flatnonzero(self._part_of[self._rows] == part) for part in range(self._part_of.max() + 1)]
        loss = examples.task.loss
        self._targets = Targets(loss, sample.y, sample.weights.astype(np.float32), loss.prior(sample.y, sample.weights))
        self._design = design = TextDesign(feature, sample.values, self._targets)
        parts = range(len(self._parts))
        whole, *fits = _map(lambda left_out: design.tables(self._without(left_out)), [[], *([part] for part in parts)])
        held_out = [[design.scores(rows, table) for table in fit] for rows, fit in zip(self._parts, fits, strict=True)]
        self._with_encoder = len(whole) > design.term_experts and self._encoder_helps(held_out)
        if not self._with_encoder:
            held_out = [scores[: design.term_experts] for scores in held_out]
        self.table = _combined(self._blend(held_out, parts).weights, whole)
        _fill_gaps(self.table[len(feature.vocabulary.common) : feature.vocabulary.size], seed)
        self._weights = [self._blend(held_out, set(parts) - {part}).weights for part in parts]
        tables = [_combined(weights, fit) for weights, fit in zip(self._weights, fits, strict=True)]
        self._scores = np.empty((len(tables), examples.rows, feature.outputs), dtype=np.float32)
        self._scores[:, self._rows] = [design.scores(np.arange(sample.rows), table) for table in tables]
        if len(others := np.setdiff1d(np.arange(examples.rows), self._rows, assume_unique=True)):
            scores = feature.scores(examples.take(others).values, np.hstack(tables))
            self._scores[:, others] = scores.reshape(len(others), len(tables), -1).swapaxes(0, 1)
        self._lock, self._is_nested = threading.Lock(), False

    def out_of_fold(self) -> Matrix:
        """Each row's scores from the fit without its own part."""
        return np.asarray(self._scores[self._part_of, np.arange(len(self._part_of))])

    def nested(self, held_out_fold: int) -> Matrix:
        """Each row's scores from a fit with neither its own part nor the held-out fold's."""
        with self._lock:
            if not self._is_nested:
                _map(self._score_pair, list(combinations(range(len(self._parts)), 2)))
                self._is_nested = True
        return np.asarray(self._scores[held_out_fold % _PARTS])

    def _score_pair(self, pair: tuple[int, int]) -> None:
        fit = self._design.tables(self._without(pair), self._with_encoder)
        for held_out, part in (pair, pair[::-1]):
            rows, table = self._parts[part], _combined(self._weights[held_out], fit)
            self._scores[held_out, self._rows[rows]] = self._design.scores(rows, table)

    def _without(self, parts: Iterable[int]) -> Integers:
        return np.flatnonzero(~np.isin(self._part_of[self._rows], list(parts)))

    def _blend(self, held_out: list[list[Matrix]], parts: Iterable[int]) -> Blend:
        """Of the experts, on these parts' held-out scores; on all, if these have no rows."""
        parts = [part for part in sorted(parts) if len(self._parts[part])] or range(len(self._parts))
        rows, targets = np.concatenate([self._parts[part] for part in parts]), self._targets
        by_expert = zip(*(held_out[part] for part in parts), strict=True)
        scores = [np.concatenate(one) + targets.prior for one in by_expert]
        bounds = np.unique(np.cumsum([0, *(len(self._parts[part]) for part in parts)]))
        return blend(targets.loss, scores, targets.y[rows], self._sample.weights[rows], bounds, targets.prior)

    def _encoder_helps(self, held_out: list[list[Matrix]]) -> bool:
        parts, (loss, y, weights, prior) = range(len(self._parts)), self._targets
        rows = np.concatenate(self._parts)
        both = self._sample.held_out(self._blend(held_out, parts).answers, rows)
        words = self._blend([scores[: self._design.term_experts] for scores in held_out], parts).answers
        without = loss.by_row(words, both.y)
        gains = without - loss.by_row(both.answers, both.y)
        guessing = loss.total_of_guessing(prior, y, weights) / float(weights.sum())
        return both.mean(gains) > max(
            _LEAST_GAIN * both.mean(without), _LEAST_WORTH * guessing, both.standard_error(gains)
        )


def _combined(weights: Floats, tables: Matrix) -> Matrix:
    return np.tensordot(weights.astype(np.float32), tables[: len(weights)], 1)


def _fill_gaps(shared: Matrix, seed: int) -> None:
    """A column that no rare term fell into gets a weight like the others', or it would show which terms were absent."""
    used, random = shared.any(axis=1), np.random.default_rng(seed)
    if used.any():
        drawn = random.choice(shared[used], (2, int(np.sum(~used))))
        shared[~used] = (drawn * random.normal(0, 0.5, (*drawn.shape[:2], 1))).sum(axis=0)


def _map(work: Callable[..., T], items: Iterable[object]) -> list[T]:
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(work, items))
