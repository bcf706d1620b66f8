"""A trained model."""

import copy
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from rowcast.columns.category import CategoryField
from rowcast.columns.spelling import settled
from rowcast.errors import InputError, quoted
from rowcast.files import PathLike, atomic_write, existing_file
from rowcast.messages import Setting
from rowcast.model import explaining, matching
from rowcast.model.amounts.answers import Estimates
from rowcast.model.amounts.report import AnyReport
from rowcast.model.answering import answerer_for
from rowcast.model.archive import Contents, damaged, read_archive, write_archive
from rowcast.model.decisions.asking import Asked
from rowcast.model.decisions.rule import Rule
from rowcast.model.predictions import Predictions
from rowcast.model.predictor import AmountPredictor, Predictor
from rowcast.model.readings import readings_of
from rowcast.model.report import Report
from rowcast.model.runtime import Runtime
from rowcast.related.sources import Related, lacking, read_related
from rowcast.settings import Terms
from rowcast.tables.columns import Coded, Column
from rowcast.tables.reading import Source, read_table
from rowcast.tables.table import Table
from rowcast.tables.values import Values

if TYPE_CHECKING:
    import pandas as pd

    from rowcast.model.summary import FileSummary
    from rowcast.related.widening import Widener

_LEANED_ON = 0.15
_ROWS_THAT_SHOW_A_BLANK_COLUMN = 10


class Model:
    """A model with its report, from `rowcast.train` or `rowcast.load`. Safe to share between threads.

    Each method that answers takes:
        rows: A path, a DataFrame, a list of dicts or one dict. Columns are matched by name; others are ignored.
        related: For a model trained with related tables, those tables as they are now.
        sheet: A workbook's sheet. Default: the one with the model's columns.
        encoding: A text file's code page. Default: found.

    >>> model = rowcast.train(PENGUINS, "species")
    >>> model.classes
    ['Adelie', 'Chinstrap', 'Gentoo']
    >>> model.report.metrics.accuracy > 0.95
    True
    """

    def __init__(self, contents: Contents, runtime: Runtime | None = None) -> None:
        self.contents = contents
        self.manifest = manifest = contents.manifest
        self.fields = manifest.fields
        self.inputs = [field.name for field in self.fields]
        self.summaries = [one.name for one in manifest.recipe.summaries] if manifest.recipe else []
        self._widener: Widener | None = None
        self.classes = manifest.classes
        runtime = runtime or Runtime(contents.graph)
        self.predictor = (
            Predictor(self.fields, manifest.encoding, runtime, len(self.classes), manifest.averages_unknown)
            if self.classes
            else AmountPredictor(self.fields, manifest.encoding, runtime)
        )

    def __repr__(self) -> str:
        return f"<rowcast.Model for {quoted(self.report.target)}: {self.report.headline}>"

    def __copy__(self) -> "Model":
        model = object.__new__(type(self))
        vars(model).update(vars(self))
        return model

    def __reduce__(self) -> tuple[object, ...]:
        return Model.from_bytes, (self.to_bytes(),)

    @property
    def report(self) -> AnyReport:
        return self.manifest.report

    @property
    def rule(self) -> Rule:
        return self.report.rule if isinstance(self.report, Report) else Rule()

    @property
    def asked(self) -> list[str]:
        """The columns that new rows must have."""
        if not (self._widener and self.manifest.recipe):
            return self.inputs
        own = [name for name in self.inputs if name not in self.summaries]
        return list(dict.fromkeys([*own, *self.manifest.recipe.main_columns()]))

    def with_related(self, related: Related | None, rows: object = None, encoding: str | None = None) -> "Model":
        """The same model with its related tables read, which saves reading them for each batch.

        A name among them that is no file is looked for in `rows`, if that is a database or a workbook.

        >>> model.with_related(None) is model
        True
        """
        if related is None or (self.manifest.recipe and not self.summaries):
            return self
        if not self.manifest.recipe:
            if not read_related(related, rows, encoding):
                return self
            raise InputError("This model was trained without related tables. Leave out ", Setting("related"), ".")
        from rowcast.related.widening import Widener

        model = copy.copy(self)
        model._widener = Widener(self.manifest.recipe, read_related(related, rows, encoding))
        return model

    def predict(
        self, rows: Source, *, related: Related | None = None, sheet: str | None = None, encoding: str | None = None
    ) -> list[Any]:
        """The most probable class of each row, as the training table had it: text, or a stored number or boolean.

        For an amount, its expected value.

        >>> model.predict(PENGUINS)[:2]
        ['Adelie', 'Adelie']
        """
        if not isinstance(target := self.manifest.target, CategoryField):
            estimates = self.classify(rows, related=related, sheet=sheet, encoding=encoding)
            assert isinstance(estimates, Estimates)
            return list(estimates.bounded.value.tolist())
        _, values = self.with_related(related, rows, encoding)._checked(rows, sheet, encoding)
        classes = target.as_stored()
        return [classes[index] for index in self.predictor.probabilities(values).argmax(axis=1).tolist()]

    def predict_proba(
        self, rows: Source, *, related: Related | None = None, sheet: str | None = None, encoding: str | None = None
    ) -> "pd.DataFrame":
        """The probabilities, one column a class. A DataFrame's index is kept.

        >>> model.predict_proba(PENGUINS).shape
        (344, 3)
        """
        import pandas as pd

        self.manifest.class_report("predict_proba")
        _, values = self.with_related(related, rows, encoding)._checked(rows, sheet, encoding)
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        return pd.DataFrame(self.predictor.probabilities(values), index, self._class_index.view(), copy=False)

    def classify(
        self,
        rows: Source,
        *,
        related: Related | None = None,
        reasons: bool = False,
        what_if: bool = False,
        fixed: str | Sequence[str] = (),
        top: int | None = None,
        readings: bool = False,
        cutoff: float | None = None,
        cost: float | None = None,
        gain: float | None = None,
        success_rate: float | None = None,
        review_below: float | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> Predictions | Estimates:
        """Everything about each row's answer. For an amount, that is its `value`, and its range from `low` to `high`.

        Args:
            reasons: Add the three values that pushed each answer most.
            readings: Add how each cell was read, such as "3 November 2024" for 03/11/24.
            what_if: For each flagged row, add a small change that lifts the flag.
            fixed: Columns that a what-if never changes.
            top: Answer only for so many of the likeliest cases, the likeliest first.
            cutoff, cost, gain, success_rate, review_below: As in `rowcast.train`, for these rows only.

        >>> sorted(model.classify(PENGUINS, reasons=True).records()[0])
        ['confidence', 'label', 'probabilities', 'reasons']
        """
        answerer = answerer_for(self, Asked.among(locals()))
        columns, values = self.with_related(related, rows, encoding)._checked(rows, sheet, encoding)
        predictions = answerer.answer(columns, values)
        if isinstance(predictions, Predictions) and predictions.positions is not None:
            values = [given.take(predictions.positions) for given in values]
        return replace(predictions, readings=readings_of(self.fields, values)) if readings else predictions

    def classify_file(
        self,
        path: PathLike,
        output: PathLike,
        *,
        related: Related | None = None,
        reasons: bool = False,
        what_if: bool = False,
        fixed: str | Sequence[str] = (),
        top: int | None = None,
        cutoff: float | None = None,
        cost: float | None = None,
        gain: float | None = None,
        success_rate: float | None = None,
        review_below: float | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
    ) -> "FileSummary":
        """Writes the file at `path` to `output` with the answers added, in the format of that name's ending.

        >>> model.classify_file(PENGUINS, "scored.xlsx").rows
        344
        """
        from rowcast.model.whole_file import FileClassifier

        asked = Asked.among(locals())
        model = self.with_related(related, path, encoding)
        return FileClassifier(model, path, asked, sheet=sheet, encoding=encoding, foretell=warnings.warn).save(output)

    def with_rule(self, **terms: float | None) -> "Model":
        """A copy that decides by other terms: `cutoff`, `cost`, `gain`, `success_rate` or `review_below`.

        Its report follows, and so does the file that it saves. None takes a term back.

        >>> model.with_rule(review_below=0.9).classify(PENGUINS).records()[0]["review"]
        False
        """
        return self.under(self.rule.terms.replaced_by(terms))

    def under(self, terms: Terms) -> "Model":
        """A copy with these terms and no others."""
        model = Model(self.contents.under(terms), self.predictor.runtime)
        model._widener = self._widener
        return model

    def save(self, path: PathLike) -> None:
        """Writes one file, atomically.

        >>> model.save("copy.rowcast")
        """
        with atomic_write(path) as file:
            write_archive(self.contents, file)

    def save_report(self, path: PathLike, facts: Mapping[str, str] | None = None) -> None:
        """Writes the report as one HTML page to hand over. `facts` go under its title, such as {"Owner": "Risk"}.

        >>> model.save_report("report.html")
        """
        from rowcast.model.presenting.handover import page

        facts = {**(facts or {}), "Model version": sha256(self.contents.graph).hexdigest()[:12]}
        with atomic_write(path) as file:
            file.write(page(self.report, facts).encode())

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        write_archive(self.contents, file)
        return file.getvalue()

    @staticmethod
    def from_bytes(data: bytes, name: str = "the model") -> "Model":
        contents = read_archive(data, name)
        try:
            model = Model(contents)
            ordinary = list(map(explaining.stand_ins, model.fields))
            fits = model.predictor.probabilities(ordinary).shape == (ordinary[0].rows, model.predictor.classes)
        except Exception:  # ONNX Runtime's errors share no narrower base, and a manifest can misfit in any way.
            fits = False
        if not fits:
            raise damaged(name)
        return model

    def widened(self, table: Table) -> Table:
        """With the columns that come from related tables. Without those tables, it must have such columns already."""
        if self._widener:
            return self._widener(table)
        if self.manifest.recipe and not all(map(table.matches, self.summaries)):
            raise lacking(self.manifest.recipe.tables())
        return table

    def read(self, table: Table) -> tuple[list[Column], list[Values]]:
        """Each input's column in a table, and its values as read with what training learned."""
        if not table.rows and not table.names:
            table = Table(self.asked, [Coded.of([])] * len(self.asked), 0)
        table = self.widened(table)
        positions = matching.positions_of(self.inputs, table, self.manifest.repeats)
        columns, fields = [table.columns[position] for position in positions], settled(self.fields, positions, table)
        return columns, [field.read(column) for field, column in zip(fields, columns, strict=True)]

    def check_filled(self, rows: int, is_blank: Sequence[bool]) -> None:
        """Refuse a table in which a column that the model leans on, and that training had, is wholly blank."""
        importance = {column.name: column.importance for column in self.report.columns}
        for field, blank in zip(self.fields, is_blank, strict=True):
            unlikely = rows >= _ROWS_THAT_SHOW_A_BLANK_COLUMN and (1 - field.filled) ** rows < 0.001
            if blank and unlikely and field.name not in self.summaries and importance[field.name] >= _LEANED_ON:
                raise InputError(
                    f"Column {quoted(field.name)} is blank in all {rows:,} rows, but the model leans on "
                    "it. A cell in another currency or kind of unit counts as blank. "
                    "If it is only filled in after the outcome, train again with ",
                    Setting("exclude", [field.name]),
                    ".",
                )

    def _checked(self, rows: Source, sheet: str | None, encoding: str | None) -> tuple[list[Column], list[Values]]:
        if isinstance(rows, list | tuple) and len(rows) > 1:
            rows = matching.aligned(self.asked, rows)
        table = read_table(rows, sheet, self.asked, encoding=encoding)
        columns, values = self.read(table)
        for warning in () if isinstance(rows, Table) else table.origin.warnings:
            warnings.warn(warning, stacklevel=3)
        if table.rows >= _ROWS_THAT_SHOW_A_BLANK_COLUMN and not isinstance(rows, Table):
            self.check_filled(table.rows, [bool(f.lacking(v).all()) for f, v in zip(self.fields, values, strict=True)])
        return columns, values

    @cached_property
    def _class_index(self) -> "pd.Index[str]":
        import pandas as pd

        return pd.Index(self.classes)


def load(path: PathLike) -> Model:
    """Open the model file at `path`, of this or any earlier release. No code in it is run.

    >>> rowcast.load("penguins.rowcast").report.target
    'species'
    """
    path = existing_file(path)
    return Model.from_bytes(path.read_bytes(), path.name)
