"""Rowcast with default settings beside AutoGluon, FLAML and a default random forest, on a folder of tables.

Also checks, on the same runs, the report against the held-out rows and `suggest` against what then happened.
"""

import argparse
import json
import math
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.ensemble import RandomForestClassifier

import rowcast
from benchmarks import protocol
from rowcast.training import methods
from rowcast.training.fitting import trials

Results = dict[str, dict[str, Any]]  # By table.
NAMES = {
    "autogluon_best": "AutoGluon best, 60 s",
    "autogluon_medium": "AutoGluon medium, 60 s",
    "flaml": "FLAML, 30 s",
    "forest": "Default random forest",
}


def ours(train: pd.DataFrame, test: pd.DataFrame, label: str, budget: float | None = None) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as home:
        os.environ["ROWCAST_HOME"] = home
        expected = rowcast.suggest(train, label).auto if budget is None else None
        with protocol.timing(trials, "try_plan") as trying, protocol.timing(methods, "fit_plan") as fitting_:
            start = time.perf_counter()
            model = rowcast.train(train, label, budget=budget)
            seconds = time.perf_counter() - start
    rows = test.drop(columns=label)
    return {
        "seconds": seconds,
        "export_seconds": sum(fitting_) - sum(trying),
        "reported": model.report.metrics.accuracy,
        "interval": model.report.metrics.accuracy_interval,
        "expected": expected and expected.model_dump(),
        "members": [member.name for member in model.report.members if member.weight],
        "test_rows": len(test),
        **protocol.scores(model.predict_proba(rows), test[label]),
        **protocol.prediction_seconds(model.predict_proba, rows),
    }


def forest(train: pd.DataFrame, test: pd.DataFrame, label: str) -> dict[str, Any]:
    start = time.perf_counter()
    inputs = pd.concat([train, test]).drop(columns=label)
    coded = inputs.apply(lambda column: column if column.dtype.kind in "ifb" else column.astype("category").cat.codes)
    fitted = RandomForestClassifier(n_jobs=-1, random_state=0).fit(coded[: len(train)], train[label])
    seconds = time.perf_counter() - start
    probabilities = pd.DataFrame(fitted.predict_proba(coded[len(train) :]), columns=fitted.classes_)
    return {"seconds": seconds, **protocol.scores(probabilities, test[label])}


def ratio(first: Results, second: Results, key: str) -> float:
    return statistics.geometric_mean(first[table][key] / second[table][key] for table in first)


def mean(results: Results, key: str) -> float:
    return statistics.mean(result[key] for result in results.values())


def show(mine: Results, peers: dict[str, Results]) -> None:
    print(
        "\n| peer | our log loss | we are faster by | its accuracy | ours | tables with lower loss |\n"
        + "| --- " * 6
        + "|"
    )
    for name, theirs in peers.items():
        wins = sum(mine[table]["log_loss"] < theirs[table]["log_loss"] for table in mine)
        print(
            f"| {NAMES[name]} | {ratio(mine, theirs, 'log_loss'):.3f} | {ratio(theirs, mine, 'seconds'):.1f} times "
            f"| {mean(theirs, 'accuracy'):.4f} | {mean(mine, 'accuracy'):.4f} | {wins} of {len(mine)} |"
        )
    runs = list(mine.values())
    seconds = [run["seconds"] for run in runs]
    print(f"\nSeconds: median {statistics.median(seconds):.2f}, most {max(seconds):.1f}")
    shares = [run["export_seconds"] / run["seconds"] for run in runs]
    print(f"Export's share of them: mean {statistics.mean(shares):.1%}, most {max(shares):.1%}")
    if medium := peers.get("autogluon_medium"):
        row, batch = (ratio(medium, mine, key) for key in ("row_seconds", "batch_seconds"))
        print(f"Predicting, against AutoGluon medium: one row {row:.1f} times as fast, a batch {batch:.1f}")
    inside = sum(run["interval"][0] <= run["accuracy"] <= run["interval"][1] for run in runs)
    print(f"Reported less held-out accuracy: {100 * (mean(mine, 'reported') - mean(mine, 'accuracy')):+.2f} points")
    print(f"Held-out accuracy inside the interval: {inside} of {len(runs)}; allowing for the test part's size: "
          f"{sum(map(_borne_out, runs))}")  # fmt: skip
    timely = sum(0.5 <= run["expected"]["expected_seconds"] / run["seconds"] <= 2 for run in runs)
    error = statistics.mean(abs(run["expected"]["expected_accuracy"] - run["accuracy"]) for run in runs)
    print(f"Shown in advance: time within a factor of 2 on {timely} of {len(runs)}, accuracy off by {100 * error:.2f}")


def _borne_out(run: dict[str, Any]) -> bool:
    """The interval is for as many new rows as training had; the test part has 3/7 of that, and strays further."""
    widening = math.sqrt((1 + 7 / 3) / 2)
    low, high = (run["reported"] + widening * (end - run["reported"]) for end in run["interval"])
    return bool(low <= run["accuracy"] <= high)


def plot(path: Path, mine: dict[str, Results], peers: dict[str, Results]) -> None:
    from matplotlib.figure import Figure

    figure = Figure((7, 4), layout="constrained")
    axes = figure.subplots()
    shown = {**mine, **{NAMES[name]: results for name, results in peers.items() if name != "forest"}}
    for name, results in shown.items():
        seconds = statistics.geometric_mean(result["seconds"] for result in results.values())
        point = seconds, ratio(results, peers["autogluon_best"], "log_loss")
        axes.plot(*point, "o", color="#1560bd" if name in mine else "#777777")
        axes.annotate(
            name, point, (0, -14 if name == "Rowcast" else 7), textcoords="offset points", ha="center", fontsize=9
        )
    axes.set(xscale="log", xlabel="Seconds to train (geometric mean)", ylabel="Log loss, relative to AutoGluon best")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.15)
    axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--peers", metavar="PYTHON", help="the interpreter that has the peers; runs what is missing")
    parser.add_argument("--results", type=Path, default=Path("benchmarks/results"), help="keeps the peers' results")
    parser.add_argument("--budget", type=float, action="append", default=[], help="also run with this budget")
    parser.add_argument("--plot", type=Path, help="draw loss against time into this file")
    arguments = parser.parse_args()
    if arguments.peers:
        subprocess.run([arguments.peers, "-m", "benchmarks.peers", arguments.tables, arguments.results], check=True)
    splits = {name: protocol.split(path) for name, path in protocol.tables_in(arguments.tables).items()}
    peers = {
        peer: {name: json.loads((arguments.results / peer / f"{name}.json").read_text()) for name in splits}
        for peer in NAMES
        if all((arguments.results / peer / f"{name}.json").exists() for name in splits)
    }
    peers["forest"] = {name: forest(*split) for name, split in splits.items()}
    ours(*min(splits.values(), key=lambda split: len(split[0])))  # Imports are not timed.
    mine: dict[str, Results] = {"Rowcast": {}}
    for name, split in splits.items():
        run = mine["Rowcast"][name] = ours(*split)
        print(f"{name:24} {run['seconds']:5.2f} s  loss {run['log_loss']:.4f}  {' '.join(run['members'])}", flush=True)
    show(mine["Rowcast"], peers)
    for budget in arguments.budget:
        runs = mine[f"budget {budget:g}"] = {name: ours(*split, budget) for name, split in splits.items()}
        loss = ratio(runs, mine["Rowcast"], "log_loss")
        longest = max(run["seconds"] for run in runs.values())
        print(f"Budget {budget:g}: at most {longest:.2f} s, log loss {loss:.4f} of the default's")
    if arguments.plot:
        plot(arguments.plot, mine, peers)


if __name__ == "__main__":
    main()
