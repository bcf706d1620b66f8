"""The report's figures for an amount. Every one heeds the rows' weights."""

import math

import numpy as np

from rowcast.columns.base import Field
from rowcast.model.amounts.report import AmountMetrics, Band, Breakdown, Segment
from rowcast.model.amounts.scale import Ranges, Scale
from rowcast.model.decisions.figures import LEAST_ROWS_TO_JUDGE
from rowcast.model.decisions.intervals import Z
from rowcast.tables.columns import Floats
from rowcast.tables.values import Values
from rowcast.tasks.base import HeldOut
from rowcast.training.evaluation.segments import segments

_ROWS_A_BAND, _MOST_BANDS = 20, 12
_SEGMENTS, _CATEGORIES = 5, 30


def misses(held_out: HeldOut) -> Floats:
    return np.asarray(np.abs(held_out.y - held_out.answers[:, 0]))


def metrics(scale: Scale, held_out: HeldOut, average: float | None = None) -> AmountMetrics:
    """`average` is what guessing says; by default, these rows' own."""
    own, unit = held_out.mean(held_out.y), scale.deviation
    errors, guessing = misses(held_out), np.abs(held_out.y - (own if average is None else average))
    mse, guessing_mse, variance = (held_out.mean(np.square(one)) for one in (errors, guessing, held_out.y - own))
    mae, margin = held_out.mean(errors), Z * math.sqrt(2) * held_out.standard_error(errors)
    return AmountMetrics(
        mae=unit * mae,
        mae_interval=(unit * max(0, mae - margin), unit * (mae + margin)),
        rmse=unit * math.sqrt(mse),
        r2=1 - mse / variance if variance else 0,
        baseline_mae=unit * held_out.mean(guessing),
        baseline_rmse=unit * math.sqrt(guessing_mse),
        baseline_r2=1 - guessing_mse / variance if variance else 0,
    )


def bands(scale: Scale, held_out: HeldOut) -> list[Band]:
    """The quartiles are rounded, or each would be one row's own amount."""
    count, found = min(_MOST_BANDS, len(held_out.y) // _ROWS_A_BAND), []
    step = float(f"{held_out.mean(misses(held_out)) / 5:.1g}") or 1
    for rows in np.array_split(np.argsort(held_out.answers[:, 0], kind="stable"), count) if count else ():
        band = held_out.take(rows)
        quartiles = np.quantile(band.y, (0.25, 0.75), weights=band.weights, method="inverted_cdf")
        low, high = scale.amounts(np.array([np.floor(quartiles[0] / step), np.ceil(quartiles[1] / step)]) * step)
        predicted, actual = _means(scale, band)
        found.append(Band(rows=len(rows), predicted=predicted, actual=actual, actual_quartiles=(low, high)))
    return found


def breakdown(field: Field, values: Values, held_out: HeldOut, ranges: Ranges) -> Breakdown:
    """`values` are the held-out rows'."""
    if not (parts := segments(field, values, _SEGMENTS, _CATEGORIES)):
        return Breakdown(column=field.name, ordered=False, segments=[])
    found = [_segment(name, held_out.take(parts.of_row == index), ranges) for index, name in enumerate(parts.names)]
    return Breakdown(column=field.name, ordered=parts.ordered, segments=found)


def _segment(name: str, own: HeldOut, ranges: Ranges) -> Segment:
    segment, scale = Segment(value=name, rows=len(own.y)), ranges.scale
    if segment.rows >= LEAST_ROWS_TO_JUDGE:
        segment.predicted, segment.actual = _means(scale, own)
        segment.mae = scale.deviation * own.mean(misses(own))
        segment.in_range = own.mean(ranges.bounded(own.answers).holds(scale.amounts(own.y)))
    return segment


def _means(scale: Scale, held_out: HeldOut) -> list[float]:
    """Of the answers, and of the true amounts."""
    return list(scale.amounts(np.array([held_out.mean(held_out.answers[:, 0]), held_out.mean(held_out.y)])).tolist())
