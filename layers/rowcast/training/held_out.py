"""Each training row with the answer of a model that had not seen it, and whether its label looks wrong."""

import math
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from rowcast.files import atomic_write
from rowcast.history import planning
from rowcast.history.store import History
from rowcast.model.amounts.answers import Estimates
from rowcast.model.amounts.report import AmountReport
from rowcast.model.model import Model
from rowcast.model.predictions import Answers, Predictions, with_free_names
from rowcast.model.runtime import cores
from rowcast.preparing.examples import Prepared
from rowcast.tables.columns import Coded, Column, Floats, Integers, Mask, Numeric
from rowcast.tables.formats.database import as_database
from rowcast.tables.output.appending.parts import Part
from rowcast.tables.output.appending.writing import write_appended
from rowcast.tables.output.writing import Format, format_of, write_table
from rowcast.tables.reading import Source, read_table, stream_file
from rowcast.tables.table import Table
from rowcast.tasks.base import HeldOut
from rowcast.training.fitting.trials import Progress, fit_plan
from rowcast.training.landmarking import with_trials
from rowcast.training.pipeline import Trained
from rowcast.training.resources import one_thread_each

_FOLDS = 5
_DOUBTED = 0.4  # Of the probability that the rows of a class usually get for it.


def suspects(held_out: HeldOut) -> Mask:
    """Another class is likelier than not, and the label got far less than its class usually does.

    Judging by the class's own usual probability keeps the true cases of a rare outcome from all being marked.
    """
    given, classes = held_out.answers[np.arange(len(held_out.y)), held_out.y], held_out.answers.shape[1]
    totals, weights = (np.bincount(held_out.y, one, classes) for one in (given * held_out.weights, held_out.weights))
    usual = totals[held_out.y] / weights[held_out.y]
    return np.asarray((given < _DOUBTED * usual) & (held_out.answers.max(axis=1) > 0.5))


def far_off(held_out: HeldOut, model: Model) -> Mask:
    """The amount lies beyond its range by as much again as that is wide."""
    assert model.manifest.ranges
    _, low, high = model.manifest.ranges.bounded(held_out.answers)
    amounts = model.manifest.ranges.scale.amounts(held_out.y)
    return np.asarray((amounts < 2 * low - high) | (amounts > 2 * high - low))


def for_every_row(
    known: HeldOut | None, prepared: Prepared, model: Model, history: History, progress: Progress = lambda *_: None
) -> HeldOut:
    """Training scores only some folds of a long table. The other rows get their answers from a cross-validation."""
    examples, settings = prepared.examples, model.manifest.settings
    lacking = ~np.isin(examples.source_rows, known.source_rows if known and known.source_rows is not None else [])
    if known and not lacking.any():
        return known
    plan = planning.plan(
        with_trials(prepared.traits, examples, settings), settings, history, prepared.identity, cores()
    )
    plan = replace(plan, challengers=[], rows=examples.rows, folds=_FOLDS, fitted_folds=_FOLDS)
    inputs = [index for index, field in enumerate(examples.fields) if field.name in model.inputs]
    with one_thread_each():
        fitted = fit_plan(examples.only(inputs), plan, settings.seed, math.inf, progress)
    others = fitted.held_out.take(lacking[fitted.scored])
    return HeldOut.joined([known, others]) if known else others


class HeldOutRows:
    """The columns to add to the training table. A row that training left out gets blanks."""

    def __init__(self, held_out: HeldOut, model: Model) -> None:
        assert held_out.source_rows is not None
        self._rows, first = np.unique(held_out.source_rows, return_index=True)
        self._suspect = (suspects(held_out) if model.classes else far_off(held_out, model))[first]
        self._answers, self._model = held_out.answers[first].astype(np.float64), model

    def columns_for(self, table: Table, start: int = 0) -> Table:
        """For the part of the table that begins at row `start`."""
        rows = start + np.arange(table.rows)
        places = self._rows.searchsorted(rows).clip(max=len(self._rows) - 1)
        scored, answers = self._rows[places] == rows, self._answers[places]
        answered = self._finished(answers).added_columns()
        added = {name: _blanked(column, scored) for name, column in answered.items() if name != "unusual"}
        added["suspect"] = Coded(["false", "true"], (self._suspect[places] & scored).astype(np.int8))
        return with_free_names(added, table)

    @property
    def suspect_rows(self) -> int:
        return int(self._suspect.sum())

    def write_table(self, table: Table, file: BinaryIO, format_: Format) -> list[str]:
        """For rows that came from several files, or from none. Returns the warnings."""
        return write_table([Part(table, self.columns_for(table)).joined()], file, format_)

    def _finished(self, answers: Floats) -> Answers:
        model = self._model
        if isinstance(model.report, AmountReport) and model.manifest.ranges:
            return Estimates(model.manifest.ranges.bounded(answers), {}, model.report)
        return Predictions(model.classes, answers, {}, rule=model.rule)

    def write(self, path: Path, name: str, file: BinaryIO, format_: Format) -> list[str]:
        """The training file as it was, with the columns added. Returns the warnings."""
        report, settings, warnings = self._model.report, self._model.manifest.settings, list[str]()
        expected = [] if settings.target is None else [settings.target]

        def parts() -> Iterator[Part]:
            start = 0
            for table in stream_file(path, report.sheet, expected, name, encoding=settings.encoding):
                yield Part(table, self.columns_for(table, start))
                start += table.rows

        return write_appended(path, name, parts(), file, format_, warnings.append) + warnings


def save_held_out(trained: Trained, source: Source, output: Path, history: History) -> list[str]:
    """In the format that the name's ending asks for. Returns the warnings."""
    model, format_ = trained.model, format_of(output.name)
    rows = HeldOutRows(for_every_row(trained.held_out, trained.prepared, model, history), model)
    with atomic_write(output) as file:
        if isinstance(source, str | os.PathLike) and not as_database(source):
            return rows.write(Path(source), Path(source).name, file, format_)
        table = read_table(source, model.manifest.settings.sheet)
        return rows.write_table(table, file, format_)


def _blanked(column: Column, kept: Mask) -> Column:
    if isinstance(column, Numeric):
        return Numeric(np.where(kept, column.values, np.nan))
    coded = column.coded()
    codes: Integers = np.where(kept, coded.codes, len(coded.values))
    return Coded([*coded.values, ""], codes)
