"""Rowcast on the tables of Poolwan and Smanchat, by ten outer folds around the whole training call."""

import argparse
import statistics
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
from sklearn.model_selection import StratifiedKFold

from benchmarks import protocol
from rowcast.history.candidates import CLASSIC_MODELS
from rowcast.history.store import NoHistory
from rowcast.settings import Settings
from rowcast.training.pipeline import train_model


def outer_accuracy(table: pd.DataFrame, label: str, **settings: Any) -> tuple[float, str]:
    """The accuracy, and the family that most often led."""
    right, leaders = 0, Counter[str]()
    with warnings.catch_warnings(action="ignore"):  # Some classes have fewer rows than there are folds.
        folds = list(StratifiedKFold(10, shuffle=True, random_state=0).split(table, table[label]))
    for train, test in folds:
        model = train_model(table.iloc[train], Settings(target=label, **settings), NoHistory()).model
        right += int((table[label].iloc[test] == model.predict(table.iloc[test])).sum())
        leaders[model.report.members[0].family] += 1
    return right / len(table), leaders.most_common(1)[0][0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path)
    parser.add_argument("published", type=Path, help="the paper's results: dataset, accuracies, comparable")
    parser.add_argument("--method", choices=("auto", "classic"), default="auto")
    arguments = parser.parse_args()
    published = pd.read_csv(arguments.published).query("comparable == 'yes'")
    paths = protocol.tables_in(arguments.tables)
    accuracies, best_picks = [], 0
    for name in published["dataset"]:
        table, label = protocol.load(paths[name])
        accuracy, picked = outer_accuracy(table, label, method=arguments.method)
        accuracies.append(accuracy)
        if arguments.method == "classic":  # As in the paper, the five are compared by their own ten-fold scores.
            runs = {one: train_model(table, Settings(model=one), NoHistory()) for one in CLASSIC_MODELS}
            five: dict[str, float] = {one: run.model.report.metrics.accuracy for one, run in runs.items()}
            best_picks += five[picked] == max(five.values())
        print(f"{name:26} {accuracy:.3f}", flush=True)
    print(f"Mean accuracy of {arguments.method}: {statistics.mean(accuracies):.4f}")
    print(f"The paper's pick: {published.selected_accuracy.mean():.3f}")
    print(f"The paper's best of five: {published.best_of_five_accuracy.mean():.3f}")
    if arguments.method == "classic":
        print(f"Picked the best of the five on {best_picks} of {len(accuracies)}")


if __name__ == "__main__":
    main()
