"""Building a history from a folder of tables, and exploring further on one.

A survey can be stopped and started again: each table's profiles go into the history as soon as they exist, and its
held-out scores into a folder, from which portfolios are learned without training again.
"""

import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from rowcast.errors import InputError, quoted
from rowcast.files import atomic_write
from rowcast.history import costs, planning
from rowcast.history.candidates import AUTO, CLASSIC, EVERY
from rowcast.history.planning import Plan
from rowcast.history.profiles import Execution, Run, RunKind, columns_topic, digest
from rowcast.history.store import History
from rowcast.model.runtime import cores
from rowcast.preparing.amounts import as_classes
from rowcast.preparing.examples import Prepared
from rowcast.preparing.steps import without_gaps
from rowcast.settings import Settings
from rowcast.tables.columns import Floats, Integers
from rowcast.tables.reading import Source
from rowcast.training.fitting.crossval import cross_validate
from rowcast.training.fitting.folds import sample_rows
from rowcast.training.fitting.trials import Progress, dataset_for, execution
from rowcast.training.pipeline import load_examples, table_name
from rowcast.training.resources import Meter, one_thread_each
from rowcast.training.surveys import portfolios
from rowcast.training.surveys.portfolios import Replay

SURVEY_ROWS = 5000
CLASSIC_ROWS = 1000  # Ten folds of scikit-learn's network and SVMs on more would take most of a survey's time.
_MOST_WORK = 4_000_000
_LEADERS = 8
_EARLIER_RUNS = 100
_TABLE_PATTERNS = ("*.csv", "*.csv.gz", "*.tsv", "*.tsv.gz", "*.xlsx", "*.parquet")


class Survey:
    def __init__(self, history: History, scores_folder: Path) -> None:
        self.history, self.folder = history, scores_folder
        self.skipped: dict[str, str] = {}  # By file, why it could not be used.

    def build(self, folder: Path, progress: Progress, rows: int = SURVEY_ROWS) -> list[Run]:
        """Every candidate on a sample of each table; then the leading ones on the larger tables, whole."""
        paths = sorted(path for pattern in _TABLE_PATTERNS for path in folder.glob(pattern))
        if not paths:
            raise InputError(f"There is no CSV, xlsx or Parquet file in {folder}. Name a folder of tables.")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        classic, sampled, large = [], [], []
        for index, path in enumerate(paths):
            progress(0.8 * index / len(paths), path.name)
            try:
                prepared = _of_classes(path, Settings())
                sampled.append(
                    self._run("survey", path, _sample(prepared, min(rows, _affordable(prepared))), list(AUTO))
                )
                large += [path] * (min(prepared.examples.rows, _affordable(prepared)) > 2 * rows)
                classic.append(
                    self._run(
                        "classic",
                        path,
                        _sample(without_gaps(prepared), min(CLASSIC_ROWS, _affordable(prepared))),
                        list(CLASSIC),
                    )
                )
            except InputError as error:
                self.skipped[path.name] = str(error)
        surveys = self._with_portfolios(sampled)
        largest = sorted(surveys, key=lambda run: -run.traits.rows)[: max(1, len(surveys) // 3)]
        leaders = [name for name, _ in Counter(n for run in largest for n in run.portfolio[:8]).most_common(_LEADERS)]
        for index, path in enumerate(large):
            progress(0.8 + 0.2 * index / len(large), f"{path.name}, whole")
            sampled.append(self._run("survey", path, _of_classes(path, Settings()), leaders))
        return classic + (self._with_portfolios(sampled) if large else surveys)

    def scores(self, run: Run) -> tuple[dict[str, Floats], Integers]:
        """The run's held-out scores by candidate, and the true classes."""
        with np.load(self.folder / f"{run.id}.npz") as stored:
            return {one.candidate: stored[one.candidate] for one in run.executions}, stored["y"]

    def _run(self, kind: RunKind, path: Path, prepared: Prepared, names: list[str]) -> Run:
        run = _new_run(kind, path.name.split(".")[0], prepared)
        earlier = self.history.runs(columns_topic(run.columns_hash), _EARLIER_RUNS)
        scores: dict[str, Floats] = {}
        if (stored := next((one for one in earlier if one.id == run.id), None)) and self._file(run).exists():
            run = stored.model_copy(update={"executions": [one for one in stored.executions if one.candidate in EVERY]})
            scores, _ = self.scores(run)
        if missing := [name for name in names if name not in scores and _can_run(name, prepared)]:
            executions, new_scores, y = _measure(prepared, missing)
            run.executions += executions
            with atomic_write(self._file(run)) as file:
                np.savez(file, y=y, **(scores | new_scores))  # type: ignore[arg-type]
            self.history.add(run)
        return run

    def _file(self, run: Run) -> Path:
        return self.folder / f"{run.id}.npz"

    def _with_portfolios(self, runs: Sequence[Run]) -> list[Run]:
        cost_weights = portfolios.learn_costs(runs)
        with one_thread_each():
            replays = [Replay.of(run, *self.scores(run)) for run in runs]
            for run in runs:
                nearby = portfolios.neighbours(run.traits, replays)
                run.portfolio = portfolios.learn_portfolio(run.traits, nearby, cost_weights)
                self.history.add(run)
        return list(runs)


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
    prepared = _sample(_of_classes(source, settings, name), 4 * SURVEY_ROWS)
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
        executions, scores, y = _measure(prepared, names + new, time.monotonic() + seconds, should_stop)
    except InterruptedError:
        return None
    run = _new_run("explore", table_name(source, name), prepared, new)
    run.executions = executions
    measured = {one.candidate: [one.cpu_seconds / 5] + [0.0] * 8 for one in executions}
    run.portfolio = portfolios.learn_portfolio(traits, [(Replay.of(run, scores, y), 1)], measured)
    history.add(run)
    return run


def _of_classes(source: Source, settings: Settings, name: str | None = None) -> Prepared:
    prepared = load_examples(source, settings, name)
    if prepared.examples.is_amount:
        target = prepared.examples.target.name
        raise InputError(f"{quoted(target)} is an amount, and the history is only of classes. ", as_classes(target))
    return prepared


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
    prepared: Prepared, names: list[str], deadline: float = math.inf, should_stop: Callable[[], bool] = lambda: False
) -> tuple[list[Execution], dict[str, Floats], Integers]:
    def finished(_: object) -> None:
        if should_stop():
            raise InterruptedError

    folds = 10 if names[0] in CLASSIC else 5
    with Meter() as meter, one_thread_each():
        dataset = dataset_for(prepared.examples, Plan(names, prepared.examples.rows, folds, folds), 0)
        result = cross_validate(dataset, [EVERY[name] for name in names], folds, deadline, finished, at_once=2)
        memory = {"peak_memory_mb": round(meter.reading().peak_memory_mb)}
    rows = dataset.examples.only([]).take(result.rows)
    executions = [execution(one, one.scores, 0, rows).model_copy(update=memory) for one in result.outcomes]
    return executions, {outcome.candidate.name: outcome.scores for outcome in result.outcomes}, rows.y
