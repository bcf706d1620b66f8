"""Scoring one version's answers of one month, just as those of a whole file are scored."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel

from rowcast.limits import LEAST_HOLDERS
from rowcast.model.amounts.report import AmountReport, AnyReport
from rowcast.model.amounts.scale import Bounded
from rowcast.model.amounts.scoring import AmountScore, Errors
from rowcast.model.assessment import Score, assess
from rowcast.model.report import Report
from rowcast.model.scorecard import Scorecard
from rowcast.service.health import ledger
from rowcast.service.health.matching import Matched


class Acted(BaseModel):
    """Rows that were acted on. Acting is meant to change the outcome, so they count in no score."""

    rows: int
    outcome: str
    expected_rate: float | None = None  # Had nothing been done. Like `rate`, only from five rows.
    rate: float | None = None


class ActedAmounts(BaseModel):
    """Likewise."""

    rows: int
    expected_mean: float | None = None
    mean: float | None = None


class Marked(NamedTuple):
    outcomes: int
    score: Score | AmountScore | None
    acted: Acted | ActedAmounts | None


def marked(found: Matched, report: AnyReport) -> Marked:
    return _of_amounts(found, report) if isinstance(report, AmountReport) else _of_classes(found, report)


def _of_classes(found: Matched, report: Report) -> Marked:
    y = np.full(len(found.answers), -1)
    for index, label in enumerate(ledger.hashed_labels(report.classes)):
        y[found.outcomes["label"] == label] = index
    probabilities, rows = np.exp(found.answers["answer"].astype(np.float64)), found.outcomes["acted"]
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    card = Scorecard.of(probabilities[~rows], y[~rows])
    outcome = report.ranking.positive if report.ranking else min(report.by_class, key=lambda one: one.rows).label
    acted, index = Acted(rows=rows.sum(), outcome=outcome), report.classes.index(outcome)
    if acted.rows >= LEAST_HOLDERS:
        acted.expected_rate, acted.rate = float(probabilities[rows, index].mean()), float(np.mean(y[rows] == index))
    score = assess(card, report) if card.rows >= LEAST_HOLDERS else None
    return Marked(int(np.sum(y >= 0)), score, acted if acted.rows else None)


def _of_amounts(found: Matched, report: AmountReport) -> Marked:
    known, answers = found.outcomes["label"] == ledger.AN_AMOUNT, Bounded(*found.answers["answer"].T)
    truth, rows = np.where(known, found.outcomes["amount"], np.nan), known & found.outcomes["acted"]
    errors, acted = Errors.of(answers, truth, ~rows), ActedAmounts(rows=rows.sum())
    if acted.rows >= LEAST_HOLDERS:
        acted.expected_mean, acted.mean = float(answers.value[rows].mean()), float(truth[rows].mean())
    score = errors.score(report) if errors.rows >= LEAST_HOLDERS else None
    return Marked(int(known.sum()), score, acted if acted.rows else None)
