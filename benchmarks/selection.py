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
from rowcast.history import planning
from rowcast.history.candidates import AUTO
from rowcast.history.profiles import Run
from rowcast.history.store import LocalHistory, shipped
from rowcast.history.suggestions import from_history
from rowcast.settings import Settings
from rowcast.tasks.log_loss import LogLoss
from rowcast.training.fitting.blending import blend
from rowcast.training.resources import one_thread_each
from rowcast.training.surveys import portfolios
from rowcast.training.surveys.surveying import Survey


def affordable(order: list[str], run: Run) -> list[str]:
    """What the planner would take from this order for the table, with no budget given."""
    chosen = planning.within_budget(order, run.traits, Settings(), 2).candidates
    return [name for name in chosen if any(one.candidate == name for one in run.executions)] or order[:1]


def compare(survey: Survey, runs: list[Run]) -> None:
    cost_weights = {name: shipped().costs[name] for name in AUTO}
    replays = [portfolios.Replay.of(run, *survey.scores(run)) for run in runs]
    middle = sorted(runs, key=lambda run: run.traits.rows)[len(runs) // 2].traits
    results: dict[str, list[tuple[float, float]]] = {}
    for run in runs:
        others = [replay for replay in replays if replay.run is not run]
        nearest = planning.nearest_run(run.traits, [replay.run for replay in others]).traits
        by_counts = min(others, key=lambda replay: math.dist(replay.run.traits.counts, run.traits.counts)).run
        most_accurate = max((one for one in by_counts.executions if one.candidate in AUTO), key=lambda e: e.accuracy)
        orders = {
            "adapted": portfolios.learn_portfolio(nearest, portfolios.neighbours(nearest, others), cost_weights),
            "fixed": portfolios.learn_portfolio(middle, [(replay, 1) for replay in others], cost_weights),
            "the paper's rule": [most_accurate.candidate],
        }
        scores, y = survey.scores(run)
        loss, ones, bounds = LogLoss(run.traits.classes), np.ones(len(y)), np.linspace(0, len(y), 6).astype(int)
        for way, order in orders.items():
            names = affordable(order, run)
            blended = blend(loss, [scores[name] for name in names], y, ones, bounds, loss.prior(y, ones))
            cpu = sum(one.cpu_seconds for one in run.executions if one.candidate in names)
            results.setdefault(way, []).append((float(loss.by_row(blended.answers, y).mean()), cpu))
    for way, figures in results.items():
        logs = np.log([ours[0] / fixed[0] for ours, fixed in zip(figures, results["fixed"], strict=True)])
        cpu = statistics.geometric_mean(seconds for _, seconds in figures)
        error = logs.std() / math.sqrt(len(logs))
        print(f"{way:18} log loss {np.exp(logs.mean()):.3f} of fixed (standard error {error:.3f}), {cpu:.2f} CPU s")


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
        runs = [run for run in shipped().runs if run.kind == "survey" and len(run.executions) > len(AUTO) / 2]
        with one_thread_each():
            compare(Survey(LocalHistory(), home() / "survey"), runs)
    time_selection(arguments.profiles)


if __name__ == "__main__":
    main()
