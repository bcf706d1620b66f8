"""One training run, from a source to a model and the run to remember. Every interface comes through here."""

import secrets
import time
from dataclasses import dataclass, replace
from pathlib import Path

from rowcast.errors import InputError
from rowcast.history import planning
from rowcast.history.profiles import Run
from rowcast.history.store import History
from rowcast.messages import Setting
from rowcast.model.model import Model
from rowcast.model.report import Resources
from rowcast.preparing.examples import Examples, Prepared, prepare, without_gaps
from rowcast.settings import Settings
from rowcast.tables.reading import Source, read_table
from rowcast.training.deep import planning as deep_planning
from rowcast.training.evaluation import scoring
from rowcast.training.evaluation.forward import score_forward
from rowcast.training.evaluation.latest import latest_period
from rowcast.training.evaluation.reporting import assemble, held_out
from rowcast.training.fitting.trials import Fitted, Progress
from rowcast.training.methods import Fitter, useful_members
from rowcast.training.resources import Meter, one_thread_each
from rowcast.training.structure import structure_of

_FITTING_SHARE = 0.8  # Of the budget; export and the report need the rest.
_CHECKS_SHARE = 0.25  # Of that, where the latest period or another reading of the table is scored as well.
_ROWS_REFITTED_IN_FULL = 2000  # With more, a few folds of the leading models give the other score closely enough.


@dataclass(frozen=True)
class Trained:
    model: Model
    run: Run  # For the caller to add to the history.


def load_examples(source: Source, settings: Settings, name: str | None = None) -> Prepared:
    expected = [] if settings.target is None else [settings.target]
    return prepare(read_table(source, settings.sheet, expected, name, encoding=settings.encoding), settings)


def table_name(source: Source, name: str | None = None) -> str:
    return name or (Path(source).name if isinstance(source, str | Path) else "a table in memory")


def train_model(
    source: Source, settings: Settings, history: History, progress: Progress = lambda *_: None, name: str | None = None
) -> Trained:
    """`name` is what messages and the history call the table."""
    if settings.model and settings.method == "deep":
        raise InputError(
            Setting("model", settings.model),
            " is a classic model, so it cannot go with ",
            Setting("method", "deep"),
            ".",
        )
    deep = settings.chosen_method == "deep"
    if deep:
        deep_planning.require_pytorch()
    with Meter() as meter, one_thread_each():
        progress(0, "Reading the table")
        prepared = load_examples(source, settings, name)
        if settings.chosen_method == "classic":
            prepared = without_gaps(prepared)
        budget = (deep_planning if deep else planning).budget_seconds(prepared.traits, settings)
        fitter = Fitter(prepared, settings, history, structure_of(prepared, settings))
        end = meter.started + _FITTING_SHARE * budget
        checks_share = _CHECKS_SHARE * bool(prepared.time or prepared.doubts)
        progress(0.1, "Training")
        result = fitter.fit(
            prepared.examples,
            (1 - checks_share) * budget,
            end - checks_share * _FITTING_SHARE * budget,
            lambda done, doing: progress(0.1 + 0.8 * done, doing),
        )
        progress(0.9, "Writing the report")
        fitted = result.fitted

        def refit(earlier: Examples) -> Fitted:
            return fitter.fit(earlier, _CHECKS_SHARE * budget, end, like=result).fitted

        def refit_otherwise(examples: Examples) -> Fitted:
            same_columns = len(examples.fields) == len(prepared.examples.fields)
            other = Fitter(
                replace(prepared, examples=examples), settings, history, fitter.structure if same_columns else None
            )
            in_full = examples.rows <= _ROWS_REFITTED_IN_FULL and not settings.budget
            return other.fit(examples, _CHECKS_SHARE * budget, end, like=None if in_full else result).fitted

        latest = forward = None
        if prepared.time:
            forward = score_forward(prepared.examples, prepared.time, refit) if prepared.is_series else None
            claimed = forward or held_out(fitted)
            accuracy = scoring.accuracy(claimed.probabilities, claimed.y)
            ranking = scoring.ranking(*claimed, prepared.examples.target.categories, prepared.positive)
            latest = latest_period(prepared.examples, prepared.time, accuracy, refit, ranking)
        model = assemble(prepared, fitted, settings, latest, refit_otherwise, forward)
        if prepared.time and not latest and settings.budget and time.monotonic() > end:
            model.report.warnings.append("The time budget left no room to score the latest period.")
        fitter.describe(result, model.report)
        model.report.resources = used = meter.reading()
    return Trained(model, run_of(prepared, fitted, settings, table_name(source, name), used, result.expected_seconds))


def run_of(prepared: Prepared, fitted: Fitted, settings: Settings, table: str, used: Resources, expected: float) -> Run:
    return Run(
        id=secrets.token_hex(12),
        kind=settings.chosen_method,
        table=table,
        data_hash=prepared.identity.data_hash,
        columns_hash=prepared.identity.columns_hash,
        traits=prepared.traits,
        executions=[one.model_copy(update={"peak_memory_mb": used.peak_memory_mb}) for one in fitted.executions],
        portfolio=useful_members(fitted.executions) if settings.chosen_method == "auto" else [],
        seconds=used.seconds,
        expected_seconds=expected,
    )
