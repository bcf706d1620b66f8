"""Rows that form a series, in which a row's neighbours in time give its label away.

The order may be a date's, a counter's or the file's own. A file that was merely sorted is no series: the sort key only
ever rises, and the other inputs of adjacent rows are no more alike than those of rows some way apart.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from rowcast.columns.base import Typed
from rowcast.columns.date import DateField
from rowcast.columns.number import NumberField
from rowcast.preparing import groups
from rowcast.preparing.agreement import agreement, chance_of_equal, share_equal
from rowcast.preparing.space import Space, own_neighbours_tell, to_others
from rowcast.tables.columns import Floats, Integers, Numeric
from rowcast.tables.values import Values

_LEAST_ROWS, _WINDOW_ROWS = 50, 3000
_STREAM_COLUMNS, _MOST_STREAMS = 2, 30
_FAR = 20  # Rows a twentieth of the table apart, which is half a block, count as far.
_VERY_FAR, _FEW_STEPS = 7, 4
_LEAST_KAPPA, _SLOW_KAPPA = 0.2, 0.75
_SHORT_ROWS = 800  # Below this, luck hides much, and the tests that use every row are added.
_SHIFTS, _FLATTERING_KAPPA, _LEAST_CORRELATION = 50, 0.08, 0.25
_YEAR = 364 * 86_400  # Whole weeks, so that a weekly pattern repeats too.
_SMOOTH = 0.8  # Of the roughness between far rows, less an allowance for luck.


class Series(NamedTuple):
    time: Typed  # It has no name where the order is the file's own.
    drifting: list[str]  # The inputs by which a model could tell when a row is from.
    blocks: Integers
    runs_forward: bool  # If not, the file has one class after another, each a series of its own.


def find_series(space: Space, clocks: Sequence[Typed], y: Integers, known: Integers, count: int) -> Series | None:
    """`clocks` may give an order in time. One row stands for each of the `known` groups. `count` is of blocks."""
    rows = groups.first_rows(known)
    if len(rows) < _LEAST_ROWS:
        return None
    for time in clocks:
        moments = time.values.array
        for index, order in enumerate(_orders(rows[np.isfinite(moments[rows])], moments, space)):
            persistence = agreement(y, _apart(order, 1))
            if len(order) < _LEAST_ROWS or not persistence.exceeds(_LEAST_KAPPA):
                continue
            is_short = len(order) < _SHORT_ROWS and not _sorted_by_category(order, time, space)
            drifting, is_sorted = _drifting(order, time, space, y, is_short)
            by_class = time.field.kind != "date" and _class_after_class(y[order])
            # After a slow drift even rows of other blocks give the label away, so the test below would miss it.
            is_plain = len(drifting) > 1 and not (index or is_sorted or by_class)
            is_plain &= chance_of_equal(y[order[len(order) // 2 :]]) < 0.99  # Or the file is all but sorted by label.
            if is_plain and persistence.kappa <= _SLOW_KAPPA:
                is_plain = is_short and _flatters(y, order, space, drifting)
            if any(column is time for column in space.columns) and (drifting or _wanders(y, order, time)):
                drifting.append(time.name)
            if drifting:
                blocks = _blocks(time, y, known, count, by_class)
                if is_plain or own_neighbours_tell(blocks, known, y, space, space.view(drifting)):
                    return Series(time, drifting, blocks, not by_class)
    return None


def _sorted_by_category(order: Integers, time: Typed, space: Space) -> bool:
    """Then the rows of one town or make are alike and come together, which is no drift."""
    varied = (array for array, rate in zip(space.arrays, space.match_rates, strict=True) if rate < 0.2)
    return time.field.kind != "date" and any(share_equal(array, _apart(order, 1)) > 0.6 for array in varied)


def _flatters(y: Integers, order: Integers, space: Space, drifting: list[str]) -> bool:
    """Whether nearest rows would share their label even if it had nothing to do with the inputs.

    Sliding the labels along the series keeps their persistence and the inputs' drift, and breaks any link between them.
    """
    places, distances = np.arange(len(order)), to_others(space.points(order) * space.view(drifting), len(order))
    shifts = np.arange(_SHIFTS) * len(order) // _SHIFTS
    one, other = (order[np.add.outer(shifts, at).ravel() % len(order)] for at in (places, distances.argmin(axis=1)))
    return agreement(y, (one, other)).kappa > _FLATTERING_KAPPA


def _blocks(time: Typed, y: Integers, known: Integers, count: int, by_class: bool) -> Integers:
    """So many stretches of time, with each of the `known` groups whole in the stretch of its first row."""
    first = groups.first_rows(known)
    order = np.argsort(time.values.array[first], kind="stable")
    labels = y[first[order]]
    block = np.empty(len(first), dtype=np.intp)
    classes = groups.count(y)
    if not by_class:
        block[order] = np.arange(len(order)) * count // len(order)
    else:  # A stretch of the whole could take all of a class out of training.
        for label in range(classes):
            own = order[labels == label]
            block[own] = label * count + np.arange(len(own)) * max(5, -(-count // classes)) // max(1, len(own))
    return groups.numbered(block[known])


def _class_after_class(labels: Integers) -> bool:
    """Whether the file is sorted by its label, or so nearly that many rows are of classes that its start lacks."""
    classes = len(np.unique(labels))
    unseen = np.mean(~np.isin(labels, labels[: 2 * len(labels) // 5]))
    return bool(np.count_nonzero(np.diff(labels)) < classes or (classes > 2 and unseen > 0.15))


def is_calendar(column: Typed) -> bool:
    """Dates, as opposed to times of day or lengths of time."""
    return isinstance(column.field, DateField) and not column.field.is_clock


def file_order(rows: int) -> Typed:
    places = np.arange(rows, dtype=float)
    return Typed(NumberField(name=""), Values(places), Numeric(places))


def _orders(rows: Integers, moments: np.ndarray, space: Space) -> Iterator[Integers]:
    """The rows in time order; then stream after stream, in case a column tells several machines or sites apart."""
    rows = np.random.default_rng(0).permutation(rows)  # Rows of one day are in no order.
    order = rows[np.argsort(moments[rows], kind="stable")]
    yield order
    streams = [one for one in space.columns if 2 <= one.field.variety <= _MOST_STREAMS]
    for stream in sorted(streams, key=lambda one: not one.field.cardinality)[:_STREAM_COLUMNS]:
        if stream.field.cardinality or chance_of_equal(stream.values.array) > 1 / _MOST_STREAMS:
            yield order[np.argsort(stream.values.array[order], kind="stable")]


def _starts(order: Integers, reach: int) -> Integers:
    return np.arange(0, len(order) - reach, 1 + len(order) // _WINDOW_ROWS)


def _apart(order: Integers, lag: int) -> groups.Pairs:
    starts = _starts(order, lag)
    return order[starts], order[starts + lag]


def _wanders(y: Integers, order: Integers, time: Typed) -> bool:
    """Whether labels go together over short times only, and follow no trend or season that a model may learn."""
    if _is_periodic(y, order, time):
        return False
    near, far = _apart(order, 1), share_equal(y, _apart(order, len(order) // _FAR))
    labels = y[order[_starts(order, 0)]]
    before = np.cumsum(np.equal.outer(labels, np.unique(labels)), axis=0)
    by_one_step = (before.max(axis=1) + (before[-1] - before).max(axis=1)).max() / len(labels)
    return bool(share_equal(y, near) > by_one_step + 0.03) and agreement(y, near, far).exceeds(_LEAST_KAPPA)


def _is_periodic(y: Integers, order: Integers, time: Typed) -> bool:
    """Whether it is a time of day, or rows a year apart agree about as well as adjacent ones."""
    if not is_calendar(time):
        return time.field.kind == "date"
    moments, starts = time.values.array[order], _starts(order, 0)
    later = np.searchsorted(moments, moments[starts] + _YEAR)
    pairs = order[starts[later < len(order)]], order[later[later < len(order)]]
    return agreement(y, pairs).exceeds(0.7 * agreement(y, _apart(order, 1)).kappa)


def _autocorrelation(order: Integers, space: Space, y: Integers) -> Floats:
    """Of each input with its next few values, less its trend and what the label explains. It sees through noise."""
    design = np.column_stack([np.arange(len(order)), y[order, None] == np.unique(y[order])])
    points = space.points(order)
    rest = points - design @ np.linalg.lstsq(design, points)[0]
    products = [(rest[lag:] * rest[:-lag]).mean(axis=0) for lag in range(1, _FEW_STEPS + 1)]
    return np.asarray(np.mean(products, axis=0) / rest.var(axis=0).clip(1e-12))


def _drifting(order: Integers, time: Typed, space: Space, y: Integers, is_short: bool) -> tuple[list[str], bool]:
    """The inputs that go up and down, but less between adjacent rows than far ones; and whether one is a sort key."""
    # A long reach shows a slow drift under much noise, but where classes come in a few runs it shows only the classes.
    few_runs = np.count_nonzero(np.diff(y[order])) < 5 * groups.count(y)
    lag = len(order) // (_FAR if few_runs else _VERY_FAR)
    starts = _starts(order, 2 * max(lag, _FEW_STEPS))[::2]
    steps = [0, 1, 2, lag, 2 * lag, _FEW_STEPS, 2 * _FEW_STEPS]
    rows = order[np.add.outer(steps, starts)]
    if (one_class := (y[rows] == y[rows[0]]).all(axis=0)).mean() > 0.5:  # A step between sorted classes is no drift.
        rows = rows[:, one_class]
    points = space.points(rows.ravel()).reshape(*rows.shape, -1)
    # Second differences, since a column that follows the sort key has a trend.
    near, far, soon = (np.median(np.abs(points[0] - 2 * points[i] + points[i + 1]), axis=0) for i in (1, 3, 5))
    moves = np.array([array[rows[:2]] for array in space.arrays], dtype=float).clip(-1e100, 1e100)
    moves = np.nan_to_num(moves[:, 1] - moves[:, 0])
    rises, falls = (np.mean(sign * moves > 0, axis=1) for sign in (1, -1))
    measured = np.array([column.field.kind == "number" and column is not time for column in space.columns])
    measured &= space.match_rates < 0.2
    drifts = near < (_SMOOTH - 3 / np.sqrt(rows.shape[1])) * far
    sort_keys = measured & (np.minimum(rises, falls) < 0.15 * (rises + falls))
    ticking = moves.std(axis=1) <= 0.5 * np.abs(moves.mean(axis=1))  # Even steps: it is a clock.
    if is_sorted := bool(time.field.kind != "date" and np.any(sort_keys & ~ticking)):
        # Sorted by a measure, which brings like rows together. Only a walk strays further with every step.
        drifts &= (near < 0.65 * soon) & (rises + falls > 0.7)
    elif is_short and not _class_after_class(y[order]):
        noisy = _autocorrelation(order, space, y) > max(_LEAST_CORRELATION, 4 / np.sqrt(_FEW_STEPS * len(order)))
        drifts |= noisy & (np.count_nonzero(noisy & measured) > 1)  # One alone may follow a hidden sort key.
    drifts &= measured & (np.minimum(rises, falls) > np.maximum(0.1, (rises + falls) / 4))
    return [space.columns[index].name for index in np.flatnonzero(drifts).tolist()], is_sorted
