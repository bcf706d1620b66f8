"""The Coyote-Dingo search, on test functions and as feature selection.

python -m benchmarks.search [functions] [noise] [--seeds N] [--tables FILE ... [--pad N]]
"""

import argparse
import os
import statistics
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

import rowcast
from benchmarks import protocol
from rowcast.training.selection.search import POPULATION, Algorithm, minimise

Function = Callable[[np.ndarray], float]
DIMENSIONS, EVALUATIONS = 10, 2000
REAL, NOISE = 20, 480

# Each has its least value, 0, at the origin, and is searched within so much of it.
FUNCTIONS: dict[str, tuple[Function, float]] = {
    "sphere": (lambda z: z @ z, 100),
    "rosenbrock": (lambda z: np.sum(100 * (z[1:] + 1 - (z[:-1] + 1) ** 2) ** 2 + z[:-1] ** 2), 2),
    "rastrigin": (lambda z: np.sum(z**2 + 10 - 10 * np.cos(2 * np.pi * z)), 5.12),
    "ackley": (
        lambda z: 20 + np.e - 20 * np.exp(-0.2 * np.sqrt(np.mean(z**2))) - np.exp(np.cos(2 * np.pi * z).mean()),
        32,
    ),
    "griewank": (lambda z: 1 + z @ z / 4000 - np.prod(np.cos(z / np.sqrt(1 + np.arange(len(z))))), 600),
}


def searched(name: str, seed: int, evaluations: int = EVALUATIONS) -> dict[str, float]:
    """Each algorithm's best value. The optimum is moved at random, as Dingo's moves pull toward the origin."""
    formula, reach = FUNCTIONS[name]
    random = np.random.default_rng(seed)
    optimum, start = random.uniform(0.2, 0.8, DIMENSIONS), random.random((POPULATION, DIMENSIONS))

    def function(point: np.ndarray) -> float:
        return float(formula(2 * reach * (point - optimum)))

    found = {one: minimise(function, start, evaluations, random, one).value for one in get_args(Algorithm)}
    return found | {"random": min(map(function, random.random((evaluations, DIMENSIONS))))}


def hidden_in_noise(rows: int, seed: int, real: int = REAL, noise: int = NOISE) -> tuple[pd.DataFrame, set[str]]:
    """A table, and its real columns. Three fifths of them act straight, a fifth by their size, and a fifth in pairs."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, real + noise)).round(3)
    places = random.permutation(real + noise)[:real]
    straight, sized, paired = np.split(x[:, places], [real * 3 // 5, real * 4 // 5], axis=1)
    score = straight @ np.linspace(0.6, 1.2, straight.shape[1]) + 1.5 * (np.abs(sized) - 0.8).sum(axis=1)
    score += 1.2 * (paired[:, ::2] * paired[:, 1::2]).sum(axis=1)
    table = pd.DataFrame(x).add_prefix("x")
    return table.assign(label=np.where(score + random.logistic(size=rows) > 0, "yes", "no")), set(table.columns[places])


def padded(table: pd.DataFrame, columns: int) -> pd.DataFrame:
    """The table behind so many columns of noise."""
    noise = np.random.default_rng(len(table)).normal(size=(len(table), columns)).round(3)
    return pd.concat([pd.DataFrame(noise, table.index).add_prefix("noise"), table], axis=1)


def with_and_without(train: pd.DataFrame, test: pd.DataFrame) -> tuple[dict[str, float], list[str]]:
    """auto's scores on the test rows, and the columns that selection keeps."""
    figures = {}
    for name, selects in (("all", False), ("selected", True)):
        model = rowcast.train(train, select_features=selects)
        scores = protocol.scores(model.predict_proba(test), test.iloc[:, -1])
        scores |= {"columns": len(model.inputs), "seconds": model.report.resources.seconds}
        figures |= {f"{name} {score}": value for score, value in scores.items()}
    return figures, model.inputs


def compare_functions(seeds: int) -> pd.DataFrame:
    runs = {name: pd.DataFrame([searched(name, seed) for seed in range(seeds)]) for name in FUNCTIONS}
    return pd.DataFrame({name: found.apply(statistics.median) for name, found in runs.items()}).T


def compare_on_noise(seeds: int) -> pd.DataFrame:
    results = []
    for seed in range(seeds):
        table, real = hidden_in_noise(8000, seed)
        figures, kept = with_and_without(table[:4000], table[4000:])
        results.append({"real kept": len(real & set(kept)), "noise kept": len(set(kept) - real)} | figures)
    return pd.DataFrame(results)


def compare_on_tables(paths: list[Path], noise: int) -> pd.DataFrame:
    results = {}
    for path in paths:
        train, test, _ = protocol.split(path)
        results[path.name], _ = with_and_without(padded(train, noise), padded(test, noise))
    return pd.DataFrame(results).T


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="functions, noise, or by default both")
    parser.add_argument("--seeds", type=int, help="default: 11 for the functions, 3 for the noise")
    parser.add_argument("--tables", nargs="+", type=Path, default=[], help="instead, auto with and without selection")
    parser.add_argument("--pad", type=int, default=0, help="columns of noise to add to those tables")
    arguments = parser.parse_args()
    parts = arguments.parts or ([] if arguments.tables else ["functions", "noise"])
    with tempfile.TemporaryDirectory() as os.environ["ROWCAST_HOME"]:
        if "functions" in parts:
            print(f"Median best value in {DIMENSIONS} dimensions after {EVALUATIONS:,} evaluations (0 is the least)")
            print(compare_functions(arguments.seeds or 11).to_string(float_format="{:.3g}".format))
        if "noise" in parts:
            print(f"{REAL} real columns among {NOISE} of noise; 4,000 generated rows to train on and 4,000 to score")
            print(compare_on_noise(arguments.seeds or 3).round(4).to_string())
        if arguments.tables:
            print(compare_on_tables(arguments.tables, arguments.pad).round(4).to_string())


if __name__ == "__main__":
    main()
