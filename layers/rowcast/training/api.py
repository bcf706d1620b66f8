"""The functions that Python users call. They use the local history."""

import sqlite3
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

from rowcast.columns.inference import kind_of
from rowcast.files import PathLike, check_destination
from rowcast.history.store import LocalHistory
from rowcast.history.suggestions import Suggestions
from rowcast.model.model import Model
from rowcast.preparing.stacking import one_source, paths_in
from rowcast.related.sources import Related, files_among
from rowcast.settings import ClassicModel, Method, Settings
from rowcast.tables.formats.database import queried
from rowcast.tables.parsing.dates import DateOrder
from rowcast.tables.reading import Source, read_table
from rowcast.tables.scanner import Scan, scan_table
from rowcast.training.fitting.trials import Progress
from rowcast.training.held_out import save_held_out
from rowcast.training.pipeline import Trained, load_examples, train_model
from rowcast.training.probing import suggestions_for


def train(
    table: Source | Sequence[PathLike],
    target: str | None = None,
    *,
    method: Method = "auto",
    model: ClassicModel | None = None,
    budget: float | None = None,
    seed: int = 0,
    exclude: str | Sequence[str] = (),
    positive: str | float | bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    group: str | None = None,
    weight: str | None = None,
    independent_rows: bool = False,
    time: str | None = None,
    related: Related | None = None,
    as_of: str | None = None,
    join: str | Sequence[str] = (),
    query: str | None = None,
    types: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    select_features: bool | None = None,
    text_model: PathLike | None = None,
    structure: str | None = None,
    cutoff: float | None = None,
    cost: float | None = None,
    gain: float | None = None,
    success_rate: float | None = None,
    review_below: float | None = None,
    audit: str | Sequence[str] = (),
    held_out: PathLike | None = None,
    progress: Progress = lambda *_: None,
) -> Model:
    """Trains a model of the target's classes, or of its amount. A run for classes is added to the history.

    Args:
        table: A path, a DataFrame or a list of dicts; or a list of paths, the oldest first, as one table.
        target: The column to predict. Default: the last.
        method: "auto", "classic" or "deep".
        model: One of the five classic models; implies method "classic".
        budget: The most seconds to take. Without it, the clock has no say in the model.
        seed: The same table, settings and seed give the same model.
        exclude: Columns to leave out.
        positive: The outcome to rank and flag rows by. Default: a rare one, if there is one.
        sheet: A workbook's sheet. Default: the largest.
        encoding: A text file's code page. Default: found.
        group: A column, such as a customer id, whose rows belong together. Default: found.
        weight: The column that says how many cases a row stands for. Default: found in a table of counts.
        independent_rows: Each row is a case of its own, however much it resembles others.
        time: The column that puts the rows in time order. Default: found.
        related: More tables, whose rows are looked up or summarised: a list of paths, or a dict of named tables.
        as_of: The column that says when each prediction is made. Only earlier related rows count.
        join: How related tables join, each like "orders.customer=main.id". Default: found.
        query: For a database's URL, the SELECT statement that gives the rows.
        types: By column, what it holds: "number", "date", "category", "choices", "tuple" or "text".
            For the target, "number" means an amount and "category" classes. Default: found.
        date_order: "dmy", "mdy" or "ymd", where no date in the table shows the order.
        select_features: Search for the fewest columns that do as well. Default: for "deep", and where it pays.
        text_model: The sentence encoder for free text: a name on the Hugging Face Hub, a folder, or "none".
        structure: For "deep": "columns", "image", "image:28x28", "sequence" or "sequence:6". Default: found.
        cutoff: Flag rows from this probability of the outcome. Default: from the costs, or else the best F1.
        cost: Of acting on a row. With `gain`, it sets the cut-off.
        gain: What acting on a true case brings, before the cost.
        success_rate: The share of true cases in which acting works. Default: 1.
        review_below: Send rows with less confidence than this, and unusual ones, to a person.
        audit: Columns for whose groups to report error rates. They need not be inputs.
        held_out: A file to write: the table's rows with their held-out answers, and which labels are suspect.
        progress: Called with the share done and what is being done. It may raise to stop the run.

    Raises:
        InputError: The table or a setting cannot be used. The message has the cause and the remedy.

    >>> rowcast.train(PENGUINS, "species", exclude=["island"]).report.better_than_guessing
    True
    """
    settings, history = Settings.among(locals()), LocalHistory()
    table = queried(table, query)
    if held_out is not None:
        check_destination(Path(held_out), *paths_in(table), *files_among(table, related))
    name = " + ".join(path.name for path in paths_in(table)) or None
    table = one_source(table, settings)
    trained = train_model(table, settings, history, progress, name, related)
    if held_out is not None:
        progress(1, "Writing the held-out answers")
        for warning in save_held_out(trained, table, Path(held_out), history):
            warnings.warn(warning, stacklevel=2)
    return remembered(trained, history)


def remembered(trained: Trained, history: LocalHistory) -> Model:
    try:
        history.add(trained.run)
    except (OSError, sqlite3.OperationalError) as error:  # The model matters more than the memory of it.
        trained.model.report.warnings.append(f"This run could not be added to the history: {error}.")
    return trained.model


def suggest(
    table: Source | Sequence[PathLike],
    target: str | None = None,
    *,
    method: Method = "auto",
    model: ClassicModel | None = None,
    budget: float | None = None,
    seed: int = 0,
    exclude: str | Sequence[str] = (),
    positive: str | float | bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    group: str | None = None,
    weight: str | None = None,
    independent_rows: bool = False,
    time: str | None = None,
    related: Related | None = None,
    as_of: str | None = None,
    join: str | Sequence[str] = (),
    query: str | None = None,
    types: Mapping[str, str] | None = None,
    date_order: DateOrder | None = None,
    select_features: bool | None = None,
    text_model: PathLike | None = None,
    structure: str | None = None,
    cutoff: float | None = None,
    cost: float | None = None,
    gain: float | None = None,
    success_rate: float | None = None,
    review_below: float | None = None,
    audit: str | Sequence[str] = (),
) -> Suggestions:
    """What the history suggests for the table, with the accuracy, time and memory to expect. Takes what `train` does.

    >>> rowcast.suggest(PENGUINS, "species").auto.expected_accuracy > 0.9
    True
    """
    settings = Settings.among(locals())
    return suggestions_for(
        load_examples(one_source(queried(table, query), settings), settings, related=related), settings, LocalHistory()
    )


def scan(table: Source, *, query: str | None = None, sheet: str | None = None, encoding: str | None = None) -> Scan:
    """Each column's type, scale and formats, and the dataset profile. The parameters are those of `train`.

    >>> rowcast.scan(PENGUINS).rows
    344
    """
    return scan_table(read_table(queried(table, query), sheet, encoding=encoding), kind_of)
