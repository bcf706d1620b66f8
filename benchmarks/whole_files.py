"""`rowcast predict` from CSV to CSV, beside a script with pandas and one default LightGBM, both as fresh processes.

With no TABLE, it uses a generated one. A given table's last column is its label, and its rows are drawn with
replacement to the full length. Both sides learn from the same rows, which is not timed, and write the file's columns
with the probabilities. They take turns, and each side's best time counts.
"""

import argparse
import os
import pickle
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import lightgbm
import pandas as pd

import rowcast
from benchmarks import generated, protocol

_PEER = """
import pickle, sys, pandas
table = pandas.read_csv(sys.argv[2])
inputs = table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))
shares = pickle.load(open(sys.argv[1], "rb")).predict_proba(inputs.set_axis(range(table.shape[1]), axis=1))
table.join(pandas.DataFrame(shares)).to_csv(sys.argv[3], index=False)
"""


def seconds(*arguments: str | Path) -> tuple[float, float]:
    """Of Python with these arguments: on the clock, and of CPU."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    taken, after = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    return taken, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compared(known: pd.DataFrame, new: pd.DataFrame, repeats: int) -> list[tuple[float, float]]:
    """Our seconds, and the peer's."""
    with tempfile.TemporaryDirectory() as name:
        os.environ["ROWCAST_HOME"] = name
        ours, theirs, rows, out = (Path(name) / file for file in ("ours", "theirs", "rows.csv", "out.csv"))
        new.iloc[:, :-1].to_csv(rows, index=False)
        rowcast.train(known, known.columns[-1]).save(ours)
        inputs = known.iloc[:, :-1].set_axis(range(known.shape[1] - 1), axis=1)
        inputs = inputs.astype(dict.fromkeys(inputs.select_dtypes(exclude="number"), "category"))
        theirs.write_bytes(pickle.dumps(lightgbm.LGBMClassifier(verbose=-1).fit(inputs, known.iloc[:, -1])))
        commands = ("-m", "rowcast", "predict", ours, rows, "-o", out), ("-c", _PEER, theirs, rows, out)
        turns = [[seconds(*command) for command in commands] for _ in range(repeats)]
    return [min(side) for side in zip(*turns, strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tables", nargs="*", type=Path, metavar="TABLE")
    parser.add_argument("--rows", type=int, default=300_000, help="to score")
    parser.add_argument("--known", type=int, default=30_000, help="the most rows to learn from")
    parser.add_argument("--repeats", type=int, default=2)
    arguments = parser.parse_args()
    print("| table | Rowcast | pandas and LightGBM | ratio | ratio of CPU time |\n" + "| --- " * 5 + "|")
    ratios = []
    for path in arguments.tables or [None]:
        if path:
            table, _ = protocol.load(path)
            known = table.sample(min(arguments.known, len(table)), random_state=0)
            new = table.sample(arguments.rows, replace=True, random_state=1)
        else:
            known, new = generated.table(arguments.known), generated.table(arguments.rows, seed=1)
        (ours, our_cpu), (theirs, their_cpu) = compared(known, new, arguments.repeats)
        ratios.append(ours / theirs)
        name = path.name.partition(".")[0] if path else "generated"
        print(f"| {name} | {ours:.1f} s | {theirs:.1f} s | {ratios[-1]:.2f} | {our_cpu / their_cpu:.2f} |", flush=True)
    print(f"\n{arguments.rows:,} rows each. The ratios' geometric mean is {statistics.geometric_mean(ratios):.2f}.")


if __name__ == "__main__":
    main()
