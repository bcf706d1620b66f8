"""The deep ensemble and each of its members, beside `auto` and default LightGBM.

python -m benchmarks.deep FOLDER [TABLE ...] [--susy FILE]

FOLDER holds higgs, mnist, usps and watch_exercises as CSV, the label last. The last rows of each are its test part.
"""

import argparse
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import lightgbm
import numpy as np
import pandas as pd

import rowcast
from benchmarks import protocol
from rowcast.learners.graph import Graph
from rowcast.model.model import Model
from rowcast.model.report import Member
from rowcast.model.runtime import Runtime
from rowcast.tables.reading import read_table
from rowcast.training.deep import ensemble
from rowcast.training.deep.export import export

TEST_ROWS = {"usps": 2007, "mnist": 10_000, "watch_exercises": 506, "higgs": 500, "susy": 500_000}
SEEDS = {"higgs": 3}


def load(name: str, path: Path) -> pd.DataFrame:
    if name != "susy":
        return protocol.load(path)[0]
    table = pd.read_csv(path, header=None, dtype=np.float32)  # As UCI publishes it: no header, the label first.
    return table.iloc[:, 1:].add_prefix("x").assign(label=table[0].astype(int).astype(str))


def deep(train: pd.DataFrame, **settings: object) -> tuple[Model, ensemble.Deep]:
    """The model, and the networks from which it was made."""
    fits = []
    fit_deep = ensemble.fit_deep
    with mock.patch.object(ensemble, "fit_deep", lambda *given: fits.append(fit_deep(*given)) or fits[-1]):
        return rowcast.train(train, method="deep", **settings), fits[0]


def members(model: Model, fit: ensemble.Deep, test: pd.DataFrame) -> Iterator[tuple[Member, pd.DataFrame]]:
    """Each member's answers. One with no weight in the rule has had no final fit, so it has seen fewer rows."""
    _, values = model.read(read_table(test))
    matrix = model.manifest.encoding.matrix(values)
    for member, calibration, listed in zip(fit.members, fit.calibrations, model.report.members, strict=True):
        graph, classes = Graph(matrix.shape[1]), len(model.classes)
        runtime = Runtime(graph.finish(calibration.export(graph, export(member.network, graph), classes), classes))
        yield listed, pd.DataFrame(runtime.run(matrix), columns=model.classes)


def compare(table: pd.DataFrame, test_rows: int, seed: int, budget: float | None) -> pd.DataFrame:
    train, test = table[:-test_rows], table[-test_rows:]
    results = {}

    def record(name: str, probabilities: pd.DataFrame, seconds: float = np.nan, weight: float = np.nan) -> None:
        results[name] = protocol.scores(probabilities, test.iloc[:, -1]) | {"seconds": seconds, "weight": weight}

    model, fit = deep(train, seed=seed, budget=budget)
    report = model.report
    print(
        f"seed {seed}: {report.ensemble}; {len(model.inputs)} inputs; {report.resources}; warnings: {report.warnings}"
    )
    for member, probabilities in members(model, fit, test):
        record(member.name, probabilities, weight=member.weight)
    record("ensemble", model.predict_proba(test), report.resources.seconds)
    model = rowcast.train(train, seed=seed)
    record("auto", model.predict_proba(test), model.report.resources.seconds)
    started = time.perf_counter()
    peer = lightgbm.LGBMClassifier(random_state=seed, verbose=-1).fit(train.iloc[:, :-1], train.iloc[:, -1])
    seconds = time.perf_counter() - started
    record("LightGBM", pd.DataFrame(peer.predict_proba(test.iloc[:, :-1]), columns=peer.classes_), seconds)
    return pd.DataFrame(results).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", help="default: all")
    parser.add_argument("--susy", type=Path, help="SUSY.csv or SUSY.csv.gz from the UCI repository")
    parser.add_argument("--budget", type=float, help="for deep; default: its own")
    arguments = parser.parse_args()
    paths = protocol.tables_in(arguments.folder) | ({"susy": arguments.susy} if arguments.susy else {})
    paths = {name: paths[name] for name in TEST_ROWS if name in paths}
    if not paths or set(arguments.tables) - set(paths):
        parser.error(f"the tables found are: {', '.join(paths) or 'none'}")
    for name in arguments.tables or paths:
        print(f"\n{name}", flush=True)
        table, runs = load(name, paths[name]), []
        for seed in range(SEEDS.get(name, 1)):
            with tempfile.TemporaryDirectory() as os.environ["ROWCAST_HOME"]:
                runs.append(compare(table, TEST_ROWS[name], seed, arguments.budget))
        print(pd.concat(runs).groupby(level=0, sort=False).mean().round(4).to_string(na_rep=""), flush=True)


if __name__ == "__main__":
    main()
