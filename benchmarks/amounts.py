"""Rowcast's RMSE on TabArena's regression tables, beside the published errors, and how often its ranges hold.

Three shuffled outer folds, and a second repeat under 2,500 rows. TabArena's own folds are not these, so the published
errors in the folder's MANIFEST.csv are estimates for ours.
"""

import statistics
import time
from itertools import islice

import numpy as np
import pandas as pd

from benchmarks import protocol, tabarena
from rowcast.history.store import NoHistory
from rowcast.settings import Settings
from rowcast.training.pipeline import train_model


def measured(train: pd.DataFrame, test: pd.DataFrame, budget: float | None) -> dict[str, float]:
    target, start = train.columns[-1], time.perf_counter()
    model = train_model(train, Settings(types={target: "number"}, budget=budget), NoHistory()).model
    seconds, truth = time.perf_counter() - start, test[target].to_numpy()
    answers = pd.DataFrame(list(model.classify(test.drop(columns=target)).records()))
    held = ((answers.low <= truth) & (truth <= answers.high)).to_numpy()
    thirds = np.array_split(held[np.argsort(answers.value.to_numpy())], 3)
    return {
        "rmse": float(np.sqrt(np.mean((answers.value - truth) ** 2))),
        "seconds": seconds,
        "held": held.mean(),
        **{name: third.mean() for name, third in zip(("low", "middle", "high"), thirds, strict=True)},
    }


def main() -> None:
    arguments = tabarena.parser(__doc__).parse_args()
    published = pd.read_csv(arguments.tables / "MANIFEST.csv", index_col="name")["autogluon_best_4h"]
    paths, results = protocol.tables_in(arguments.tables), []
    print("| table | RMSE | ratio to AutoGluon | in range | lowest third | middle | highest | seconds |")
    print("| --- |" + " ---: |" * 7)
    for name in arguments.only or published.index:
        folds = islice(tabarena.outer_folds(pd.read_csv(paths[name])), arguments.folds)
        mean = pd.DataFrame([measured(train, test, arguments.budget) for train, test in folds]).mean()
        results.append((mean["rmse"] / published[name], mean["seconds"]))
        shares = " | ".join(f"{mean[part]:.1%}" for part in ("held", "low", "middle", "high"))
        print(f"| {name} | {mean['rmse']:.4g} | {results[-1][0]:.3f} | {shares} | {mean['seconds']:.1f} |", flush=True)
    ratios, seconds = zip(*results, strict=True)
    print(f"\nGeometric mean of the ratios: {statistics.geometric_mean(ratios):.3f}")
    print(f"Median seconds: {statistics.median(seconds):.1f}")


if __name__ == "__main__":
    main()
