"""Whether a model still does what its report promised, judged on new rows whose outcomes have come in.

Each test asks for a gap that is both beyond chance, in these rows and in training's, and large enough to matter. Rows
can be harder than training's with nothing wrong, as when the likeliest cases were acted on, so the promise is the lower
of the report's figure and the one that the rows' own probabilities imply.
"""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np
from pydantic import BaseModel

from rowcast.errors import counted, quoted
from rowcast.model.decisions.flag_score import FlagScore
from rowcast.model.report import Report
from rowcast.model.scorecard import Scorecard, area, area_error
from rowcast.tables.columns import Floats

LEAST_ROWS = 30
_LEAST_CASES = 5
_Z = 3
_AUC_MARGIN, _RATE_MARGIN, _LOSS_MARGIN = 0.02, 0.2, 0.1  # The first is absolute, the others are shares.
MAY_BE_MISSING = 0.1

Status = Literal["healthy", "failing", "too_few", "incomplete"]


class Score(BaseModel):
    """How the answers compare with the true outcomes, in rows that are new to the model."""

    rows: int
    accuracy: float
    log_loss: float
    auc: float | None = None
    baseline_accuracy: float | None = None  # Of always guessing these rows' commonest outcome.
    baseline_log_loss: float | None = None
    promised_accuracy: float | None = None  # By the report.
    promised_log_loss: float | None = None
    promised_auc: float | None = None
    status: Status | None = None  # "incomplete": the outcomes so far are no fair sample, so only `auc` means much.
    flags: FlagScore | None = None  # The other figures are of the likeliest class.
    summary: str = ""
    problems: list[str] = []


def assess(card: Scorecard, report: Report) -> Score | None:
    if not card.rows:
        return None
    fair, enough = _is_fair_sample(card), card.rows >= LEAST_ROWS
    auc, ranking_problems = _ranking(card, report, fair)
    problems = [*_guessing(card, fair), *ranking_problems, *_calibration(card, report, fair)] if enough else []
    score = Score(
        rows=card.rows,
        accuracy=card.accuracy,
        log_loss=card.log_loss,
        auc=auc,
        baseline_accuracy=card.cases.max() / card.rows,
        baseline_log_loss=card.guessing_log_loss,
        promised_accuracy=report.metrics.accuracy,
        promised_log_loss=report.metrics.log_loss,
        promised_auc=report.metrics.auc,
        status=status_of(card.rows, fair, problems),
        problems=problems,
    )
    score.summary = _in_words(score) if fair else _why_unfair(card, report)
    return score


def status_of(rows: int, fair: bool, problems: list[str]) -> Status:
    return "failing" if problems else "incomplete" if not fair else "healthy" if rows >= LEAST_ROWS else "too_few"


def with_caveat(said: str, rows: int) -> str:
    return f"{said} That is too few rows to tell whether the model still works." if rows < LEAST_ROWS else said


def _in_words(score: Score) -> str:
    said = (
        f"Of {counted(score.rows, 'row')} with a true answer, {score.accuracy:.1%} were right. Guessing gets "
        f"{score.baseline_accuracy:.1%}, and the report promised {score.promised_accuracy:.1%}."
    )
    return with_caveat(said, score.rows)


def _why_unfair(card: Scorecard, report: Report) -> str:
    expected = _expected_shares(card)
    label = int((card.cases / card.rows - expected).argmax())
    return (
        f"Only {card.rows:,} of {card.rows + card.missing:,} outcomes are in, and {card.cases[label] / card.rows:.0%} "
        f"of them say {quoted(report.classes[label])} where about {expected[label]:.0%} should in the end. Some "
        "outcomes are known sooner than others, so the share of right answers means nothing yet."
    )


def _expected_shares(card: Scorecard) -> Floats:
    return np.asarray(card.everyone.expected.sum(axis=1) / (card.rows + card.missing))


def _is_fair_sample(card: Scorecard) -> bool:
    """Those who leave are known at once, and those who stay only at the period's end."""
    if card.missing <= MAY_BE_MISSING * (card.rows + card.missing):
        return True
    shares = _expected_shares(card)
    errors = np.sqrt(card.rows * shares * (1 - shares))
    return bool(np.all(np.abs(card.cases - card.rows * shares) <= _z_among(len(shares), 0.05) * errors + 1))


def _z_among(classes: int, chance: float) -> float:
    """About the z that chance exceeds so often in any of so many classes."""
    return math.sqrt(2 * math.log(max(1, classes - 1) / (2 * chance)))


def _guessing(card: Scorecard, fair: bool) -> Iterator[str]:
    varied = card.rows - card.cases.max() >= _LEAST_CASES  # Otherwise guessing is perfect, but only in hindsight.
    if fair and varied and card.log_loss - _Z * card.log_loss_error > (1 + _LOSS_MARGIN) * card.guessing_log_loss:
        yield (
            f"The answers are worse than guessing: their log loss is {card.log_loss:.2f}, and guessing's is "
            f"{card.guessing_log_loss:.2f}. Check that the outcomes belong to these rows; if so, train on newer ones."
        )


def _ranking(card: Scorecard, report: Report, fair: bool) -> tuple[float | None, list[str]]:
    """The AUC, and what is wrong with it."""
    cases, everyone = card.cases, card.everyone
    if fair:
        areas, implied = card.known.areas(), card.known.expected_areas()
        others, stretch = card.rows - cases, np.ones(len(cases))
    else:  # The cases so far are ranked among all rows, of which some are cases too.
        shares = _expected_shares(card).clip(max=0.999)
        others, stretch = (card.rows + card.missing) * (1 - shares), 1 / (1 - shares)
        areas = ((area(card.known.cases, everyone.rows) - shares / 2) * stretch).clip(0, 1)
        implied = everyone.expected_areas()
    told = np.flatnonzero((np.minimum(cases, others) >= _LEAST_CASES) & np.isfinite(areas + implied))
    if not len(told) or report.metrics.auc is None:
        return card.auc, []
    if len(cases) == 2:  # Both classes have one AUC.
        told = told[[(cases / stretch**2)[told].argmax()]]
    auc, promised = float(areas[told].mean()), min(report.metrics.auc, float(implied[told].mean()))
    trained = report.rows * _expected_shares(card)
    errors = np.hypot(stretch * area_error(areas, cases, others), area_error(implied, trained, report.rows - trained))
    if auc >= promised - _AUC_MARGIN - _Z * float(np.linalg.norm(errors[told])) / len(told):
        return auc, []
    return auc, [
        f"It ranks the rows clearly worse than promised: the AUC is {auc:.2f} where {promised:.2f} was expected, and "
        "guessing gets 0.50."
    ]


def _calibration(card: Scorecard, report: Report, fair: bool) -> Iterator[str]:
    if report.weight:  # Its probabilities are those of weighted rows.
        return
    rows, seen = (card.rows, card.known) if fair else (card.rows + card.missing, card.everyone)
    expected, doubt = seen.expected.sum(axis=1), math.sqrt(1 + rows / report.rows)
    errors = doubt * np.sqrt((seen.expected * (1 - seen.expected / np.maximum(1, seen.rows))).sum(axis=1).clip(0))
    gaps = np.abs(card.cases - expected) if fair else card.cases - expected  # Missing outcomes can only add cases.
    allowed = np.maximum(_z_among(len(gaps), 0.002) * errors + 2, _RATE_MARGIN * np.minimum(expected, rows - expected))
    if len(off := np.flatnonzero(gaps > allowed)):
        label = int(off[expected[off].argmin()] if len(gaps) == 2 else (gaps / allowed).argmax())
        yield (
            f"Its probabilities are off: they foretold {quoted(report.classes[label])} in {expected[label] / rows:.1%} "
            f"of the rows, and it came in {'' if fair else 'at least '}{card.cases[label] / rows:.1%}."
        )
    elif fair:
        promised = max(card.expected_log_loss, report.metrics.log_loss)
        if card.log_loss - _Z * doubt * card.log_loss_error > (1 + _LOSS_MARGIN) * promised:
            yield f"It is too sure of its answers: their log loss is {card.log_loss:.2f}, not {promised:.2f}."
