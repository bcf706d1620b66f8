"""Ways to choose a portfolio, each table left out in turn, replayed from a survey's stored scores.

It needs the ROWCAST_HOME in which the shipped history was built. Also times selection over a long history.
"""

import argparse
import math
import statistics
import tempfile
from pathlib import Path

import numpy as np

from benchmarks import protocol
from rowcast.files import home
from rowcast.history import costs, planning
from rowcast.history.candidates import AUTO
from rowcast.history.portfolios import Neighbours
from rowcast.history.profiles import Run, Traits
from rowcast.history.replays import Replays
from rowcast.history.store import LocalHistory, shipped
from rowcast.history.suggestions import from_history
from rowcast.settings import Settings
from rowcast.training.fitting.blending import blend
from rowcast.training.resources import one_thread_each
from rowcast.training.surveys.learning import loss_of
from rowcast.training.surveys.surveying import Survey

FIXED = "one fixed portfolio"


def predicted_costs(traits: Traits) -> dict[str, float]:
    return {name: costs.cpu_seconds(name, traits, 0.8 * traits.rows, 5) for name in AUTO}


def adapted(traits: Traits, others: list[Run]) -> list[str]:
    return planning.usual_plan(Neighbours.of(traits, others, shipped().replays), traits, Settings(), 2).candidates


def fixed(traits: Traits, others: list[Run], seconds: float) -> list[str]:
    """One order, learned on all the other tables for the middle one's size; and of it, what fits so many seconds."""
    middle = sorted(others, key=lambda run: run.traits.rows)[len(others) // 2].traits
    everyone = Neighbours(others, Replays.of([shipped().replays[run.id] for run in others], [1] * len(others)))
    cost, chosen = predicted_costs(traits), []
    for name in everyone.portfolio(predicted_costs(middle), planning.usual_cpu_seconds(middle)):
        if cost[name] <= seconds:
            chosen, seconds = [*chosen, name], seconds - cost[name]
    return chosen or [min(cost, key=cost.__getitem__)]


def portfolios(run: Run, others: list[Run]) -> dict[str, list[str]]:
    traits = run.traits
    by_counts = min(others, key=lambda other: math.dist(other.traits.counts, traits.counts))
    return {
        FIXED: fixed(traits, others, planning.usual_cpu_seconds(traits)),
        "by shape and trials": adapted(traits, others),
        "by shape alone": adapted(traits.model_copy(update={"trials": None}), others),
        "the paper's rule": [max(by_counts.executions, key=lambda one: one.r2 or one.accuracy).candidate],
        "every candidate": [one.candidate for one in run.executions],
    }


def compare(survey: Survey, runs: list[Run]) -> None:
    """Each table once, on the sample of which all folds were scored."""
    results: dict[str, list[tuple[float, float]]] = {}
    for run in [run for run in runs if not run.fitted_folds]:
        scores, y = survey.scores(run)
        loss, ones, bounds = loss_of(run.traits), np.ones(len(y)), np.linspace(0, len(y), 6).astype(int)
        for way, names in portfolios(run, [other for other in runs if other.table != run.table]).items():
            blended = blend(loss, [scores[name] for name in names], y, ones, bounds, loss.prior(y, ones))
            error = float(loss.by_row(blended.answers, y).mean()) ** (0.5 if run.traits.is_amount else 1)
            cpu = sum(one.cpu_seconds for one in run.executions if one.candidate in names)
            results.setdefault(way, []).append((error, cpu))
    for way, figures in results.items():
        logs = np.log([ours[0] / theirs[0] for ours, theirs in zip(figures, results[FIXED], strict=True)])
        cpu = statistics.geometric_mean(seconds for _, seconds in figures)
        error = logs.std() / math.sqrt(len(logs))
        print(f"  {way:20} {np.exp(logs.mean()):.3f} of fixed (standard error {error:.3f}), {cpu:.2f} CPU s")


def time_selection(least: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        history, profiles, runs = LocalHistory(Path(folder)), 0, shipped().runs
        while profiles < least:
            run = runs[profiles % len(runs)]
            history.add(run.model_copy(update={"id": str(profiles), "created": profiles}))
            profiles += len(run.executions)
        identity = planning.Identity(run.columns_hash)
        seconds = protocol.median_seconds(lambda: from_history("", run.traits, Settings(), history, identity, 2), 9)
    print(f"Selection with {profiles:,} profiles: {1000 * seconds:.1f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only-time", action="store_true")
    parser.add_argument("--profiles", type=int, default=100_000, help="in the history that is timed")
    arguments = parser.parse_args()
    if not arguments.only_time:
        for is_amount, title in enumerate(("Log loss, for classes:", "RMSE, for amounts:")):
            print(title)
            runs = [run for run in shipped().runs if run.kind == "survey" and run.traits.is_amount == is_amount]
            with one_thread_each():
                compare(Survey(LocalHistory(), home() / "survey"), runs)
    time_selection(arguments.profiles)


if __name__ == "__main__":
    main()
