"""Two models' answers for the same rows, compared row by row, so that the rows' own difficulty cancels out."""

from dataclasses import dataclass

import numpy as np

from rowcast.contest.verdict import Contest, Figures, Gain, Verdict
from rowcast.errors import counted
from rowcast.model.scorecard import Scorecard, losses
from rowcast.tables.columns import Floats
from rowcast.tasks.base import HeldOut

_Z = 1.96
# Two fits on equally good data differ a little, and held-out answers come from fewer rows than the final model has. A
# gap counts once all of its interval is beyond this share of guessing's log loss, or of the old profit.
_NOISE = 0.015
_NARROW = 0.1  # An interval within this share on either side shows that the two are alike.


@dataclass(frozen=True)
class Side:
    held_out: HeldOut
    profits: Floats | None = None  # By row, where there are costs.

    def figures(self) -> Figures:
        scored = self.held_out
        return Figures(
            log_loss=scored.mean(losses(scored.answers, scored.y)),
            accuracy=scored.mean(scored.answers.argmax(axis=1) == scored.y),
            auc=Scorecard.of(scored.answers, scored.y).auc,
            profit=None if self.profits is None else float(self.profits @ scored.weights),
        )


def paired(old: Side, new: Side, old_name: str) -> Contest:
    scored, before, after = new.held_out, old.figures(), new.figures()
    by_loss = gain(scored, losses(old.held_out.answers, scored.y) - losses(scored.answers, scored.y), 1)
    shares = np.bincount(scored.y, scored.weights) / scored.weights.sum()
    verdict, by_profit = verdict_of(by_loss, max(before.log_loss, scored.mean(-np.log(shares[scored.y])))), None
    figures = f"its log loss is {after.log_loss:.3f} against {before.log_loss:.3f} (lower is better)"
    if old.profits is not None and new.profits is not None:
        by_profit = gain(scored, new.profits - old.profits, float(scored.weights.sum()))
        figures += f", and its profit {after.profit:,.0f} against {before.profit:,.0f}"
        if (in_money := verdict_of(by_profit, abs(before.profit or 0))) in ("better", "worse"):
            verdict = in_money
    return Contest(
        verdict=verdict,
        summary=in_words(verdict, old_name, len(scored.y), figures),
        rows=len(scored.y),
        old=before,
        new=after,
        log_loss_gain=by_loss,
        profit_gain=by_profit,
    )


def in_words(verdict: Verdict, old_name: str, rows: int, figures: str) -> str:
    opening = {
        "better": f"It is better than {old_name}",
        "same": f"It is about as good as {old_name}",
        "worse": f"It is clearly worse than {old_name}",
        "cannot_tell": f"Cannot tell yet whether it is better than {old_name}",
    }
    return f"{opening[verdict]}: on {counted(rows, 'row')} that neither had learned from, {figures}."


def gain(scored: HeldOut, differences: Floats, scale: float) -> Gain:
    mean, groups = scored.mean(differences), len(np.unique(scored.groups))
    margin = (_Z + (_Z**3 + _Z) / (4 * max(1, groups - 1))) * scored.standard_error(differences)  # Student's t.
    return Gain(value=scale * mean, interval=(scale * (mean - margin), scale * (mean + margin)))


def verdict_of(found: Gain, scale: float) -> Verdict:
    low, high = found.interval
    if high < -_NOISE * scale:
        return "worse"
    if low > _NOISE * scale:
        return "better"
    return "same" if max(-low, high) <= _NARROW * scale else "cannot_tell"
