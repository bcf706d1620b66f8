"""Rowcast's error on TabArena's tables, as a ratio to the published errors in the folder's MANIFEST.csv.

Three stratified outer folds, and a second repeat under 2,500 rows. The error is 1 - AUC for two classes, and log loss
for more. TabArena's own folds are not these, so the published errors are estimates for ours.
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

from benchmarks import protocol
from rowcast.history.store import NoHistory
from rowcast.settings import Settings
from rowcast.training.pipeline import train_model

_FOLDS = 3
_REPEATED_UNDER = 2500


def outer_folds(table: pd.DataFrame, label: str) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
    for seed in range(2 if len(table) < _REPEATED_UNDER else 1):
        with warnings.catch_warnings(action="ignore"):  # Some classes have fewer rows than there are folds.
            folds = list(StratifiedKFold(_FOLDS, shuffle=True, random_state=seed).split(table, table[label]))
        yield from ((table.iloc[train], table.iloc[test]) for train, test in folds)


def measured(train: pd.DataFrame, test: pd.DataFrame, label: str, budget: float | None) -> dict[str, float]:
    start = time.perf_counter()
    model = train_model(train, Settings(target=label, budget=budget), NoHistory()).model
    seconds = time.perf_counter() - start
    probabilities = model.predict_proba(test.drop(columns=label))
    scores, first = protocol.scores(probabilities, test[label]), probabilities.columns[0]
    two = probabilities.shape[1] == 2
    return {
        "error": 1 - roc_auc_score(test[label] == first, probabilities[first]) if two else scores["log_loss"],
        "seconds": seconds,
        "constructed": len(model.report.constructed_features),
        "overstated": model.report.metrics.accuracy - scores["accuracy"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("--only", nargs="+", metavar="TABLE", help="by default, all")
    parser.add_argument("--folds", type=int, help="only the first so many; by default, all")
    parser.add_argument("--budget", type=float, help="seconds")
    parser.add_argument("--peer", default="autogluon_best_4h", help="a column of the manifest")
    arguments = parser.parse_args()
    published = pd.read_csv(arguments.tables / "MANIFEST.csv", index_col="name")[arguments.peer]
    paths = protocol.tables_in(arguments.tables)
    if unknown := sorted(set(arguments.only or ()) - set(paths)):
        parser.error(f"there is no table {unknown[0]}")
    print(
        f"| table | error | {arguments.peer} | ratio | seconds | constructed features | reported less true accuracy |"
    )
    print("| --- |" + " ---: |" * 6)
    ratios, seconds = [], []
    for name in arguments.only or published.index:
        table, label = protocol.load(paths[name])
        folds = islice(outer_folds(table, label), arguments.folds)
        mean = pd.DataFrame([measured(train, test, label, arguments.budget) for train, test in folds]).mean()
        ratios.append(mean["error"] / published[name])
        seconds.append(mean["seconds"])
        print(
            f"| {name} | {mean['error']:.4f} | {published[name]:.4f} | {ratios[-1]:.3f} | {seconds[-1]:.1f} "
            f"| {mean['constructed']:.1f} | {mean['overstated']:+.3f} |",
            flush=True,
        )
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.3f}")
    print(f"Median of the ratios: {statistics.median(ratios):.3f}")
    print(f"Median seconds: {statistics.median(seconds):.1f}")


if __name__ == "__main__":
    main()
