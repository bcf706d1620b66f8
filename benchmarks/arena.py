"""Rowcast's error on TabArena's tables, as a ratio to the published errors in the folder's MANIFEST.csv.

Three stratified outer folds, and a second repeat under 2,500 rows. The error is 1 - AUC for two classes, and log loss
for more. TabArena's own folds are not these, so the published errors are estimates for ours.
"""

import statistics
import time
from itertools import islice

import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import protocol, tabarena
from rowcast.history.store import NoHistory
from rowcast.settings import Settings
from rowcast.training.pipeline import train_model


def measured(train: pd.DataFrame, test: pd.DataFrame, label: str, budget: float | None) -> dict[str, float]:
    start = time.perf_counter()
    model = train_model(train, Settings(target=label, budget=budget), NoHistory()).model
    seconds = time.perf_counter() - start
    probabilities = model.predict_proba(test.drop(columns=label))
    scores, first = protocol.scores(probabilities, test[label]), probabilities.columns[0]
    row = test.drop(columns=label).iloc[:1].to_dict("records")
    two = probabilities.shape[1] == 2
    return {
        "error": 1 - roc_auc_score(test[label] == first, probabilities[first]) if two else scores["log_loss"],
        "seconds": seconds,
        "row": 1000 * protocol.median_seconds(lambda: model.predict(row), 101),
        "constructed": len(model.report.constructed_features),
        "overstated": model.report.metrics.accuracy - scores["accuracy"],
    }


def main() -> None:
    parser = tabarena.parser(__doc__)
    parser.add_argument("--peer", default="autogluon_best_4h", help="a column of the manifest")
    arguments = parser.parse_args()
    published = pd.read_csv(arguments.tables / "MANIFEST.csv", index_col="name")[arguments.peer]
    paths = protocol.tables_in(arguments.tables)
    if unknown := sorted(set(arguments.only or ()) - set(paths)):
        parser.error(f"there is no table {unknown[0]}")
    print(
        f"| table | error | {arguments.peer} | ratio | seconds | ms for one row | constructed features "
        "| reported less true accuracy |"
    )
    print("| --- |" + " ---: |" * 7)
    ratios, seconds = [], []
    for name in arguments.only or published.index:
        table, label = protocol.load(paths[name])
        folds = islice(tabarena.outer_folds(table, table[label]), arguments.folds)
        mean = pd.DataFrame([measured(train, test, label, arguments.budget) for train, test in folds]).mean()
        ratios.append(mean["error"] / published[name])
        seconds.append(mean["seconds"])
        print(
            f"| {name} | {mean['error']:.4f} | {published[name]:.4f} | {ratios[-1]:.3f} | {seconds[-1]:.1f} "
            f"| {mean['row']:.2f} | {mean['constructed']:.1f} | {mean['overstated']:+.3f} |",
            flush=True,
        )
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.3f}")
    print(f"Median of the ratios: {statistics.median(ratios):.3f}")
    print(f"Median seconds: {statistics.median(seconds):.1f}")


if __name__ == "__main__":
    main()
