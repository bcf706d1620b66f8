"""Building a history from a folder of tables, and exploring further on one.

A survey can be stopped and started again: each table's profiles go into the history as soon as they exist, and its
held-out scores into a folder, from which portfolios are learned without training again.
"""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rowcast.errors import InputError
from rowcast.features.constructed import constructed_in
from rowcast.files import atomic_write
from rowcast.history import costs, planning
from rowcast.history.candidates import AUTO, CLASSIC, EVERY
from rowcast.history.plans import Plan
from rowcast.history.portfolios import Neighbours
from rowcast.history.profiles import Execution, Run, RunKind, columns_topic, digest
from rowcast.history.store import History, Shipped
from rowcast.model.runtime import cores
from rowcast.preparing.examples import Prepared
from rowcast.preparing.steps import without_gaps
from rowcast.settings import Settings
from rowcast.tables.columns import Floats, Targets
from rowcast.tables.reading import Source
from rowcast.training.fitting.crossval import cross_validate
from rowcast.training.fitting.folds import sample_rows
from rowcast.training.fitting.trials import Progress, dataset_for, execution
from rowcast.training.landmarking import landmark
from rowcast.training.pipeline import load_examples, table_name
from rowcast.training.resources import Meter, one_thread_each
from rowcast.training.surveys.learning import learn_costs, learn_replay

SURVEY_ROWS = 5000
CLASSIC_ROWS = 1000  # Ten folds of scikit-learn's network and SVMs on more would take most of a survey's time.
_MOST_WORK = 4_000_000
_FEW_FOLDS = 2
_LEAST_AMOUNTS, _LEAST_FILLED, _WIDEST = 30, 0.8, 100
_EARLIER_RUNS = 100
_TABLE_PATTERNS = ("*.csv", "*.csv.gz", "*.tsv", "*.tsv.gz", "*.xlsx", "*.parquet")


class Survey:
    def __init__(self, history: History, scores_folder: Path) -> None:
        self.history, self.folder = history, scores_folder
        self.skipped: dict[str, str] = {}  # By file, why it could not be used.

    def build(self, folder: Path, progress: Progress, rows: int = SURVEY_ROWS) -> Shipped:
        """Every candidate on each table: for its classes, and for one of its amounts."""
        paths = sorted(path for pattern in _TABLE_PATTERNS for path in folder.glob(pattern))
        if not paths:
            raise InputError(f"There is no CSV, xlsx or Parquet file in {folder}. Name a folder of tables.")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        runs: list[Run] = []
        for index, path in enumerate(paths):
            progress(index / len(paths), path.name)
            try:
                prepared, table = load_examples(path, Settings()), path.name.split(".")[0]
                for task in filter(None, (prepared, _amount_task(path, prepared))):
                    runs += self._surveys(table, task, rows)
                if not prepared.examples.is_amount:
                    complete = _sample(without_gaps(prepared), min(CLASSIC_ROWS, _affordable(prepared)))
                    runs.append(self._run("classic", table, complete, list(CLASSIC)))
            except InputError as error:
                self.skipped[path.name] = str(error)
        return self._learned(runs)

    def scores(self, run: Run) -> tuple[dict[str, Floats], Targets]:
        """The run's held-out scores by candidate, and the true targets."""
        with np.load(self.folder / f"{run.id}.npz") as stored:
            return {one.candidate: stored[one.candidate] for one in run.executions}, stored["y"]

    def _surveys(self, table: str, prepared: Prepared, rows: int) -> list[Run]:
        """On a sample of `rows`. A much longer table is surveyed again on more, of which a few folds tell enough."""
        most = min(prepared.examples.rows, _affordable(prepared))
        runs = [self._run("survey", table, _sample(prepared, min(rows, most)), list(AUTO))]
        if most > 2 * rows:
            runs.append(self._run("survey", table, _sample(prepared, min(4 * rows, most)), list(AUTO), _FEW_FOLDS))
        return runs

    def _run(self, kind: RunKind, table: str, prepared: Prepared, names: list[str], fitted_folds: int = 0) -> Run:
        run = _new_run(kind, table, prepared)
        earlier = self.history.runs(columns_topic(run.columns_hash), _EARLIER_RUNS)
        scores: dict[str, Floats] = {}
        if (stored := next((one for one in earlier if one.id == run.id), None)) and self._file(run).exists():
            run = stored.model_copy(update={"executions": [one for one in stored.executions if one.candidate in EVERY]})
            scores, _ = self.scores(run)
        if missing := [name for name in names if name not in scores and _can_run(name, prepared)]:
            executions, new_scores, y = _measure(prepared, missing, fitted_folds)
            run.executions, run.fitted_folds = run.executions + executions, fitted_folds
            with atomic_write(self._file(run)) as file:
                np.savez(file, y=y, **(scores | new_scores))  # type: ignore[arg-type]
            self.history.add(run)
        if kind == "survey":
            with one_thread_each():
                run.traits.trials = landmark(prepared.examples, 0)
                searched = dataset_for(prepared.examples, Plan(names, prepared.examples.rows, 5, 5, search_effort=1), 0)
            run.constructed_features = len(constructed_in(searched.encoding))
        return run

    def _file(self, run: Run) -> Path:
        return self.folder / f"{run.id}.npz"

    def _learned(self, runs: list[Run]) -> Shipped:
        """Each survey also gets the portfolio with which it challenges its owner's later plans."""
        weights, surveys = learn_costs(runs), [run for run in runs if run.kind == "survey"]
        with one_thread_each():
            replays = {run.id: learn_replay(run.traits, *self.scores(run)) for run in surveys}
            for run in surveys:
                cost = {one.candidate: one.cpu_seconds for one in run.executions}
                run.portfolio = _portfolio(run, Neighbours.of(run.traits, surveys, replays), cost)
                self.history.add(run)
        return Shipped(runs=runs, costs=weights, replays=replays)


def explore(
    source: Source,
    settings: Settings,
    history: History,
    seconds: float,
    should_stop: Callable[[], bool] = lambda: False,
    name: str | None = None,
) -> Run | None:
    """Try candidates that this table has not seen, beside its best so far, and add what is learned to the history.

    Returns None, having trained nothing, if there is nothing left to try in so many seconds or it was told to stop.
    """
    prepared = _sample(load_examples(source, settings, name), 4 * SURVEY_ROWS)
    traits, identity = prepared.traits, prepared.identity
    earlier = history.runs(columns_topic(identity.columns_hash), _EARLIER_RUNS)
    tried = {one.candidate for run in earlier if run.data_hash == identity.data_hash for one in run.executions}
    best = next((run.portfolio for run in earlier if run.portfolio), [])
    names = [name for name in best if name in AUTO]
    names = names or planning.plan(traits, Settings(), history, identity, 2).candidates

    def cost(names: Sequence[str]) -> float:
        return costs.wall_seconds(sum(costs.cpu_seconds(n, traits, 0.8 * traits.rows, 5) for n in names), cores())

    untried = [name for name in AUTO if name not in tried and name not in names and _can_run(name, prepared)]
    new: list[str] = []
    for candidate in sorted(untried, key=lambda candidate: cost([candidate])):
        if cost([*names, *new, candidate]) <= 0.6 * seconds:
            new.append(candidate)
    if not new or should_stop():
        return None
    try:
        executions, scores, y = _measure(prepared, names + new, 0, time.monotonic() + seconds, should_stop)
    except InterruptedError:
        return None
    run = _new_run("explore", table_name(source, name), prepared, new)
    run.executions = executions
    alone = Neighbours.of(traits, [run], {run.id: learn_replay(traits, scores, y)})
    run.portfolio = _portfolio(run, alone, {one.candidate: one.cpu_seconds for one in executions})
    history.add(run)
    return run


def _portfolio(run: Run, neighbours: Neighbours, cost: dict[str, float]) -> list[str]:
    return neighbours.portfolio(cost, planning.usual_cpu_seconds(run.traits)) or [min(cost, key=cost.__getitem__)]


def _amount_task(source: Source, prepared: Prepared) -> Prepared | None:
    """Of a table of classes: predicting its number with the most different values, from all its other columns."""
    examples = prepared.examples
    varieties = {
        field.name: len(np.unique(values.array[np.isfinite(values.array)]))
        for field, values in zip(examples.fields, examples.values, strict=True)
        if field.kind == "number" and field.filled > _LEAST_FILLED
    }
    target = max(varieties, key=varieties.__getitem__, default=None)
    if not target or varieties[target] < _LEAST_AMOUNTS or examples.is_amount or prepared.traits.width > _WIDEST:
        return None
    try:
        return load_examples(source, Settings(target=target, types={target: "number"}))
    except InputError:
        return None


def _sample(prepared: Prepared, rows: int) -> Prepared:
    return replace(prepared, examples=prepared.examples.take(sample_rows(prepared.examples.strata, rows, 0)))


def _affordable(prepared: Prepared) -> int:
    """Boosting's time goes with rows x columns x classes; pictures would otherwise take longer than all the rest."""
    traits = prepared.traits
    return max(100, _MOST_WORK // (traits.width * (1 if traits.classes == 2 else traits.classes)))


def _can_run(name: str, prepared: Prepared) -> bool:
    return EVERY[name].facts.takes_classes(prepared.examples.classes)


def _new_run(kind: RunKind, table: str, prepared: Prepared, *distinction: object) -> Run:
    identity = prepared.identity
    return Run(
        id=digest(kind, identity.data_hash, *distinction),
        kind=kind,
        table=table,
        data_hash=identity.data_hash,
        columns_hash=identity.columns_hash,
        traits=prepared.traits,
        executions=[],
    )


def _measure(
    prepared: Prepared,
    names: list[str],
    fitted_folds: int,
    deadline: float = math.inf,
    should_stop: Callable[[], bool] = lambda: False,
) -> tuple[list[Execution], dict[str, Floats], Targets]:
    def finished(_: object) -> None:
        if should_stop():
            raise InterruptedError

    folds = 10 if names[0] in CLASSIC else 5
    with Meter() as meter, one_thread_each():
        dataset = dataset_for(prepared.examples, Plan(names, prepared.examples.rows, folds, folds), 0)
        result = cross_validate(
            dataset, [EVERY[name] for name in names], fitted_folds or folds, deadline, finished, at_once=2
        )
        memory = {"peak_memory_mb": round(meter.reading().peak_memory_mb)}
    rows = dataset.examples.only([]).take(result.rows)
    executions = [execution(one, one.scores, 0, rows).model_copy(update=memory) for one in result.outcomes]
    return executions, {outcome.candidate.name: outcome.scores for outcome in result.outcomes}, rows.y
