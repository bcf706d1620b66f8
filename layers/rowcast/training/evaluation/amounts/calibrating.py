"""Ranges from held-out errors: normalised conformal prediction, for each of a few sizes of answer."""

import numpy as np

from rowcast.model.amounts.scale import COVERAGE, Ranges
from rowcast.tables.columns import Floats
from rowcast.tasks.base import HeldOut
from rowcast.tasks.regression import Regression

_ROWS_A_SIZE, _MOST_SIZES = 400, 9
_LEAST_ROWS_FOR_THIRDS = 150
_PRIOR_ROWS = 60  # With so many, one size's own errors count as much as all rows' do.
_AVERAGING_GAIN = 0.007  # The finished model is the mean of its folds', so its ranges hold a little more than theirs.
_MORE_ROWS = 1.5  # A new row may be further off than any of a few.
_FEW_ROWS = 5  # The errors of so few show about half of what new rows' will reach.
_TO_THE_FLOOR = 1e3  # Spreads.


def calibrated(task: Regression, held_out: HeldOut) -> Ranges:
    count = np.clip(len(held_out.y) // _ROWS_A_SIZE, 3, _MOST_SIZES) if len(held_out.y) >= _LEAST_ROWS_FOR_THIRDS else 1
    parts = [held_out.take(rows) for rows in np.array_split(np.argsort(held_out.answers[:, 0], kind="stable"), count)]
    reaches, missed = [], max(0, 1 - COVERAGE + _AVERAGING_GAIN - _MORE_ROWS / held_out.effective_rows())
    doubt = 1 + (_FEW_ROWS / held_out.effective_rows()) ** 2
    for part in parts:
        # Where many amounts are exactly 0, a range that began just above would miss them all.
        from_floor = part.mean(part.y <= task.loss.floor) > 1 - COVERAGE
        tails = (0, missed) if from_floor else (missed / 2, missed / 2)
        own = part.effective_rows() / (part.effective_rows() + _PRIOR_ROWS)
        below, above = own * _reach(part, *tails) + (1 - own) * _reach(held_out, *tails)
        reaches.append((_TO_THE_FLOOR if from_floor else doubt * below, doubt * above))
    below, above = ([float(f"{one:.3g}") for one in side] for side in zip(*reaches, strict=True))
    sizes = [round(float(np.median(part.answers[:, 0])), 2) for part in parts]
    return Ranges(scale=task.scale, sizes=sizes, below=below, above=above)


def balanced(ranges: Ranges) -> Ranges:
    """For a series. Its errors come in long runs to one side, and the next run may well go the other way."""
    below, above = np.array(ranges.below), np.array(ranges.above)
    down = np.where(below < _TO_THE_FLOOR, below, 0)
    return ranges.model_copy(
        update={"below": np.maximum(below, above / 2).tolist(), "above": np.maximum(above, down / 2).tolist()}
    )


def widened(ranges: Ranges, held_out: HeldOut) -> Ranges:
    """Enough for these rows too."""
    value, errors = held_out.answers[:, 0], _errors(held_out)
    below, above = (np.interp(value, ranges.sizes, reach) + 0.1 for reach in (ranges.below, ranges.above))
    factor = max(1.0, _quantile(np.where(errors < 0, -errors / below, errors / above), COVERAGE, held_out))
    wider = {side: [factor * (one + 0.1) for one in getattr(ranges, side)] for side in ("below", "above")}
    return ranges.model_copy(update=wider)


def _errors(held_out: HeldOut) -> Floats:
    """In spreads."""
    return np.asarray((held_out.y - held_out.answers[:, 0]) / held_out.answers[:, 1])


def _reach(held_out: HeldOut, missed_below: float, missed_above: float) -> Floats:
    """Down and up. Neither is negative, so a range always holds its own answer."""
    errors = _errors(held_out)
    down, up = _quantile(-errors, 1 - missed_below, held_out), _quantile(errors, 1 - missed_above, held_out)
    return np.maximum([down, up], 0)


def _quantile(values: Floats, share: float, held_out: HeldOut) -> float:
    return float(np.quantile(values, share, weights=held_out.weights, method="inverted_cdf"))
