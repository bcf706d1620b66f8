"""What is learned about a file while its rows are answered."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel

from rowcast.messages import Sentence
from rowcast.model.drift import Drift, DriftWatch
from rowcast.model.predictions import Predictions
from rowcast.model.report import LeftOutRows, left_out_lines
from rowcast.tables.table import Origin, Table

if TYPE_CHECKING:
    from rowcast.model.model import Model


class FileScore(BaseModel):
    """How the answers compare with the true labels that the file holds."""

    rows: int
    accuracy: float
    log_loss: float


class FileSummary(BaseModel):
    rows: int
    counts: dict[str, int]  # Rows by predicted class.
    flagged_rows: int | None
    unusual_rows: int
    left_out_rows: list[LeftOutRows]
    drift: list[Drift]
    score: FileScore | None
    warnings: list[Sentence]


class Tally:
    """What the answers so far show about a file. The tallies of its pieces can be merged."""

    def __init__(self, model: "Model") -> None:
        self._watches = [DriftWatch(field) for field in model.fields]
        self._counts = np.zeros(len(model.classes), dtype=np.int64)
        self._sums = Counter[str]()
        self._loss = 0.0

    def answer(self, model: "Model", table: Table, reasons: bool, cutoff: float | None) -> Predictions:
        columns, values = model.read(table)
        predictions = model.answer(columns, values, reasons, cutoff)
        for watch, read in zip(self._watches, values, strict=True):
            watch.add(read)
        self._counts += np.bincount(predictions.chosen, minlength=len(self._counts))
        self._sums["flagged"] += 0 if predictions.flags is None else int(predictions.flags.sum())
        self._sums["unusual"] += len(predictions.unusual)
        target = model.manifest.target
        if len(found := table.matches(target.name)) == 1:
            truth = target.read(table.columns[found[0]])
            known = np.flatnonzero(~truth.missing())
            new_classes = 0 if truth.unreadable is None else int(truth.unreadable.sum())
            given = np.concatenate([predictions.probabilities[known, truth.array[known]], np.zeros(new_classes)])
            self._sums["labelled"] += len(given)
            self._sums["right"] += int((predictions.chosen == truth.array).sum())
            self._loss -= float(np.log(np.maximum(given, 1e-6)).sum())
        return predictions

    def merge(self, other: "Tally") -> None:
        for watch, theirs in zip(self._watches, other._watches, strict=True):
            watch.merge(theirs)
        self._counts += other._counts
        self._sums += other._sums
        self._loss += other._loss

    def check_filled(self, model: "Model") -> None:
        model.check_filled(int(self._counts.sum()), [watch.blank == watch.rows for watch in self._watches])

    def summary(self, model: "Model", origin: Origin) -> FileSummary:
        score = None
        if rows := self._sums["labelled"]:
            score = FileScore(rows=rows, accuracy=self._sums["right"] / rows, log_loss=self._loss / rows)
        return FileSummary(
            rows=int(self._counts.sum()),
            counts=dict(zip(model.classes, self._counts.tolist(), strict=True)),
            flagged_rows=self._sums["flagged"] if model.report.ranking else None,
            unusual_rows=self._sums["unusual"],
            left_out_rows=left_out_lines(origin),
            drift=sorted(filter(None, (watch.drift() for watch in self._watches)), key=lambda drift: -drift.moved),
            score=score,
            warnings=origin.warnings,
        )
