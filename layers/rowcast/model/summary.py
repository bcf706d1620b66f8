"""What is learned about a file while its rows are answered."""

from collections import Counter
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel

from rowcast.errors import counted
from rowcast.messages import Sentence
from rowcast.model.drift import Drift, DriftWatch
from rowcast.model.overlap import Overlap, RowFilter
from rowcast.model.predictions import Predictions
from rowcast.model.report import LeftOutRows, left_out_lines
from rowcast.tables import hashing
from rowcast.tables.table import Origin, Table
from rowcast.tables.values import Values

if TYPE_CHECKING:
    from rowcast.model.model import Model


class FileScore(BaseModel):
    """How the answers compare with the true labels that the file holds, in rows that are new to the model."""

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
    learned_rows: int = 0  # About how many labelled rows the model was trained on. They count in no score.
    warnings: list[Sentence]


class Tally:
    """What the answers so far show about a file. The tallies of its pieces can be merged."""

    def __init__(self, model: "Model") -> None:
        self._watches = [DriftWatch(field) for field in model.fields]
        self._counts = np.zeros(len(model.classes), dtype=np.int64)
        self._sums = Counter[str]()
        self._scores = np.zeros((2, 3))  # Rows, right answers and loss: of those that miss the filter, and that hit it.
        self._overlap = Overlap(np.zeros(0, dtype=np.uint64))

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
            self._score(model.manifest.learned_rows, values, predictions, target.read(table.columns[found[0]]))
        return predictions

    def merge(self, other: "Tally") -> None:
        for watch, theirs in zip(self._watches, other._watches, strict=True):
            watch.merge(theirs)
        self._counts += other._counts
        self._sums += other._sums
        self._scores += other._scores
        self._overlap = self._overlap.merged(other._overlap.hashes)

    def check_filled(self, model: "Model") -> None:
        model.check_filled(int(self._counts.sum()), [watch.blank == watch.rows for watch in self._watches])

    def summary(self, model: "Model", origin: Origin) -> FileSummary:
        learned, warnings = self._learned(model.manifest.learned_rows), list(origin.warnings)
        rows, right, loss = self._scores[0] if learned else self._scores.sum(axis=0)
        score = FileScore(rows=int(rows), accuracy=right / rows, log_loss=loss / rows) if rows else None
        if learned:
            scored = f"The score is from {counted(int(rows), 'row')} that it had not." if rows else "None is scored."
            warnings.append(f"The model had learned from about {learned:,} of the rows with a true answer. {scored}")
        return FileSummary(
            rows=int(self._counts.sum()),
            counts=dict(zip(model.classes, self._counts.tolist(), strict=True)),
            flagged_rows=self._sums["flagged"] if model.report.ranking else None,
            unusual_rows=self._sums["unusual"],
            left_out_rows=left_out_lines(origin),
            drift=sorted(filter(None, (watch.drift() for watch in self._watches)), key=lambda drift: -drift.moved),
            score=score,
            learned_rows=learned,
            warnings=warnings,
        )

    def _score(self, learned: RowFilter | None, values: list[Values], predictions: Predictions, truth: Values) -> None:
        rows = np.flatnonzero(~truth.blank())
        y = truth.array[rows]
        given = np.where(y < 0, 0, predictions.probabilities[rows, y.clip(0)])  # A new class was given no chance.
        hit = np.zeros(len(rows), dtype=bool)
        if learned and len(rows):
            hashes = hashing.of_rows(values)[rows]
            hit, self._overlap = learned.hits(hashes), self._overlap.merged(hashes)
        figures = None, predictions.chosen[rows] == y, -np.log(np.maximum(given, 1e-6))
        self._scores += np.column_stack([np.bincount(hit, one, 2) for one in figures])

    def _learned(self, learned: RowFilter | None) -> int:
        if not learned or not self._overlap.is_beyond_chance(learned):
            return 0
        missed, hit = self._scores[:, 0]
        return max(1, round(hit - missed * learned.chance / (1 - learned.chance)))
