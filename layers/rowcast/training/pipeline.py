"""One training run, from a source to a model and the run to remember. Every interface comes through here."""

import secrets
from dataclasses import dataclass, replace
from pathlib import Path

from rowcast.errors import InputError
from rowcast.history import planning
from rowcast.history.planning import Plan
from rowcast.history.profiles import Execution, Run
from rowcast.history.store import History
from rowcast.model.model import Model
from rowcast.model.report import Resources
from rowcast.model.runtime import cores
from rowcast.preparing.examples import Examples, Prepared, prepare, without_gaps
from rowcast.settings import Settings
from rowcast.tables.reading import Source, read_table
from rowcast.training.fitting import Fitted, Progress, fit_plan
from rowcast.training.latest import latest_period
from rowcast.training.reporting import assemble
from rowcast.training.resources import Meter, one_thread_each

_FITTING_SHARE = 0.8  # Of the budget; export and the report need the rest.
_LATEST_SHARE = 0.25  # Of that, where the latest period is scored as well.
_USEFUL_SHARE = 0.05


@dataclass(frozen=True)
class Trained:
    model: Model
    run: Run  # For the caller to add to the history.


def load_examples(source: Source, settings: Settings, name: str | None = None) -> Prepared:
    expected = [] if settings.target is None else [settings.target]
    return prepare(read_table(source, settings.sheet, expected, name), settings)


def table_name(source: Source, name: str | None = None) -> str:
    return name or (Path(source).name if isinstance(source, str | Path) else "a table in memory")


def train_model(
    source: Source, settings: Settings, history: History, progress: Progress = lambda *_: None, name: str | None = None
) -> Trained:
    """`name` is what messages and the history call the table."""
    if settings.model and settings.method == "deep":
        raise InputError(f"--model {settings.model} is a classic model, so it cannot go with --method deep.")
    with Meter() as meter, one_thread_each():
        progress(0, "Reading the table")
        prepared = load_examples(source, settings, name)
        if settings.chosen_method == "classic":
            prepared = without_gaps(prepared)
        plan = planning.plan(prepared.traits, settings, history, prepared.identity, cores())
        seconds = _FITTING_SHARE * planning.budget_seconds(prepared.traits, settings)
        deadline = meter.started + seconds * (1 - _LATEST_SHARE * bool(prepared.time))
        progress(0.1, "Training")
        fitted = fit_plan(
            prepared.examples, plan, settings.seed, deadline, lambda done, doing: progress(0.1 + 0.8 * done, doing)
        )
        progress(0.9, "Writing the report")

        def refit(earlier: Examples) -> Fitted:
            return fit_plan(earlier, _leaders(plan, fitted), settings.seed, meter.started + seconds)

        accuracy = float((fitted.probabilities.argmax(axis=1) == fitted.examples.y[fitted.scored]).mean())
        latest = prepared.time and latest_period(prepared.examples, prepared.time, accuracy, refit)
        model = assemble(prepared, fitted, settings, latest)
        model.report.resources = used = meter.reading()
    return Trained(model, _run(prepared, fitted, settings, table_name(source, name), used, plan.seconds))


def _useful(executions: list[Execution]) -> list[str]:
    """The members that carried weight, the heaviest first."""
    least = _USEFUL_SHARE * sum(one.weight for one in executions)
    return [one.candidate for one in sorted(executions, key=lambda one: -one.weight) if one.weight >= least]


def _leaders(plan: Plan, fitted: Fitted) -> Plan:
    return replace(plan, candidates=_useful(fitted.executions)[:2], fitted_folds=min(3, plan.fitted_folds))


def _run(prepared: Prepared, fitted: Fitted, settings: Settings, table: str, used: Resources, expected: float) -> Run:
    return Run(
        id=secrets.token_hex(12),
        kind=settings.chosen_method,
        table=table,
        data_hash=prepared.identity.data_hash,
        columns_hash=prepared.identity.columns_hash,
        settings_hash=planning.settings_hash(settings),
        traits=prepared.traits,
        executions=[one.model_copy(update={"peak_memory_mb": used.peak_memory_mb}) for one in fitted.executions],
        portfolio=_useful(fitted.executions) if settings.chosen_method == "auto" else [],
        seconds=used.seconds,
        expected_seconds=expected,
    )
