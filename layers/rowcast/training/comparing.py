"""`rowcast.compare`"""

from collections.abc import Sequence
from functools import cache

from rowcast.contest.judging import Entrant, Schooling, judge
from rowcast.contest.verdict import Contest
from rowcast.errors import InputError, quoted
from rowcast.files import PathLike
from rowcast.history.store import LocalHistory
from rowcast.model.model import Model, load
from rowcast.preparing.stacking import one_source
from rowcast.preparing.steps import without_gaps
from rowcast.related.sources import Related, read_related
from rowcast.tables.reading import Source, read_table
from rowcast.tables.table import Table
from rowcast.tasks.base import HeldOut


def compare(
    old: Model | PathLike,
    new: Model | PathLike,
    table: Source | Sequence[PathLike],
    *,
    related: Related | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
) -> Contest:
    """Scores two models on the same labelled rows, and says whether the new one may replace the old one.

    Rows that either has learned from are left out. A model that was trained on this very table is trained again, for
    answers from folds that had not seen each row.

    Args:
        old: A model, or the path of its file.
        new: Likewise.
        table: A path, a DataFrame or a list of dicts, with the true outcomes; or a list of paths, as one table.
        related: For models trained with related tables, those tables.
        sheet: A workbook's sheet. Default: the one with the model's columns.
        encoding: A text file's code page. Default: found.

    >>> rowcast.compare(model, "penguins.rowcast", PENGUINS).verdict
    'same'
    """
    old, new = (model if isinstance(model, Model) else load(model) for model in (old, new))
    tables = None if related is None else read_related(related, table, encoding)
    old, new = (model.with_related(tables) if model.summaries else model for model in (old, new))
    reading = new.manifest.settings.model_copy(
        update={"target": new.report.target, "sheet": sheet, "encoding": encoding}
    )
    rows = read_table(one_source(table, reading), sheet, [*new.asked, new.report.target], encoding=encoding)
    if not rows.matches(new.report.target):
        raise InputError(
            f"Comparing takes the true answers, and {rows.origin.name} has no column {quoted(new.report.target)}."
        )

    @cache
    def schooling() -> Schooling | None:
        held_out = _held_out(old, rows, tables)
        return Schooling(rows, held_out) if held_out else None

    return judge(
        Entrant(old, "the old model", schooling), Entrant(new, "the new model"), rows, _held_out(new, rows, tables)
    )


def _held_out(model: Model, table: Table, related: dict[str, Table] | None) -> HeldOut | None:
    """None unless this is the table that the model was trained on."""
    from rowcast.training.backend import prepare_tables
    from rowcast.training.pipeline import train_model

    settings = model.manifest.settings.model_copy(update={"target": model.report.target})
    related = related if model.manifest.recipe else None
    try:
        prepared = prepare_tables(table, related or {}, settings)
        prepared = without_gaps(prepared) if settings.chosen_method == "classic" else prepared
    except InputError:
        return None
    if prepared.identity.data_hash != model.manifest.data_hash:
        return None

    return train_model(table, settings, LocalHistory(), related=related).held_out
