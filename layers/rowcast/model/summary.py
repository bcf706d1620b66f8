"""What is learned about a file while its rows are answered."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel

from rowcast.messages import Sentence
from rowcast.model.assessment import Score
from rowcast.model.drift import Drift, DriftWatch, drifts, too_few
from rowcast.model.marking import Marking
from rowcast.model.predictions import Predictions
from rowcast.model.report import LeftOutRows, left_out_lines
from rowcast.tables.table import Origin, Table

if TYPE_CHECKING:
    from rowcast.model.model import Model


class FileSummary(BaseModel):
    rows: int
    counts: dict[str, int]  # Rows by predicted class.
    flagged_rows: int | None
    unusual_rows: int
    left_out_rows: list[LeftOutRows]
    drift: list[Drift]
    drift_note: str | None = None  # Why drift could not be told.
    score: Score | None
    score_note: str | None = None  # Why some rows, or all, have no part in the score.
    unknown_outcomes: int = 0  # Rows whose outcome is none of the model's classes, such as "pending".
    learned_rows: int = 0  # About how many labelled rows the model was trained on. They count in no score.
    warnings: list[Sentence]


class Tally:
    """What the answers so far show about a file. The tallies of its pieces can be merged."""

    def __init__(self, model: "Model") -> None:
        self._watches = [DriftWatch(field) for field in model.fields]
        self._counts = np.zeros(len(model.classes), dtype=np.int64)
        self._sums = Counter[str]()
        self._marking = Marking(len(model.classes))

    def answer(self, model: "Model", table: Table, reasons: bool, cutoff: float | None) -> Predictions:
        columns, values = model.read(table)
        predictions = model.answer(columns, values, reasons, cutoff)
        for watch, column, read in zip(self._watches, columns, values, strict=True):
            watch.add(column, read)
        self._counts += np.bincount(predictions.chosen, minlength=len(self._counts))
        self._sums["flagged"] += 0 if predictions.flags is None else int(predictions.flags.sum())
        self._sums["unusual"] += len(predictions.unusual)
        self._marking.add(model.manifest, table, values, predictions.probabilities)
        return predictions

    def merge(self, other: "Tally") -> None:
        for watch, theirs in zip(self._watches, other._watches, strict=True):
            watch.merge(theirs)
        self._counts += other._counts
        self._sums += other._sums
        self._marking.merge(other._marking)

    def check_filled(self, model: "Model") -> None:
        model.check_filled(int(self._counts.sum()), [watch.blank == watch.rows for watch in self._watches])

    def summary(self, model: "Model", origin: Origin) -> FileSummary:
        marking, manifest = self._marking, model.manifest
        score = marking.score(manifest)
        return FileSummary(
            rows=int(self._counts.sum()),
            counts=dict(zip(model.classes, self._counts.tolist(), strict=True)),
            flagged_rows=self._sums["flagged"] if model.report.ranking else None,
            unusual_rows=self._sums["unusual"],
            left_out_rows=left_out_lines(origin),
            drift=drifts(self._watches),
            drift_note=too_few(int(self._counts.sum())),
            score=score,
            score_note=marking.note(manifest),
            unknown_outcomes=marking.unknown_outcomes,
            learned_rows=marking.learned_rows(manifest),
            warnings=[*origin.warnings, *marking.warnings(manifest, score)],
        )
