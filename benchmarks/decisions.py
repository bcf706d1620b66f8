"""Whether a rule keeps its promises on rows that training never saw: `python -m benchmarks.decisions TABLE...`

Each table's last column is its label. Two classes are tried with costs, and every table with review.
"""

import argparse
import os
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import rowcast
from benchmarks import protocol

GAINS = (2, 3, 5, 10)  # For a cost of 1.
CONFIDENCES = (0.7, 0.8, 0.9)
FLIPPED = 0.05


def profits(model: rowcast.Model, test: pd.DataFrame, label: str) -> None:
    for gain in GAINS:
        ruled = model.with_rule(cost=1, gain=gain)
        answers, decision = ruled.classify(test), ruled.report.decision
        assert answers.risks is not None and decision and decision.profit
        gains = np.where(test[label] == ruled.rule.positive, gain, 0) - 1
        earned, best = gains[answers.flags].sum(), gains[np.argsort(-answers.risks)].cumsum().max()
        promised = decision.profit.expected * len(test) / decision.rows
        print(f"  gain {gain}: earned {earned:,}, {earned / best:.1%} of the best cut-off's; promised {promised:,.0f}")


def reviews(model: rowcast.Model, test: pd.DataFrame, label: str) -> None:
    for confidence in CONFIDENCES:
        ruled = model.with_rule(review_below=confidence)
        answers, promise = ruled.classify(test), ruled.report.decision and ruled.report.decision.review
        assert answers.review is not None and promise
        right = (np.array(answers.labels) == test[label])[~answers.review]
        print(
            f"  review below {confidence}: {len(right):,} rows ({len(right) / len(test):.0%}) decided alone, "
            f"{right.mean():.1%} right; promised {promise.share:.0%} and {promise.accuracy or 0:.1%}"
        )


def suspects(path: Path, folder: Path) -> None:
    table, label = protocol.load(path)
    random, (codes, classes) = np.random.default_rng(0), pd.factorize(table[label])
    flipped = random.random(len(table)) < FLIPPED
    table[label] = classes[(codes + flipped * random.integers(1, len(classes), len(table))) % len(classes)]
    rowcast.train(table, label, held_out=folder / "held-out.csv")
    marked = pd.read_csv(folder / "held-out.csv")["suspect"]
    print(
        f"  {flipped.sum()} labels flipped: {marked[flipped].mean():.0%} marked, {flipped[marked].mean():.0%} rightly"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", type=Path)
    parser.add_argument("--flip", action="store_true", help="flip 5%% of the labels, and look for them")
    arguments = parser.parse_args()
    for path in arguments.tables:
        print(path.name)
        with tempfile.TemporaryDirectory() as folder:
            os.environ["ROWCAST_HOME"] = folder
            if arguments.flip:
                suspects(path, Path(folder))
                continue
            train, test, label = protocol.split(path)
            model = rowcast.train(train, label)
            if len(model.classes) == 2:
                profits(model, test, label)
            reviews(model, test, label)


if __name__ == "__main__":
    main()
