"""Two models' amounts for the same rows, compared row by row, and the objections that only amounts can raise."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rowcast.contest import pairing
from rowcast.contest.rows import OldView, unripe
from rowcast.contest.verdict import AmountFigures, Contest, Gain, Objection
from rowcast.errors import quoted
from rowcast.model.amounts.report import AmountReport, Unit
from rowcast.model.amounts.scale import Scale
from rowcast.model.drift import LEAST_ROWS
from rowcast.tables.columns import Floats
from rowcast.tasks.base import HeldOut

_FOLDS = 5
# Each held-out row helped to train the other folds' models, so their errors are not independent. This is Nadeau and
# Bengio's factor for the standard error.
_SHARED_ROWS = (1 + _FOLDS / (_FOLDS - 1)) ** 0.5
_MOST_RATIO = 3  # Between what a file's amounts come to and what the old model expects.
_Z = 3


@dataclass(frozen=True)
class Side:
    """One model's errors. The two are the same for rows that it has not learned from."""

    fair: Floats  # Of answers that had not seen their rows.
    finished: Floats  # Of the model's own answers.

    def figures(self, scored: HeldOut, scale: Scale) -> AmountFigures:
        mse, variance = scored.mean(self.fair**2), scored.mean((scored.y - scored.mean(scored.y)) ** 2)
        mae = scale.deviation * scored.mean(np.abs(self.fair))
        return AmountFigures(mae=mae, rmse=scale.deviation * mse**0.5, r2=1 - mse / variance if variance else 0)

    def handicap(self, power: int) -> Floats:
        """What a row's loss owes to its answer coming from one fold's model, which had only some of the rows.

        This is Burman's correction of k-fold cross-validation: a kth of the way to the loss on learned rows.
        """
        return np.asarray((np.abs(self.fair) ** power - np.abs(self.finished) ** power) / _FOLDS)


def paired(old: Side, new: Side, scored: HeldOut, scale: Scale, unit: Unit, old_name: str) -> Contest:
    """Errors are standardised by `scale`. The verdict is by their squares, as training is."""
    before, after = old.figures(scored, scale), new.figures(scored, scale)
    # Twice the old loss, so that the margins are shares of the RMSE.
    verdict = pairing.verdict_of(_gain(old, new, scored, 2, 1), 2 * scored.mean(old.fair**2))
    figures = f"its root mean squared error is {unit.written(after.rmse, after.rmse / 10)} against "
    figures += unit.written(before.rmse, after.rmse / 10)
    return Contest(
        verdict=verdict,
        summary=pairing.in_words(verdict, old_name, len(scored.y), figures),
        rows=len(scored.y),
        old=before,
        new=after,
        mae_gain=_gain(old, new, scored, 1, scale.deviation),
    )


def _gain(old: Side, new: Side, scored: HeldOut, power: int, scale: float) -> Gain:
    """The handicap is large on a small table, and only an estimate: the interval covers the gain with and without."""
    differences = np.abs(old.fair) ** power - np.abs(new.fair) ** power
    plain = pairing.gain(scored, differences, scale)
    if all(np.allclose(side.fair, side.finished, atol=1e-4) for side in (old, new)):
        return plain
    corrected = pairing.gain(scored, differences + new.handicap(power) - old.handicap(power), scale)
    ends = [one.value + _SHARED_ROWS * (end - one.value) for one in (plain, corrected) for end in one.interval]
    return Gain(value=plain.value, interval=(min(ends), max(ends)))


def objections(view: OldView) -> list[Objection]:
    """Such a file wins the contest, as it sets the answers."""
    report, ranges = view.model.report, view.model.manifest.ranges
    if not (isinstance(report, AmountReport) and ranges and report.better_than_guessing):
        return []
    expected = ranges.scale.amounts(view.probabilities[:, 0])
    return list(_still_zero(view, expected)) or list(_other_size(view, expected, report))


def _still_zero(view: OldView, expected: Floats) -> Iterator[Objection]:
    """Claims or sales that read 0 in the latest rows only because none has been booked yet."""
    happened = view.labelled & (view.y != 0)
    if happened.any():
        yield from unripe(view, "0", happened, np.minimum(1, np.abs(expected) / np.abs(view.y[happened]).mean()))


def _other_size(view: OldView, expected: Floats, report: AmountReport) -> Iterator[Objection]:
    """Euros that became cents, or costs that became negative."""
    if (rows := view.latest).sum() < LEAST_ROWS:
        return
    unit = report.metrics.baseline_rmse
    truth, expected, error = view.y[rows] / unit, expected[rows] / unit, report.promised.mae / unit
    size, due = np.abs(truth).mean(), np.abs(expected).mean()
    # Where answers lie around 0, true amounts are as large as the errors.
    larger = size > _MOST_RATIO * max(due, error) and size - due > _Z * np.abs(truth).std() / np.sqrt(len(truth))
    smaller = _MOST_RATIO * size < due and due - size > _Z * report.promised.rmse / unit / np.sqrt(len(truth))
    products = truth * expected
    opposite = products.mean() < -_Z * products.std() / np.sqrt(len(truth))
    if opposite or larger or smaller:
        how = "have the opposite sign of" if opposite else f"are about {size / max(due, error):,.3g} times"
        yield Objection(
            cause="callers",
            reason=f"The amounts in {quoted(report.target)} {how} those that {view.name} expects. If their unit has "
            "changed, callers would misread the answers.",
        )
