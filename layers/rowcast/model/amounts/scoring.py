"""Marking amounts against the true ones: what `scorecard` and `assessment` are for classes.

The mean error alone raises no alarm, since a month of larger amounts has larger errors with nothing wrong. Each test
asks for a gap that is both beyond chance, in these rows and in training's, and large enough to matter.
"""

import math
from collections import Counter
from collections.abc import Iterator
from typing import Self

import numpy as np
from pydantic import BaseModel

from rowcast.errors import counted
from rowcast.model.amounts.report import AmountReport
from rowcast.model.amounts.scale import COVERAGE, LARGEST, Bounded
from rowcast.model.assessment import LEAST_ROWS, MAY_BE_MISSING, Status, status_of, with_caveat
from rowcast.tables.columns import Floats, Mask

_Z, _Z_LOPSIDED = 3, 2
_COVERAGE_MARGIN, _TOTAL_MARGIN, _LOSS_MARGIN = 0.1, 0.2, 0.1  # Shares: of the rows, the answers, and guessing's loss.
_VARIED = 0.75  # Of the promised error.
_SELECTED = 0.5  # Standard deviations of the answers.
_SAMPLED = 10_000
_REMEDY = "Check that the amounts belong to these rows; if so, train on newer ones."


class AmountScore(BaseModel):
    """How the answers compare with the true amounts, in rows that are new to the model."""

    rows: int
    mae: float
    rmse: float
    bias: float  # The mean of the answers less that of the true amounts.
    in_range: float
    baseline_mae: float  # Of always guessing these rows' average.
    promised_mae: float
    status: Status  # "incomplete": the amounts so far are no fair sample, so no figure means much.
    summary: str
    problems: list[str]


class Errors:
    """Sums over some rows' errors, and a sample of the rows. Those of a file's parts can be merged."""

    def __init__(self) -> None:
        self.rows = self.missing = 0  # With a true amount, and without.
        self._sums = Counter[str]()
        self._sample: Floats = np.zeros((0, 2))  # Answers and true amounts.

    @classmethod
    def of(cls, answers: Bounded, truth: Floats, among: Mask) -> Self:
        """`truth` is NaN where it is not known."""
        own, rows = cls(), among & (np.abs(truth) < LARGEST)
        errors = (answers.value - truth)[rows]
        own.rows, own.missing = len(errors), int(among.sum()) - len(errors)
        sums = {"signed": errors.sum(), "absolute": np.abs(errors).sum(), "squared": np.square(errors).sum()}
        own._sums.update(sums | {"in_range": answers.holds(truth)[rows].sum(), "size": abs(answers.value[rows]).sum()})
        own._sums.update({"answered": answers.value[rows].sum(), "awaited": answers.value[among & ~rows].sum()})
        own._sample = _some(np.column_stack([answers.value, truth])[rows])
        return own

    def merge(self, other: "Errors") -> None:
        rows = self.rows + other.rows
        self._sample = np.concatenate([_some(one._sample, one.rows / (rows or 1)) for one in (self, other)])
        self.rows = rows
        self.missing += other.missing
        self._sums.update(other._sums)

    def score(self, report: AmountReport) -> AmountScore | None:
        if not self.rows:
            return None
        everyone, truth = self.rows + self.missing, self._sample[:, 1]
        fair = self.missing <= MAY_BE_MISSING * everyone or not self._is_lopsided(report)
        problems = [*self._coverage(report, self.rows if fair else everyone)]
        problems += [*self._guessing(report), *self._bias(report)] if fair else []
        problems = [*problems[:-1], f"{problems[-1]} {_REMEDY}"] if problems and self.rows >= LEAST_ROWS else []
        return AmountScore(
            rows=self.rows,
            mae=self._mean("absolute"),
            rmse=math.sqrt(self._mean("squared")),
            bias=self._mean("signed"),
            in_range=self._mean("in_range"),
            baseline_mae=float(np.abs(truth - truth.mean()).mean()),
            promised_mae=report.promised.mae,
            status=status_of(self.rows, fair, problems),
            summary=self._in_words(report) if fair else self._why_unfair(report),
            problems=problems,
        )

    def _mean(self, name: str) -> float:
        return float(self._sums[name]) / self.rows

    def _in_words(self, report: AmountReport) -> str:
        written = report.unit.written
        said = (
            f"In {counted(self.rows, 'row')} with a true amount, the answers were off by "
            f"{written(self._mean('absolute'))} on average, and the report promised {written(report.promised.mae)}. "
            f"The ranges held {self._mean('in_range'):.0%} of them."
        )
        return with_caveat(said, self.rows)

    def _why_unfair(self, report: AmountReport) -> str:
        everyone, so_far = self.rows + self.missing, self._mean("answered") - self._mean("signed")
        expected = float(self._sums["answered"] + self._sums["awaited"]) / everyone
        return (
            f"Only {self.rows:,} of {everyone:,} true amounts are in, and they average {report.written(so_far)} where "
            f"about {report.written(expected)} is expected in the end. Some amounts are known sooner than others, so "
            "the errors mean nothing yet."
        )

    def _is_lopsided(self, report: AmountReport) -> bool:
        """The amounts so far lie to one side of their answers, or their answers to one side of the other rows'."""
        gap = self._mean("answered") - float(self._sums["awaited"]) / self.missing
        signal = math.sqrt(max(0, report.metrics.baseline_rmse**2 - report.metrics.rmse**2))
        is_selected = abs(gap) > signal * max(_SELECTED, _Z * math.sqrt(1 / self.rows + 1 / self.missing)) > 0
        return is_selected or self._is_biased(report, _Z_LOPSIDED, 0.5)

    def _coverage(self, report: AmountReport, rows: int) -> Iterator[str]:
        """Among so many rows, of which those without a true amount may yet all lie in their ranges."""
        held = 1 - (self.rows - float(self._sums["in_range"])) / rows
        error = math.sqrt(COVERAGE * (1 - COVERAGE) * (1 / rows + 1 / report.rows))
        if COVERAGE - held > max(_COVERAGE_MARGIN, _Z * error):
            how = "held only" if rows == self.rows else "can hold at most"
            yield f"The ranges {how} {held:.0%} of the true amounts, not {COVERAGE:.0%}."

    def _guessing(self, report: AmountReport) -> Iterator[str]:
        """Rows that are all alike are guessed well, but only in hindsight: so the true amounts must differ."""
        value, truth = self._sample.T
        unit = max(math.sqrt(self._mean("squared")), float(truth.std())) or 1
        own, guessing = np.square((truth - value) / unit), np.square((truth - truth.mean()) / unit)
        excess = own - (1 + _LOSS_MARGIN) * guessing
        is_worse = excess.mean() > _Z * excess.std() / math.sqrt(len(excess))
        if is_worse and truth.std() > _VARIED * report.promised.rmse:
            error, baseline = (report.unit.written(unit * math.sqrt(one.mean())) for one in (own, guessing))
            yield (
                f"The answers are worse than guessing: their root mean squared error is {error}, and that of the "
                f"average is {baseline}."
            )

    def _bias(self, report: AmountReport) -> Iterator[str]:
        if self._is_biased(report, _Z, 1):
            bias = self._mean("signed")
            yield (
                f"The answers are too {'high' if bias > 0 else 'low'} by {report.unit.written(abs(bias))} on average, "
                "so they do not add up to the true total."
            )

    def _is_biased(self, report: AmountReport, z: float, margins: float) -> bool:
        """A month without one of the rare large amounts looks steadier than it is, so its own errors are not enough."""
        if report.weight:  # Its answers are the means of weighted rows.
            return False
        bias, promised = self._mean("signed"), report.promised
        spread = max(math.sqrt(max(0, self._mean("squared") - bias**2)), promised.rmse)
        margin = margins * min(promised.mae, _TOTAL_MARGIN * self._mean("size"))
        return abs(bias) > max(margin, z * spread * math.sqrt(1 / self.rows + 1 / report.rows))


def _some(rows: Floats, share: float = 1) -> Floats:
    """At most that share of a full sample."""
    count = min(len(rows), math.ceil(share * _SAMPLED))
    return rows[np.random.default_rng(0).choice(len(rows), count, replace=False)]
