"""The report's figures, from held-out probabilities (rows, classes) and the true classes."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rowcast.model.report import AutomationPoint, ClassScore, CutoffPoint, Metrics, Ranking
from rowcast.tables.columns import Floats, Integers

RARE = 0.15
_Z = 1.96
_LEAST_TOP_TENTH = 0.15  # Half as many again as chance. A ranking that gives less is not worth acting on.
_CONFIDENCES = (0, 0.3, 0.4, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93, 0.95, 0.97, 0.98, 0.99)


class HeldOut(NamedTuple):
    """Answers for rows that the answering model had not seen, with those rows' classes and groups."""

    probabilities: Floats
    y: Integers
    groups: Integers


def losses(probabilities: Floats, y: Integers) -> Floats:
    return np.asarray(-np.log(np.maximum(probabilities[np.arange(len(y)), y], 1e-6)))


def accuracy(probabilities: Floats, y: Integers) -> float:
    return float((probabilities.argmax(axis=1) == y).mean())


def confusion(probabilities: Floats, y: Integers) -> Integers:
    classes = probabilities.shape[1]
    return np.bincount(y * classes + probabilities.argmax(axis=1), minlength=classes**2).reshape(classes, classes)


def _by_class(table: Integers) -> tuple[Floats, Floats, Floats]:
    right, answered, actual = table.diagonal(), table.sum(axis=0), table.sum(axis=1)
    return right / np.maximum(1, answered), right / np.maximum(1, actual), 2 * right / np.maximum(1, answered + actual)


def summary(probabilities: Floats, y: Integers) -> dict[str, float]:
    table = confusion(probabilities, y)
    precision, recall, f1 = (float(scores[table.sum(axis=1) > 0].mean()) for scores in _by_class(table))
    right, log_loss = accuracy(probabilities, y), float(losses(probabilities, y).mean())
    return {"accuracy": right, "precision": precision, "recall": recall, "f1": f1, "log_loss": log_loss}


def class_scores(table: Integers, labels: Sequence[str]) -> list[ClassScore]:
    return [
        ClassScore(label=label, rows=rows, precision=precision, recall=recall, f1=f1)
        for label, rows, precision, recall, f1 in zip(labels, table.sum(axis=1), *_by_class(table), strict=True)
    ]


def metrics(probabilities: Floats, y: Integers, groups: Integers) -> Metrics:
    shares = np.bincount(y) / len(y)
    return Metrics(
        **summary(probabilities, y),
        accuracy_interval=interval(probabilities.argmax(axis=1) == y, groups),
        baseline_accuracy=shares.max(),
        baseline_log_loss=-np.log(shares[y]).mean(),
        auc=_auc(probabilities, y),
    )


def standard_error(values: np.ndarray, groups: Integers) -> float:
    """Of the mean, allowing for the rows of one group erring together."""
    return float(np.sqrt(np.square(np.bincount(groups, values - values.mean())).sum()) / len(values))


def interval(right: np.ndarray, groups: Integers) -> tuple[float, float]:
    """Where the accuracy on as many new rows falls 95 times in 100.

    This is Wilson's interval at half the effective rows: the new rows' luck adds as much variance as these rows' did.
    """
    accuracy, error = float(right.mean()), standard_error(right.astype(float), groups)
    effective = min(len(right), accuracy * (1 - accuracy) / error**2) if error > 0 else len(np.unique(groups))
    ratio = _Z**2 / (effective / 2)
    half = math.sqrt(ratio * accuracy * (1 - accuracy) + ratio**2 / 4)
    low, high = ((accuracy + ratio / 2 + sign * half) / (1 + ratio) for sign in (-1, 1))
    return max(0.0, min(low, accuracy)), min(1.0, max(high, accuracy))


def beats_guessing(probabilities: Floats, y: Integers, groups: Integers) -> bool:
    """Whether the log loss is clearly below that of always answering with the class shares."""
    gains = -np.log(np.bincount(y)[y] / len(y)) - losses(probabilities, y)
    # Student's t, to two terms: a few large groups, such as the blocks of a series, say little about their spread.
    freedom = max(1, np.count_nonzero(np.bincount(groups)) - 1)
    t = _Z + (_Z**3 + _Z) / (4 * freedom)
    return bool(gains.mean() > max(0.001, t * standard_error(gains, groups)))


def _auc(probabilities: Floats, y: Integers) -> float | None:
    areas = []
    for label in range(probabilities.shape[1] == 2, probabilities.shape[1]):
        inside, outside = np.sort(probabilities[y == label, label]), np.sort(probabilities[y != label, label])
        if len(inside) and len(outside):
            below = np.searchsorted(outside, inside, "left") + np.searchsorted(outside, inside, "right")
            areas.append(below.mean() / (2 * len(outside)))
    return float(np.mean(areas)) if areas else None


def top_tenth_recall(probabilities: Floats, y: Integers, label: int) -> float:
    """The share of the label's rows among the tenth of all that are likeliest to have it. Tied rows share alike."""
    ranked, cases, tenth = probabilities[:, label], y == label, max(1, round(len(y) / 10))
    least = np.partition(ranked, -tenth)[-tenth]
    above, tied = ranked > least, ranked == least
    return float((cases[above].sum() + cases[tied].mean() * (tenth - above.sum())) / max(1, cases.sum()))


def ranks_above_chance(top_tenth: float, cases: int, z: float = _Z) -> bool:
    """Whether the top tenth holds clearly and usefully more than a tenth of so many cases."""
    return top_tenth > max(_LEAST_TOP_TENTH, 0.1 + z * math.sqrt(0.1 * 0.9 / cases))


def ranking(
    probabilities: Floats, y: Integers, groups: Integers, labels: Sequence[str], positive: str | None
) -> Ranking | None:
    """For the class that the user named, or else for a rare one beside a class that has nearly all the other rows."""
    shares = np.bincount(y, minlength=len(labels)) / len(y)
    if positive is None and shares.max() < 1 - RARE:
        return None
    label = int(np.argsort(-shares, kind="stable")[1]) if positive is None else labels.index(positive)
    if not shares[label]:
        return None
    order = np.argsort(-probabilities[:, label], kind="stable")
    ranked, found = probabilities[order, label], np.cumsum(y[order] == label)

    def point(cutoff: float) -> CutoffPoint:
        flagged = max(1, int(np.searchsorted(-ranked, -cutoff, "right")))
        hits = found[flagged - 1]
        return CutoffPoint(cutoff=cutoff, flagged=flagged / len(y), precision=hits / flagged, recall=hits / found[-1])

    places = np.concatenate([np.linspace(0.01, 1, 100), np.linspace(0.1, 3, 30) * shares[label]]).clip(max=1)
    counts = np.unique(np.ceil(places * len(y)).astype(int).clip(1, len(y)))
    # Halfway to the next row, as new rows will not fall exactly where these did.
    cutoffs = (ranked[counts - 1] + np.append(ranked, 0)[counts]) / 2
    curve = [point(cutoff) for cutoff in np.unique(cutoffs)[::-1].tolist()]
    rare, top_tenth = bool(shares[label] <= RARE), top_tenth_recall(probabilities, y, label)
    ranks = not rare or ranks_above_chance(top_tenth, int(found[-1]))
    return Ranking(
        positive=labels[label],
        rate=shares[label],
        rare=rare,
        top_tenth_recall=top_tenth,
        chosen=max(curve, key=lambda one: one.precision * one.recall / (one.precision + one.recall or 1)),
        curve=curve,
        better_than_chance=ranks and beats_guessing(probabilities, y, groups),
    )


def automation(probabilities: Floats, y: Integers) -> list[AutomationPoint]:
    confidence, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == y
    return [
        AutomationPoint(confidence=least, share=sure.mean(), accuracy=right[sure].mean())
        for least in _CONFIDENCES
        if (sure := confidence >= least).any()
    ]
