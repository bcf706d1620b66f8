"""Classifying a whole file as a stream, in flat memory, and what is learned about the file on the way."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
from pydantic import BaseModel

from rowcast.files import PathLike
from rowcast.model.drift import Drift, DriftWatch
from rowcast.model.model import Model
from rowcast.model.predictions import Predictions
from rowcast.model.report import LeftOutRows, left_out_lines
from rowcast.tables.reading import stream_file
from rowcast.tables.table import Origin, Table
from rowcast.tables.writing import Format, write_table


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
    warnings: list[str]


class FileClassifier:
    """Go through `parts()` or call `write()`, once; `summary()` is then complete."""

    def __init__(
        self,
        model: Model,
        path: PathLike,
        *,
        reasons: bool = False,
        cutoff: float | None = None,
        sheet: str | None = None,
        name: str | None = None,
    ) -> None:
        self._model, self._reasons, self._cutoff = model, reasons, cutoff
        self._tables = stream_file(path, sheet, model.inputs, name)
        self._watches = [DriftWatch(field) for field in model.fields]
        self._counts = np.zeros(len(model.classes), dtype=np.int64)
        self._origin = Origin()
        self._flagged = self._unusual = self._labelled = self._right = 0
        self._loss = 0.0

    def parts(self) -> Iterator[tuple[Table, Predictions]]:
        """A wholly blank column is known only at the end, so publish nothing before this has run out."""
        for table in self._tables:
            columns, values = self._model.read(table)
            predictions = self._model.answer(columns, values, self._reasons, self._cutoff)
            for watch, read in zip(self._watches, values, strict=True):
                watch.add(read)
            self._count(table, predictions)
            yield table, predictions
        self._model.check_filled(int(self._counts.sum()), [watch.blank == watch.rows for watch in self._watches])

    def write(self, file: BinaryIO, format_: Format = "csv") -> FileSummary:
        write_table((predictions.beside(table) for table, predictions in self.parts()), file, format_)
        return self.summary()

    def summary(self) -> FileSummary:
        score = None
        if rows := self._labelled:
            score = FileScore(rows=rows, accuracy=self._right / rows, log_loss=self._loss / rows)
        return FileSummary(
            rows=int(self._counts.sum()),
            counts=dict(zip(self._model.classes, self._counts.tolist(), strict=True)),
            flagged_rows=self._flagged if self._model.report.ranking else None,
            unusual_rows=self._unusual,
            left_out_rows=left_out_lines(self._origin),
            drift=sorted(filter(None, (watch.drift() for watch in self._watches)), key=lambda drift: -drift.moved),
            score=score,
            warnings=self._origin.warnings,
        )

    def _count(self, table: Table, predictions: Predictions) -> None:
        self._origin = table.origin
        self._counts += np.bincount(predictions.chosen, minlength=len(self._counts))
        self._flagged += 0 if predictions.flags is None else int(predictions.flags.sum())
        self._unusual += len(predictions.unusual)
        target = self._model.manifest.target
        if len(found := table.matches(target.name)) == 1:
            truth = target.read(table.columns[found[0]])
            known = np.flatnonzero(~truth.missing())
            new_classes = 0 if truth.unreadable is None else int(truth.unreadable.sum())
            given = np.concatenate([predictions.probabilities[known, truth.array[known]], np.zeros(new_classes)])
            self._labelled += len(given)
            self._right += int((predictions.chosen == truth.array).sum())
            self._loss -= float(np.log(np.maximum(given, 1e-6)).sum())
