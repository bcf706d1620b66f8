"""What is learned about a file while its rows are answered."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from pydantic import BaseModel

from rowcast.errors import counted
from rowcast.messages import Sentence
from rowcast.model.amounts.scoring import AmountScore
from rowcast.model.assessment import Score
from rowcast.model.decisions import words
from rowcast.model.decisions.lists import Expectation
from rowcast.model.decisions.rule import Rule
from rowcast.model.drift import Drift, DriftWatch, drifts, too_few
from rowcast.model.marking import Marking
from rowcast.model.predictions import Answers, Predictions
from rowcast.model.report import LeftOutRows, Report, left_out_lines
from rowcast.tables.columns import Column
from rowcast.tables.table import Origin, Table
from rowcast.tables.values import Values

if TYPE_CHECKING:  # The routes read summaries, and have no ONNX Runtime.
    from rowcast.model.answering import Answerer
    from rowcast.model.model import Model


class FileSummary(BaseModel):
    rows: int
    counts: dict[str, int]  # Rows by predicted class.
    total: float | None = None  # Of the predicted amounts.
    rule: Rule | None = None  # As it was when the file was scored.
    flagged_rows: int | None
    flagged: Expectation | None = None
    top: Expectation | None = None
    review_rows: int | None = None
    decision: str = ""  # The last five, in sentences.
    unusual_rows: int
    left_out_rows: list[LeftOutRows]
    drift: list[Drift]
    drift_note: str | None = None  # Why drift could not be told.
    score: Score | AmountScore | None
    score_note: str | None = None  # Why some rows, or all, have no part in the score.
    unknown_outcomes: int = 0  # Rows whose outcome is none of the model's classes, such as "pending".
    learned_rows: int = 0  # About how many labelled rows the model was trained on. They count in no score.
    warnings: list[Sentence]


class InputTally:
    """What the rows so far show about a file's inputs. The tallies of its pieces can be merged."""

    def __init__(self, model: "Model") -> None:
        self._watches = [DriftWatch(field) for field in model.fields]
        self._rows = self._unusual = 0

    def _watch(self, columns: list[Column], values: list[Values], answers: Answers) -> None:
        for watch, column, read in zip(self._watches, columns, values, strict=True):
            watch.add(column, read)
        self._rows += values[0].rows
        self._unusual += len(answers.unusual)

    def merge(self, other: "InputTally") -> None:
        for watch, theirs in zip(self._watches, other._watches, strict=True):
            watch.merge(theirs)
        self._rows += other._rows
        self._unusual += other._unusual

    def check_filled(self, model: "Model") -> None:
        model.check_filled(self._rows, [watch.blank == watch.rows for watch in self._watches])

    def _about_inputs(self, origin: Origin) -> dict[str, Any]:
        """Those fields of the summary."""
        return {
            "rows": self._rows,
            "unusual_rows": self._unusual,
            "left_out_rows": left_out_lines(origin),
            "drift": drifts(self._watches),
            "drift_note": too_few(self._rows),
        }


class Tally(InputTally):
    """And what their classes show."""

    def __init__(self, model: "Model", rule: Rule) -> None:
        super().__init__(model)
        self._rule = rule
        self._counts = np.zeros(len(model.classes), dtype=np.int64)
        self._sums = Counter[str]()
        self._flagged = np.zeros(3)
        self._marking = Marking(len(model.classes))

    def answer(self, answerer: "Answerer", table: Table) -> Predictions:
        """Where only a list is wanted, the answers are plain, since most rows will not be on it."""
        model = answerer.model
        columns, values = model.read(table)
        predictions = answerer.plain(columns, values)
        self._watch(columns, values, predictions)
        self._counts += np.bincount(predictions.chosen, minlength=len(self._counts))
        self._flagged += Expectation.totals(predictions, predictions.flags)
        self._sums["review"] += 0 if predictions.review is None else int(predictions.review.sum())
        self._marking.add(model.manifest, table, values, predictions)
        return predictions if answerer.asked.top else answerer.explained(predictions, columns, values)

    def merge(self, other: InputTally) -> None:
        assert isinstance(other, Tally)
        super().merge(other)
        self._counts += other._counts
        self._sums += other._sums
        self._flagged += other._flagged
        self._marking.merge(other._marking)

    def summary(self, model: "Model", origin: Origin, listed: Predictions | None = None) -> FileSummary:
        """`listed` are the answers for the list of the likeliest, if one was asked for."""
        marking, manifest = self._marking, model.manifest
        score, rule = marking.score(manifest, self._rule), self._rule
        flagged = None if rule.positive is None else Expectation.of(rule, self._flagged)
        summary = FileSummary(
            **self._about_inputs(origin),
            counts=dict(zip(model.classes, self._counts.tolist(), strict=True)),
            rule=rule,
            flagged_rows=flagged.rows if flagged else None,
            flagged=flagged,
            top=Expectation.of(rule, Expectation.totals(listed)) if listed else None,
            review_rows=None if rule.review_below is None else self._sums["review"],
            score=score,
            score_note=marking.note(manifest),
            unknown_outcomes=marking.unknown_outcomes,
            learned_rows=marking.learned_rows(manifest),
            warnings=[*origin.warnings, *marking.warnings(manifest, score)],
        )
        summary.decision = " ".join(_decision(summary, manifest.class_report().model_copy(update={"rule": rule})))
        return summary


def _decision(summary: FileSummary, report: Report) -> Iterator[str]:
    yield from words.action(report)
    if summary.top:
        yield summary.top.in_words("listed", words.outcome(report))
    elif summary.flagged and report.rule.cutoff is not None:
        yield summary.flagged.in_words("flagged", words.outcome(report))
    if report.rule.has_costs:
        yield words.assumptions(report.rule)
    if summary.review_rows is not None:
        yield f"A person should decide {summary.review_rows:,} of the {counted(summary.rows, 'row')}."
