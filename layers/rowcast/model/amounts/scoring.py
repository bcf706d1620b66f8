"""Marking amounts against the true ones."""

import math
from collections import Counter
from typing import Literal

import numpy as np
from pydantic import BaseModel

from rowcast.errors import counted
from rowcast.model.amounts.report import AmountReport
from rowcast.model.amounts.scale import COVERAGE, LARGEST, Bounded
from rowcast.model.assessment import LEAST_ROWS
from rowcast.tables.columns import Floats, Mask

_Z = 3
_MARGIN = 0.1  # Of the rows. A range that holds so many fewer than promised is failing.


class AmountScore(BaseModel):
    """How the answers compare with the true amounts, in rows that are new to the model."""

    rows: int
    mae: float
    rmse: float
    bias: float  # The mean of the answers less that of the true amounts.
    in_range: float
    promised_mae: float
    status: Literal["healthy", "failing", "too_few"]
    summary: str
    problems: list[str]


class Errors:
    """Sums over some rows' errors, which can be added up over the parts of a file."""

    def __init__(self) -> None:
        self.rows, self._sums = 0, Counter[str]()

    def add(self, answers: Bounded, truth: Floats, among: Mask) -> None:
        rows = among & (np.abs(truth) < LARGEST)
        errors = (answers.value - truth)[rows]
        self.rows += len(errors)
        sums = {"signed": errors.sum(), "absolute": np.abs(errors).sum(), "squared": np.square(errors).sum()}
        self._sums.update(sums | {"in_range": answers.holds(truth)[rows].sum()})

    def merge(self, other: "Errors") -> None:
        self.rows += other.rows
        self._sums.update(other._sums)

    def score(self, report: AmountReport) -> AmountScore | None:
        """It is judged by its ranges, since a file of larger amounts has larger errors with nothing wrong."""
        if not self.rows:
            return None
        mean = {name: float(total) / self.rows for name, total in self._sums.items()}
        written, held, enough = report.unit.written, mean["in_range"], self.rows >= LEAST_ROWS
        error = math.sqrt(COVERAGE * (1 - COVERAGE) * (1 / self.rows + 1 / report.rows))
        failing = enough and COVERAGE - held > max(_MARGIN, _Z * error)
        problem = (
            f"The ranges held only {held:.0%} of the true amounts, not {COVERAGE:.0%}. Check that the amounts belong "
            "to these rows; if so, train on newer ones."
        )
        return AmountScore(
            rows=self.rows,
            mae=mean["absolute"],
            rmse=math.sqrt(mean["squared"]),
            bias=mean["signed"],
            in_range=held,
            promised_mae=report.promised.mae,
            status="failing" if failing else "healthy" if enough else "too_few",
            summary=f"In {counted(self.rows, 'row')} with a true amount, the answers were off by "
            f"{written(mean['absolute'])} on average, and the report promised {written(report.promised.mae)}. "
            f"The ranges held {held:.0%} of them."
            + " That is too few rows to tell whether the model still works."
            * (not enough),
            problems=[problem] * failing,
        )
