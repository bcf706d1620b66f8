"""Two models' amounts for the same rows, compared row by row."""

from collections.abc import Iterator

import numpy as np

from rowcast.contest import pairing
from rowcast.contest.rows import OldView
from rowcast.contest.verdict import AmountFigures, Contest, Objection
from rowcast.errors import quoted
from rowcast.model.amounts.report import Unit
from rowcast.model.amounts.scale import Scale
from rowcast.model.drift import LEAST_ROWS
from rowcast.tables.columns import Floats
from rowcast.tasks.base import HeldOut

_MOST_RATIO = 3  # Between what a file's amounts come to and what the old model expects.


def paired(old: Floats, new: HeldOut, scale: Scale, unit: Unit, old_name: str) -> Contest:
    """`old` are amounts, and `new` is standardised by `scale`. The verdict is by squared errors, as training is."""
    errors = [scale.standardised(old) - new.y, new.answers[:, 0] - new.y]
    before, after = (
        AmountFigures(mae=scale.deviation * new.mean(np.abs(one)), rmse=scale.deviation * new.mean(one**2) ** 0.5)
        for one in errors
    )
    squared = pairing.gain(new, errors[0] ** 2 - errors[1] ** 2, 1)
    verdict = pairing.verdict_of(squared, 2 * new.mean(errors[0] ** 2))  # Twice, so that it is a share of the RMSE.
    figures = f"its root mean squared error is {unit.written(after.rmse, after.rmse / 10)} against "
    figures += unit.written(before.rmse, after.rmse / 10)
    return Contest(
        verdict=verdict,
        summary=pairing.in_words(verdict, old_name, len(new.y), figures),
        rows=len(new.y),
        old=before,
        new=after,
        mae_gain=pairing.gain(new, np.abs(errors[0]) - np.abs(errors[1]), scale.deviation),
    )


def other_unit(view: OldView, scale: Scale) -> Iterator[Objection]:
    """Euros that became cents, or costs that became negative. Such a file wins the contest, as it sets the answers."""
    truth, expected = view.y[view.labelled], scale.amounts(view.probabilities[view.labelled, 0])
    if len(truth) < LEAST_ROWS or not expected.any():
        return
    ratio = np.abs(truth).mean() / np.abs(expected).mean()
    slope = (expected / scale.deviation) @ (truth / scale.deviation)
    if slope < 0 or not 1 / _MOST_RATIO < ratio < _MOST_RATIO:
        how = "have the opposite sign of" if slope < 0 else f"are about {ratio:,.3g} times"
        yield Objection(
            cause="callers",
            reason=f"The amounts in {quoted(view.model.report.target)} {how} those that {view.name} expects. If their "
            "unit has changed, callers would misread the answers.",
        )
