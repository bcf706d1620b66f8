"""Carrying a plain trend past the training rows, which trees and bounded curves cannot do by themselves."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import scipy.linalg

from rowcast.features.base import Matrix
from rowcast.features.calendar import waves
from rowcast.learners.base import CROWD, Fold, Stage, Wrapper
from rowcast.learners.graph import Graph
from rowcast.tables.columns import Floats, Integers, Mask

_CLEARLY = 3  # Standard errors.
_MOST_RATIO = 3  # Between the slopes of the period and of its halves.
_MOST_ROWS, _MOST_TERMS, _ROWS_A_TERM = 5000, 60, 4
_RANK_TOLERANCE = 1e-5
_MOVES_WITH_TIME = 0.6  # A correlation. That of the season with two years is 0.5.
_CLEAR_GAIN = 0.1  # Of the squared error that one straight slope for all leaves.
_LEAST_GROWTH, _MOST_GROWTH = 0.02, 3  # Logarithms of the factor over half the period.


class Slopes(NamedTuple):
    """For each of the matrix's `times`, a slope for all rows, and what a category's own column adds to it."""

    times: Integers
    shared: Matrix  # (times,)
    own: Matrix  # (columns, times)
    growth: float  # The rate at which the slopes themselves grow; 0 for straight lines.

    def rise(self, x: Matrix) -> Matrix:
        slopes = x @ self.own + self.shared
        return np.asarray((_compounded(x[:, self.times], self.growth) * slopes).sum(axis=1, keepdims=True))

    def export(self, graph: Graph) -> str:
        times = graph.columns(self.times)
        if self.growth:
            times = graph.op(
                "Div", graph.op("Sub", graph.op("Exp", graph.op("Mul", times, self.growth)), 1.0), self.growth
            )
        slopes = graph.op("Add", graph.op("MatMul", graph.x, self.own), self.shared)
        return graph.op("ReduceSum", graph.op("Mul", times, slopes), [1])


def _compounded(time: Floats, growth: float) -> Floats:
    return np.asarray(np.expm1(growth * time) / growth) if growth else time


@dataclass(frozen=True)
class Detrended(Wrapper):
    """The `inner` learner learns what a straight line in time, or growth by a steady percentage, leaves over."""

    def stages(self, fold: Fold) -> Iterator[Stage]:
        slopes, level = fold.shared("detrended", lambda: _detrended(fold))
        rise = slopes.rise(fold.valid)
        for stage in self.inner.stages(level):
            yield Stage(stage.scores + rise, (slopes, stage.state))

    def export(self, graph: Graph, states: Sequence[tuple[Slopes, Any]]) -> str:
        scores = self.inner.export(graph, [state for _, state in states])
        rises = [slopes.export(graph) for slopes, _ in states if slopes.shared.any() or slopes.own.any()]
        return (
            graph.op("Add", scores, graph.op("Div", graph.op("Sum", *rises), float(len(states)))) if rises else scores
        )


class _Series(NamedTuple):
    time: Floats
    y: Floats
    weights: Floats

    def take(self, rows: Mask) -> "_Series":
        return _Series(*(array[rows] for array in self))

    def centred(self, values: Floats) -> Floats:
        return np.asarray(values - np.average(values, axis=0, weights=self.weights))

    def correlations(self, terms: Floats, values: Floats) -> Floats:
        terms, values = self.centred(terms), self.centred(values)
        return np.asarray(np.abs(values @ terms) / (np.linalg.norm(terms, axis=0) * np.linalg.norm(values) + 1e-12))

    def strongest(self, terms: Floats, values: Floats) -> Integers:
        """The positions of the terms that go best with the values, and no more than the rows can bear."""
        return np.argsort(-self.correlations(terms, values))[: min(_MOST_TERMS, len(values) // _ROWS_A_TERM)]

    def apart_from_time(self, x: Matrix, columns: Integers) -> Integers:
        return np.asarray(columns[self.correlations(x[:, columns], self.time) < _MOVES_WITH_TIME])

    def coefficients(self, terms: Floats, values: Floats) -> Floats:
        """By least squares, with an intercept that is not returned."""
        roots = np.sqrt(self.weights)
        design = self.centred(terms) * roots[:, None]
        return np.asarray(np.linalg.lstsq(design, self.centred(values) * roots, rcond=_RANK_TOLERANCE)[0])

    def gain(self, slope: float) -> float:
        """How much less the squared error is with this slope than with none."""
        time, y = self.centred(self.time), self.centred(self.y)
        return float(self.weights @ (np.square(y) - np.square(y - slope * time)))

    def plain_slope(self) -> float:
        """0 unless the period and both its halves show about the same slope, as a season, step or turn does not."""
        middle = np.quantile(np.unique(self.time), 0.5, method="lower")
        whole = self.clear_slope()
        halves = [self.take(rows).clear_slope() for rows in (self.time <= middle, self.time >= middle)]
        sizes = np.sign(whole) * np.array([whole, *halves])
        return whole if sizes.max() < _MOST_RATIO * sizes.min() else 0

    def clear_slope(self) -> float:
        if len(self.time) < CROWD or not np.ptp(self.time):
            return 0
        time, y = self.centred(self.time), self.centred(self.y)
        spread = float(self.weights @ np.square(time))
        slope = float(self.weights @ (time * y)) / spread
        error = float(np.linalg.norm(self.weights * time * (y - slope * time))) / spread
        return slope if abs(slope) > _CLEARLY * error else 0


def _detrended(fold: Fold) -> tuple[Slopes, Fold]:
    """The slopes, which are 0 but along the time that explains the most; and the level fold."""
    fits = [_line_or_growth(index, fold) for index in range(len(fold.columns.trends))]
    slopes = max(fits, key=lambda fit: fit.gain).slopes
    return slopes, replace(fold, y=fold.y - slopes.rise(fold.x)[:, 0], _shared={}, _lock=threading.RLock())


class _Fit(NamedTuple):
    slopes: Slopes
    gain: float  # The squared error that they save ...
    left: float  # ... and leave.


def _line_or_growth(index: int, fold: Fold) -> _Fit:
    """Growth is at the rate of the amounts' logarithm, so it has no more freedom than a line. It must clearly win."""
    time = fold.x[:, fold.columns.trends[index]]
    series = _Series(*(one[:_MOST_ROWS].astype(np.float64) for one in (time, fold.y, fold.weights)))
    best, sizes = _along(index, series, 0, fold), series._replace(y=series.y - fold.loss.floor)
    if not (np.isfinite(sizes.y) & (sizes.y > 0)).all():
        return best
    logarithms = series._replace(y=np.log(sizes.y))
    effects = _other_effects(logarithms, fold)
    rate = logarithms._replace(y=logarithms.y - effects).plain_slope()
    if not _LEAST_GROWTH < abs(rate) < _MOST_GROWTH:
        return best
    in_proportion = (_in_proportion(index, sizes, growth, np.exp(effects), fold) for growth in (0, rate))
    for fit in (_along(index, series, rate, fold), *in_proportion):
        if fit.gain > 0 and fit.left < (1 - _CLEAR_GAIN) * best.left:
            best = fit
    return best


def _no_slopes(growth: float, fold: Fold) -> Slopes:
    count = len(fold.columns.trends)
    shared, own = np.zeros(count, np.float32), np.zeros((fold.x.shape[1], count), np.float32)
    return Slopes(fold.columns.trends, shared, own, growth)


def _in_proportion(index: int, sizes: _Series, growth: float, factors: Floats, fold: Fold) -> _Fit:
    """The seasons and the other inputs multiply the trend, so that a busy month rises by more than a quiet one.

    It gains nothing if the same factors do as well with the trend added to them.
    """
    x, slopes, time = fold.x[:_MOST_ROWS], _no_slopes(growth, fold), _compounded(sizes.time, growth)
    for again in (True, False):  # The factors were found beside steady growth, and are found again beside this trend.
        series = _Series(time, sizes.y / factors, sizes.weights * np.square(factors))
        slope = series.clear_slope()
        trend = np.average(series.y, weights=series.weights) + slope * series.centred(time)
        if again and trend.min() > 0:
            factors = np.exp(_other_effects(sizes._replace(y=np.log(sizes.y / trend)), fold))
    columns = sizes.apart_from_time(x, fold.columns.for_smooth)
    columns = columns[sizes.strongest(x[:, columns], factors)]
    slopes.own[columns, index] = own = sizes.coefficients(x[:, columns], slope * factors)
    slopes.shared[index] = np.average(slope * factors - x[:, columns] @ own, weights=sizes.weights)
    left, apart = float(series.weights @ np.square(series.y - trend)), np.column_stack([factors, time])
    left_apart = sizes.weights @ np.square(sizes.centred(sizes.y - apart @ sizes.coefficients(apart, sizes.y)))
    return _Fit(slopes, series.gain(slope) if left < left_apart else 0, left)


def _along(index: int, series: _Series, growth: float, fold: Fold) -> _Fit:
    """One slope, or one for each category of an input, such as each shop."""
    x, slopes = fold.x[:_MOST_ROWS], _no_slopes(growth, fold)
    series = series._replace(time=_compounded(series.time, growth))
    series = series._replace(y=series.y - _other_effects(series, fold))
    slopes.shared[index] = shared = series.plain_slope()
    best, total = series.gain(shared), float(series.weights @ np.square(series.centred(series.y)))
    needed = best + _CLEAR_GAIN * (total - best)
    for columns in _categories(x, fold):
        parts = [series.take(rows) for rows in (*(x[:, columns] == 1).T, x[:, columns].sum(axis=1) == 0)]
        *own, rest = found = [part.plain_slope() if len(part.y) >= 4 * CROWD else shared for part in parts]
        if (gain := sum(part.gain(slope) for part, slope in zip(parts, found, strict=True) if len(part.y))) > needed:
            best = needed = gain
            slopes.own[:], slopes.shared[index] = 0, rest
            slopes.own[columns, index] = np.array(own) - rest
    return _Fit(slopes, best, total - best)


def _other_effects(series: _Series, fold: Fold) -> Floats:
    """What the seasons and the other inputs add, by one linear fit beside the time. They would hide its slope."""
    x, columns = fold.x[:_MOST_ROWS], fold.columns
    of_dates = np.isin(columns.owners, columns.owners[columns.trends])
    others = series.apart_from_time(x, columns.for_smooth[~of_dates[columns.for_smooth]])
    cycles = series.apart_from_time(x, columns.for_trees[of_dates[columns.for_trees]])
    terms = np.column_stack([x[:, others], *(_waves(x[:, column]) for column in cycles)])
    terms = terms[:, series.strongest(terms, series.y - series.clear_slope() * series.time)]
    effects = series.coefficients(np.column_stack([_line_or_step(series, terms), terms]), series.y)
    return np.asarray(series.centred(terms) @ effects[1:])


def _waves(cycle: Floats) -> Floats:
    """The first harmonics of a cycle, such as the day of the year, whose end meets its start."""
    return waves(cycle / (np.ptp(cycle) or 1) * (1 - 1 / len(np.unique(cycle))))


def _line_or_step(series: _Series, terms: Floats) -> Floats:
    """The time, or whether it is past one moment, whichever adds more to the terms' fit.

    A price that rose once, at New Year, would otherwise pass for a trend with a season that falls.
    """
    order = np.argsort(series.time)
    time, y, roots = series.time[order], series.y[order], np.sqrt(series.weights[order])
    basis = scipy.linalg.orth(np.column_stack([np.ones(len(y)), terms[order]]) * roots[:, None], _RANK_TOLERANCE)
    left, line = (one * roots - basis @ ((one * roots) @ basis) for one in (y, time))
    sizes = np.cumsum(roots**2) - np.square(np.cumsum(basis * roots[:, None], axis=0)).sum(axis=1)
    gains = np.square(np.cumsum(left * roots)) / np.maximum(sizes, 1e-6) * (np.diff(time, append=time[-1]) > 0)
    is_step = gains.max() * (line @ line) > (left @ line) ** 2
    return np.asarray(series.time > time[gains.argmax()], dtype=float) if is_step else series.time


def _categories(x: Matrix, fold: Fold) -> Iterator[Integers]:
    """For each input that has them, its columns of 0 and 1, of which no row has two."""
    columns = fold.columns.for_smooth
    columns = columns[((x[:, columns] == 0) | (x[:, columns] == 1)).all(axis=0)]
    for owner in np.unique(fold.columns.owners[columns]):
        if x[:, own := columns[fold.columns.owners[columns] == owner]].sum(axis=1).max() == 1:
            yield own
