"""What is learned about a file while amounts are given for its rows."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np

from rowcast.errors import counted, quoted
from rowcast.model.amounts.answers import AmountAnswerer, Estimates
from rowcast.model.amounts.report import AmountReport
from rowcast.model.amounts.scoring import Errors
from rowcast.model.answering import Answerer
from rowcast.model.marking import learned_warning
from rowcast.model.overlap import Overlap
from rowcast.model.predictions import Answers, Predictions
from rowcast.model.summary import FileSummary, InputTally, Tally
from rowcast.tables import hashing
from rowcast.tables.table import Origin, Table
from rowcast.tables.values import Values

if TYPE_CHECKING:
    from rowcast.model.model import Model


class AmountTally(InputTally):
    def __init__(self, model: "Model") -> None:
        super().__init__(model)
        self._total, self._counts = 0.0, Counter[str]()
        self._missed, self._hit = Errors(), Errors()  # By the filter of the training rows.
        self._overlap = Overlap(np.zeros(0, dtype=np.uint64))

    def answer(self, answerer: AmountAnswerer, table: Table) -> Estimates:
        columns, values = answerer.model.read(table)
        estimates = answerer.answer(columns, values)
        self._watch(columns, values, estimates)
        self._total += float(estimates.bounded.value.sum())
        if len(found := table.matches(answerer.report.target)) == 1:
            self._mark(answerer.model, answerer.model.manifest.truth_in(table, found[0]), values, estimates)
        return estimates

    def _mark(self, model: "Model", truth: Values, values: list[Values], estimates: Estimates) -> None:
        hit = np.zeros(truth.rows, dtype=bool)
        self._counts.update(parts=1, unreadable=0 if truth.unreadable is None else int(truth.unreadable.sum()))
        if (learned := model.manifest.learned_rows) and truth.rows:
            hashes = hashing.of_rows(values)
            hit, self._overlap = learned.hits(hashes), self._overlap.merged(hashes[~truth.missing()])
        self._missed.merge(Errors.of(estimates.bounded, truth.array, ~hit))
        self._hit.merge(Errors.of(estimates.bounded, truth.array, hit))

    def merge(self, other: InputTally) -> None:
        assert isinstance(other, AmountTally)
        super().merge(other)
        self._total += other._total
        self._counts += other._counts
        self._missed.merge(other._missed)
        self._hit.merge(other._hit)
        self._overlap = self._overlap.merged(other._overlap.hashes)

    def summary(self, model: "Model", origin: Origin, listed: Predictions | None = None) -> FileSummary:
        report, errors = model.report, Errors()
        assert isinstance(report, AmountReport)
        errors.merge(self._missed)
        learned = self._overlap.learned_rows(model.manifest.learned_rows, self._hit.rows, self._missed.rows)
        if not learned:
            errors.merge(self._hit)
        score, is_share = errors.score(report), report.unit.factor != 1
        verb, figure = ("average", self._total / (self._rows or 1)) if is_share else ("add up to", self._total)
        return FileSummary(
            **self._about_inputs(origin),
            counts={},
            flagged_rows=None,
            total=self._total,
            decision=f"The answers {verb} about {report.unit.written(figure, figure / 10)}.",
            score=score,
            score_note=self._note(quoted(report.target)),
            unknown_outcomes=self._counts["unreadable"],
            learned_rows=learned,
            warnings=[*origin.warnings, *learned_warning(learned, errors.rows), *(score.problems if score else [])],
        )

    def _note(self, target: str) -> str | None:
        if not self._counts["parts"]:
            return f"The file has no column {target} with true amounts, so the answers were not checked."
        if unreadable := self._counts["unreadable"]:
            return f"In {counted(unreadable, 'row')}, {target} is no amount. Such rows count in no score."
        if not self._missed.rows + self._hit.rows:
            return f"Column {target} is blank, so the answers were not checked."
        return None


def tally_for(answerer: Answerer | AmountAnswerer) -> Tally | AmountTally:
    return AmountTally(answerer.model) if isinstance(answerer, AmountAnswerer) else Tally(answerer.model, answerer.rule)


def tallied(tally: Tally | AmountTally, answerer: Answerer | AmountAnswerer, table: Table) -> Answers:
    """The table's answers, which are added to the answerer's own kind of tally."""
    if isinstance(tally, AmountTally) and isinstance(answerer, AmountAnswerer):
        return tally.answer(answerer, table)
    assert isinstance(tally, Tally) and isinstance(answerer, Answerer)
    return tally.answer(answerer, table)
