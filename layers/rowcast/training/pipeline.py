"""One training run, from a table to a model and the run to remember. Every interface comes through here."""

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
from rowcast.preparing.examples import Examples, Prepared
from rowcast.preparing.steps import without_gaps
from rowcast.related.sources import Related
from rowcast.settings import Settings
from rowcast.tables.formats.database import as_database
from rowcast.tables.reading import Source
from rowcast.tasks.base import HeldOut
from rowcast.training.backend import Backend, LocalBackend
from rowcast.training.deep import planning as deep_planning
from rowcast.training.evaluation.checks import check
from rowcast.training.evaluation.reporting import assemble
from rowcast.training.evaluation.totals import check_rule
from rowcast.training.fitting.trials import Fitted, Progress
from rowcast.training.methods import Fitter, Result, useful_members
from rowcast.training.resources import Meter, one_thread_each
from rowcast.training.structure import structure_of
from rowcast.training.text.planning import with_text_plan

_FITTING_SHARE = 0.8  # Of the budget; export and the report need the rest.
_CHECKS_SHARE = 0.25  # Of that, where the latest period or another reading of the table is scored as well.
_ROWS_REFITTED_IN_FULL = 2000  # With more, a few folds of the leading models give the other score closely enough.


@dataclass(frozen=True)
class Trained:
    model: Model
    run: Run  # For the caller to add to the history.
    prepared: Prepared
    held_out: HeldOut | None  # None where the rows were spread over partitions. It is never in the model.


def load_examples(
    source: Source, settings: Settings, name: str | None = None, related: Related | None = None
) -> Prepared:
    return LocalBackend(source, name, related).prepare(settings)


def table_name(source: Source, name: str | None = None) -> str:
    if database := as_database(source):
        return name or database.name
    return name or (Path(source).name if isinstance(source, str | Path) else "a table in memory")


def train_model(
    source: Source,
    settings: Settings,
    history: History,
    progress: Progress = lambda *_: None,
    name: str | None = None,
    related: Related | None = None,
) -> Trained:
    """On this machine. `name` is what messages and the history call the table."""
    return train(LocalBackend(source, name, related), settings, history, progress, table_name(source, name))


def check_method(settings: Settings) -> None:
    if settings.model and settings.method == "deep":
        classic, deep = Setting("model", settings.model), Setting("method", "deep")
        raise InputError(classic, " is a classic model, so it cannot go with ", deep, ".")
    if settings.chosen_method == "deep":
        deep_planning.require_pytorch()


def train(backend: Backend, settings: Settings, history: History, progress: Progress, name: str) -> Trained:
    check_method(settings)
    with Meter() as meter, one_thread_each():
        progress(0, "Reading the table")
        prepared = backend.prepare(settings)
        check_rule(prepared, settings)
        if settings.chosen_method == "classic":
            prepared = without_gaps(prepared)
        prepared = with_text_plan(prepared, settings, progress)
        budget = (deep_planning if settings.method == "deep" else planning).budget_seconds(prepared.traits, settings)
        fitter = Fitter(prepared, settings, history, structure_of(prepared, settings))
        end = meter.started + _FITTING_SHARE * budget
        checks_share = _CHECKS_SHARE * bool(prepared.time or prepared.doubts)
        progress(0.1, "Training")
        result = backend.fit(
            fitter,
            (1 - checks_share) * budget,
            end - checks_share * _FITTING_SHARE * budget,
            lambda done, doing: progress(0.1 + 0.8 * done, doing),
        )

        def refit(rows: Examples) -> Fitted:
            return fitter.fit(rows, _CHECKS_SHARE * budget, end, like=result).fitted

        def refit_otherwise(examples: Examples) -> Fitted:
            structure = fitter.structure if len(examples.fields) == len(prepared.examples.fields) else None
            other = Fitter(replace(prepared, examples=examples), settings, history, structure)
            in_full = examples.rows <= _ROWS_REFITTED_IN_FULL and not settings.budget
            return other.fit(examples, _CHECKS_SHARE * budget, end, like=None if in_full else result).fitted

        progress(0.9, "Writing the report")
        checked = check(prepared, result.fitted, refit, is_sample=result.partitioned is not None)
        model = assemble(prepared, result, settings, checked, refit_otherwise)
        if prepared.time and not checked.latest and settings.budget and time.monotonic() > end:
            model.report.warnings.append("The time budget left no room to score the latest period.")
        fitter.describe(result, model.report)
        model.report.resources = used = _with_workers(meter.reading(), result)
    held_out = None if result.partitioned else result.fitted.held_out
    return Trained(model, _run_of(prepared, result, settings, name, used), prepared, held_out)


def _with_workers(here: Resources, result: Result) -> Resources:
    """This process's time, its and the workers' CPU, and the peak of the largest of them."""
    workers = result.partitioned.workers if result.partitioned else []
    return Resources(
        seconds=here.seconds,
        cpu_seconds=round(sum(one.cpu_seconds for one in (here, *workers)), 3),
        peak_memory_mb=max(one.peak_memory_mb for one in (here, *workers)),
    )


def _run_of(prepared: Prepared, result: Result, settings: Settings, table: str, used: Resources) -> Run:
    """What a few candidates did on partitions is no advice for one machine, so such a run recommends no portfolio."""
    executions, whole = result.fitted.executions, result.partitioned
    rows = whole.table_rows if whole else prepared.traits.rows
    return Run(
        id=secrets.token_hex(12),
        kind=settings.chosen_method,
        table=table,
        data_hash=whole.data_hash if whole else prepared.identity.data_hash,
        columns_hash=prepared.identity.columns_hash,
        traits=prepared.traits.model_copy(update={"rows": rows, "trials": result.trials}),
        executions=[one.model_copy(update={"peak_memory_mb": used.peak_memory_mb}) for one in executions],
        portfolio=useful_members(executions) if settings.chosen_method == "auto" and not whole else [],
        seconds=used.seconds,
        expected_seconds=result.expected_seconds,
    )
