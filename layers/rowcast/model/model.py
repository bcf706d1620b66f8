"""A trained model."""

import io
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from rowcast.errors import InputError, listed, quoted
from rowcast.files import PathLike, atomic_write, existing_file
from rowcast.messages import Setting
from rowcast.model import explaining
from rowcast.model.archive import Contents, damaged, read_archive, write_archive
from rowcast.model.encoding import Matrix
from rowcast.model.predictions import Predictions, Reason
from rowcast.model.report import Report
from rowcast.model.runtime import Runtime
from rowcast.tables.columns import Coded, Column, Floats
from rowcast.tables.fields import Values
from rowcast.tables.reading import Source, read_table
from rowcast.tables.spelling import settled
from rowcast.tables.table import Table, doubled_error, name_key

if TYPE_CHECKING:
    import pandas as pd

_LEANED_ON = 0.15
_LISTED = 6
_ROWS_THAT_SHOW_A_BLANK_COLUMN = 10


class Model:
    """A classifier with its report. Safe to share between threads.

    `rows` is a path, a DataFrame, a list of dicts or one dict. Columns are matched by name; others are ignored.
    """

    def __init__(self, contents: Contents, runtime: Runtime | None = None) -> None:
        self.contents = contents
        self.manifest = contents.manifest
        self.fields = contents.manifest.fields
        self.inputs = [field.name for field in self.fields]
        self.classes = contents.manifest.target.categories
        self._runtime = runtime or Runtime(contents.graph)

    def __repr__(self) -> str:
        return f"<rowcast.Model for {quoted(self.report.target)}: {self.report.headline}>"

    def __reduce__(self) -> tuple[object, ...]:
        return Model.from_bytes, (self.to_bytes(),)

    @property
    def report(self) -> Report:
        return self.manifest.report

    def predict(self, rows: Source, *, sheet: str | None = None) -> list[str]:
        """The most probable class of each row, spelled as in the training table."""
        return self.classify(rows, sheet=sheet).labels

    def predict_proba(self, rows: Source, *, sheet: str | None = None) -> "pd.DataFrame":
        """One column a class. A DataFrame's index is kept."""
        import pandas as pd

        table = read_table(rows, sheet, self.inputs)
        _, values = self._checked(table, rows)
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        return pd.DataFrame(self._probabilities(self._matrix(values)), index, self._class_index.view(), copy=False)

    def classify(
        self, rows: Source, *, reasons: bool = False, cutoff: float | None = None, sheet: str | None = None
    ) -> Predictions:
        """Everything about each row's answer. `cutoff` moves the flag of a model that ranks one outcome."""
        columns, values = self._checked(read_table(rows, sheet, self.inputs), rows)
        return self.answer(columns, values, reasons, cutoff)

    def save(self, path: PathLike) -> None:
        with atomic_write(path) as file:
            write_archive(self.contents, file)

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        write_archive(self.contents, file)
        return file.getvalue()

    @staticmethod
    def from_bytes(data: bytes, name: str = "the model") -> "Model":
        contents = read_archive(data, name)
        try:
            model = Model(contents)
            fits = model._runtime.run(model._ordinary_rows).shape == (explaining.STAND_INS, len(model.classes))
        except Exception:  # ONNX Runtime's errors share no narrower base, and a manifest can misfit in any way.
            fits = False
        if not fits:
            raise damaged(name)
        return model

    def read(self, table: Table) -> tuple[list[Column], list[Values]]:
        """Each input's column in a table, and its values as read with what training learned."""
        if not table.rows and not table.names:
            table = Table(self.inputs, [Coded.of([])] * len(self.inputs), 0)
        found = [table.matches(name) for name in self.inputs]
        if absent := [name for name, positions in zip(self.inputs, found, strict=True) if not positions]:
            fault = f"The model needs column {listed(absent)}, not found in {table.origin.name}. "
            if not table.origin.has_header:
                raise InputError(fault, "Add a header row.")
            raise InputError(fault, "Add it, or train again with ", Setting("exclude", absent[:_LISTED]), ".")
        doubled = self._doubled(table) if len(table.names) > len(found) else set()
        for name, positions in zip(self.inputs, found, strict=True):
            if len(positions) > 1 or (doubled and name_key(name) in doubled):
                raise doubled_error(name)
        columns = [table.columns[positions[0]] for positions in found]
        fields = settled(self.fields, [positions[0] for positions in found], table)
        return columns, [field.read(column) for field, column in zip(fields, columns, strict=True)]

    def answer(self, columns: list[Column], values: list[Values], reasons: bool, cutoff: float | None) -> Predictions:
        """The answers for what `read` returned."""
        ranking = self.report.ranking
        if cutoff is not None and ranking is None:
            raise InputError(
                "This model ranks no outcome, so it has no cut-off. Train it with ", Setting("positive"), "."
            )
        if cutoff is not None and not 0 <= cutoff <= 1:
            raise InputError(f"The cut-off is a probability, so it cannot be {cutoff}. Choose one from 0 to 1.")
        matrix = self._matrix(values)
        probabilities = self._probabilities(matrix)
        flags = None
        if ranking:
            least = ranking.chosen.cutoff if cutoff is None else cutoff
            flags = probabilities[:, self.classes.index(ranking.positive)] >= least
        return Predictions(
            self.classes,
            probabilities,
            explaining.unusual_values(self.fields, columns, values),
            flags,
            self._reasons(columns, matrix, probabilities) if reasons and len(matrix) else None,
        )

    def check_filled(self, rows: int, is_blank: Sequence[bool]) -> None:
        """Refuse a table in which a column that the model leans on, and that training had, is wholly blank."""
        importance = {column.name: column.importance for column in self.report.columns}
        for field, blank in zip(self.fields, is_blank, strict=True):
            unlikely = rows >= _ROWS_THAT_SHOW_A_BLANK_COLUMN and (1 - field.filled) ** rows < 0.001
            if blank and unlikely and importance[field.name] >= _LEANED_ON:
                raise InputError(
                    f"Column {quoted(field.name)} is blank in all {rows:,} rows, but the model leans on "
                    "it. If it is only filled in after the outcome, train again with ",
                    Setting("exclude", [field.name]),
                    ".",
                )

    def _checked(self, table: Table, source: Source) -> tuple[list[Column], list[Values]]:
        columns, values = self.read(table)
        if table.rows >= _ROWS_THAT_SHOW_A_BLANK_COLUMN and not isinstance(source, list | tuple | Table):
            self.check_filled(table.rows, [read.is_blank() for read in values])
        return columns, values

    def _doubled(self, table: Table) -> set[str]:
        """The names that the table has twice, in any spelling, and that training had once."""
        seen: set[str] = set()
        doubled = set()
        for name in table.names:
            name = name_key(table.origin.doubled.get(name, name))
            if name in seen:
                doubled.add(name)
            seen.add(name)
        return doubled - set(self.manifest.repeats)

    def _matrix(self, values: Sequence[Values]) -> Matrix:
        return self.manifest.encoding.matrix(values, self.contents.evidence, len(values[0].array))

    def _probabilities(self, matrix: Matrix) -> Floats:
        if not len(matrix):
            return np.zeros((0, len(self.classes)))
        probabilities = self._runtime.run(matrix).astype(np.float64)
        return np.asarray(probabilities / probabilities.sum(axis=1, keepdims=True))

    def _reasons(self, columns: list[Column], matrix: Matrix, probabilities: Floats) -> list[list[Reason]]:
        tried = [self.inputs.index(column.name) for column in self.report.columns[: explaining.COLUMNS_TRIED]]
        swaps = [np.flatnonzero(self.manifest.encoding.owners == field) for field in tried]
        chosen = probabilities.argmax(axis=1)
        without = explaining.effects(self._probabilities, matrix, chosen, self._ordinary_rows, swaps)
        effect = probabilities.max(axis=1, keepdims=True) - without
        return explaining.strongest(effect, [self.fields[i] for i in tried], [columns[i] for i in tried])

    @cached_property
    def _ordinary_rows(self) -> Matrix:
        return self._matrix([explaining.stand_ins(field) for field in self.fields])

    @cached_property
    def _class_index(self) -> "pd.Index[str]":
        import pandas as pd

        return pd.Index(self.classes)


def load(path: PathLike) -> Model:
    """Open a model file. No code in it is run."""
    path = existing_file(path)
    return Model.from_bytes(path.read_bytes(), path.name)
