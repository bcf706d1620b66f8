"""The functions that Python users call. They use the local history."""

import sqlite3
from typing import Any

from rowcast.history.store import LocalHistory
from rowcast.history.suggestions import Suggestions
from rowcast.model.model import Model
from rowcast.settings import Settings
from rowcast.tables.reading import Source, read_table
from rowcast.tables.scanner import Scan, scan_table
from rowcast.training.fitting.trials import Progress
from rowcast.training.pipeline import Trained, load_examples, train_model
from rowcast.training.probing import suggestions_for


def train(table: Source, target: str | None = None, *, progress: Progress = lambda *_: None, **settings: Any) -> Model:
    """Train a classifier for `target` (default: the last column) on a path, a DataFrame or a list of dicts.

    `settings` are those of `rowcast.settings.Settings`: method, budget, seed, exclude, positive, sheet and so on.
    Raises `InputError`, with the cause and the remedy, if the table or a setting cannot be used.
    """
    history = LocalHistory()
    return remembered(train_model(table, Settings.checked(target=target, **settings), history, progress), history)


def remembered(trained: Trained, history: LocalHistory) -> Model:
    try:
        history.add(trained.run)
    except (OSError, sqlite3.OperationalError) as error:  # The model matters more than the memory of it.
        trained.model.report.warnings.append(f"This run could not be added to the history: {error}.")
    return trained.model


def suggest(table: Source, target: str | None = None, **settings: Any) -> Suggestions:
    """What the history suggests for the table, with the accuracy, time and memory to expect."""
    checked = Settings.checked(target=target, **settings)
    return suggestions_for(load_examples(table, checked), checked, LocalHistory())


def scan(table: Source, *, sheet: str | None = None) -> Scan:
    """Each column's type, scale and formats, and the dataset profile."""
    return scan_table(read_table(table, sheet))
