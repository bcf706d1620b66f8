"""How well rows are ranked by their probability of the outcome that matters most."""

import math
from collections.abc import Sequence

import numpy as np

from rowcast.model.decisions.intervals import Z
from rowcast.model.report import CutoffPoint, Ranking
from rowcast.tables.columns import Floats
from rowcast.tasks.base import HeldOut
from rowcast.tasks.class_metrics import beats_guessing, class_shares

RARE = 0.15
_LEAST_TOP_TENTH = 0.15  # Half as many again as chance. A ranking that gives less is not worth acting on.


def top_tenth_recall(held_out: HeldOut, label: int) -> float:
    """The share of the label's cases among the tenth of all that are likeliest to have it. Tied rows share alike."""
    _, tie = np.unique(-held_out.answers[:, label], return_inverse=True)
    taken, found = (np.append(0, np.bincount(tie, w).cumsum()) for w in (held_out.weights, _cases(held_out, label)))
    return float(np.interp(taken[-1] / 10, taken, found) / (found[-1] or 1))


def ranks_above_chance(top_tenth: float, cases: float, z: float = Z) -> bool:
    """Whether the top tenth holds clearly and usefully more than a tenth of so many cases."""
    return cases > 0 and top_tenth > max(_LEAST_TOP_TENTH, 0.1 + z * math.sqrt(0.1 * 0.9 / cases))


def ranking(held_out: HeldOut, labels: Sequence[str], positive: str | None) -> Ranking | None:
    """For the class that the user named, or else for a rare one beside a class that has nearly all the other rows."""
    shares = class_shares(held_out)
    if positive is None and shares.max() < 1 - RARE:
        return None
    label = int(np.argsort(-shares, kind="stable")[1]) if positive is None else labels.index(positive)
    curve = _curve(held_out, label, float(shares[label]))
    rare, top_tenth = bool(shares[label] <= RARE), top_tenth_recall(held_out, label)
    ranks = not rare or ranks_above_chance(top_tenth, held_out.effective_rows(held_out.y == label))
    return Ranking(
        positive=labels[label],
        rate=shares[label],
        rare=rare,
        top_tenth_recall=top_tenth,
        chosen=max(curve, key=lambda one: one.precision * one.recall / (one.precision + one.recall or 1)),
        curve=curve,
        effective_rows=held_out.effective_rows(),
        better_than_chance=ranks and beats_guessing(held_out),
    )


def _cases(held_out: HeldOut, label: int) -> np.ndarray:
    return np.where(held_out.y == label, held_out.weights, 0)


def _curve(held_out: HeldOut, label: int, rate: float) -> list[CutoffPoint]:
    order = np.argsort(-held_out.answers[:, label], kind="stable")
    ranked = held_out.answers[order, label]
    taken = held_out.weights[order].cumsum()
    places = np.concatenate([np.linspace(0.01, 1, 100), np.linspace(0.1, 3, 30) * rate])
    last = np.unique(taken.searchsorted(places * taken[-1]).clip(max=len(taken) - 1))
    # Halfway to the next row, as new rows will not fall exactly where these did.
    return curve_at(held_out, label, np.unique((ranked[last] + np.append(ranked, 0)[last + 1]) / 2)[::-1])


def curve_at(held_out: HeldOut, label: int, cutoffs: Floats) -> list[CutoffPoint]:
    """`cutoffs` fall."""
    probabilities, is_case = held_out.answers[:, label], held_out.y == label
    flagged, found = (held_out.shares_reaching(probabilities, cutoffs, among).tolist() for among in (True, is_case))
    rate = held_out.mean(is_case)
    return [
        CutoffPoint(cutoff=cutoff, flagged=share, precision=hits / (share or 1), recall=min(1, hits / (rate or 1)))
        for cutoff, share, hits in zip(cutoffs.tolist(), flagged, found, strict=True)
    ]
