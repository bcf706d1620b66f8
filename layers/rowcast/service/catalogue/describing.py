"""What the service keeps about a table and about a model, so that its routes need open neither."""

from typing import TYPE_CHECKING

import numpy as np

from rowcast.columns.base import Field
from rowcast.columns.inference import type_table
from rowcast.errors import InputError
from rowcast.history.planning import Identity
from rowcast.history.profiles import Traits
from rowcast.model.amounts.report import AmountReport
from rowcast.model.decisions.deciding import outcome_of
from rowcast.model.report import Report
from rowcast.preparing.examples import Prepared
from rowcast.service.intake.sampling import Sample
from rowcast.service.storage.records import Outcome, Scanned
from rowcast.service.views import Form, FormField, Preview, PreviewColumn
from rowcast.settings import Kind, Settings
from rowcast.tables.cells import key, written
from rowcast.tables.scanner import PROFILE_KEYS
from rowcast.tables.table import Table, name_key

if TYPE_CHECKING:
    from rowcast.model.model import Model

_FIRST_ROWS, _TYPED_ROWS, _VALUES, _CHARACTERS, _CATEGORIES = 10, 500, 50, 200, 1000
_STUDIED_COLUMNS, _FIRST_CELLS = 2000, 10_000  # Every column is listed, but a very wide table in less detail.


def scanned(sample: Sample, prepared: Prepared | None, settings: Settings) -> Scanned:
    if prepared is None:
        profile = dict.fromkeys(PROFILE_KEYS, 0)
        traits = Traits(
            profile=profile, rows=max(1, sample.rows), classes=2, width=sample.columns, gaps=0, cardinality=0
        )
        return Scanned(target=settings.target or "", traits=traits, identity=Identity(columns_hash="unknown"))
    traits = prepared.traits if sample.whole else prepared.traits.model_copy(update={"rows": sample.rows})
    return Scanned(target=prepared.examples.target.name, traits=traits, identity=prepared.identity)


def preview(table: Table, sample: Sample, prepared: Prepared | None, settings: Settings) -> Preview:
    """`prepared` is None for a table that cannot be trained on as it is, which is when a preview helps most."""
    found = [len(table.names) - 1] if settings.target is None else table.matches(settings.target)
    target = table.names[found[0]] if len(found) == 1 and table.names else None
    kinds = {name_key(name): kind for name, kind in settings.types.items()}
    reasons = {name_key(name): "you left it out" for name in settings.exclude}
    if prepared:
        kinds |= {name_key(field.name): field.kind for field in (*prepared.examples.fields, prepared.examples.target)}
        reasons |= {name_key(column.name): column.reason for column in prepared.excluded}
    start = table.take(np.arange(min(table.rows, _TYPED_ROWS)))

    def column(position: int, name: str) -> PreviewColumn:
        reason = None if name == target else reasons.get(name_key(name))
        studied = position < _STUDIED_COLUMNS or name == target
        kind = kinds.get(name_key(name))
        detected = _kind(start.only([position]), settings) if studied and (name == target or not kind) else None
        few = studied and len(start.columns[position].coded().values) <= _VALUES
        cells = table.columns[position].coded().values if few else []
        values = (
            {key(cell): written(cell).strip() for cell in cells[::-1] if key(cell)} if len(cells) <= _VALUES else {}
        )
        return PreviewColumn(
            name=name,
            kind=kind or detected,
            detected=detected if name == target else None,
            role="target" if name == target else "excluded" if reason else "input",
            reason=reason,
            values=sorted(value for value in values.values() if len(value) <= _CHARACTERS),
        )

    rows = min(start.rows, _FIRST_ROWS, max(1, _FIRST_CELLS // max(1, len(table.names))))
    first = [one.coded().cells() for one in start.take(np.arange(rows)).columns]
    return Preview(
        target=target,
        rows=sample.rows,
        exact=sample.whole,
        sheet=table.origin.sheet,
        sheets=table.origin.sheets,
        column_count=len(table.names),
        columns=[column(position, name) for position, name in enumerate(table.names)],
        first_rows=[[written(cell)[:_CHARACTERS] for cell in row] for row in zip(*first, strict=True)],
        absent=[name for name in (*settings.exclude, *settings.types) if not table.matches(name)],
    )


def _kind(one_column: Table, settings: Settings) -> Kind | None:
    try:
        return type_table(one_column, None, settings.date_order)[0].field.kind
    except InputError:
        return None


def outcome(model: "Model") -> Outcome:
    report = model.report
    spare, ranks = (None, None) if isinstance(report, AmountReport) else (outcome_of(report), _ranked(report))
    return Outcome(
        target=report.target,
        rows=report.rows,
        method=report.method,
        classic_model=report.members[0].family if report.method == "classic" else None,
        headline=report.headline,
        better_than_guessing=report.better_than_guessing,
        metrics=report.metrics,
        spare=spare,
        can_flag=spare is not None,
        ranks=ranks,
    )


def form(model: "Model") -> Form:
    report, fields = model.report, {field.name: field for field in model.fields}
    recipe = model.manifest.recipe
    return Form(
        target=report.target,
        classes=model.classes,
        positive=_ranked(report) if isinstance(report, Report) else None,
        cutoff=model.rule.cutoff,
        unit=report.unit if isinstance(report, AmountReport) else None,
        fields=[_form_field(fields[one.name], one.importance, one.name in model.summaries) for one in report.columns],
        related=recipe.tables() if recipe else {},
        related_by=recipe.main_columns() if recipe else [],
    )


def _ranked(report: Report) -> str | None:
    return report.ranking.positive if report.ranking else None


def _form_field(field: Field, importance: float, is_summary: bool) -> FormField:
    shared = {"name": field.name, "kind": field.kind, "typical": field.typical, "filled": field.filled}
    return FormField.model_validate({**shared, "importance": importance, "is_summary": is_summary, **field.control()})
