"""This checkout beside another one, such as the last release, table by table in one run."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from benchmarks import protocol

HERE = Path(__file__).parents[1]


def serve() -> None:
    """Measures each table that standard input names, with whichever Rowcast is on the path."""
    import rowcast

    for line in sys.stdin:
        train, test, label = protocol.split(Path(line.strip()))
        with tempfile.TemporaryDirectory() as home:
            os.environ["ROWCAST_HOME"] = home
            start, cpu = time.perf_counter(), time.process_time()
            model = rowcast.train(train, label)
            figures = {"seconds": time.perf_counter() - start, "cpu_seconds": time.process_time() - cpu}
        rows = test.drop(columns=label)
        figures |= protocol.scores(model.predict_proba(rows), test[label])
        row = rows.iloc[:1].to_dict("records")
        figures |= {
            "reported": model.report.metrics.accuracy,
            "row_seconds": protocol.median_seconds(lambda model=model, row=row: model.classify(row), 101),
            "batch_seconds": protocol.median_seconds(lambda model=model, rows=rows: model.classify(rows), 1),
        }
        print(json.dumps(figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the other checkout, as from `git worktree add`")
    parser.add_argument("tables", type=Path)
    arguments = parser.parse_args()
    command, pipes = [sys.executable, "-c", "from benchmarks.previous import serve; serve()"], subprocess.PIPE
    workers = {
        name: subprocess.Popen(
            command, stdin=pipes, stdout=pipes, text=True, cwd=HERE, env=os.environ | {"PYTHONPATH": f"{root}/layers"}
        )
        for name, root in (("other", arguments.checkout.resolve()), ("this", HERE))
    }
    tables, results = protocol.tables_in(arguments.tables), {name: {} for name in workers}
    for table, path in [next(iter(tables.items())), *tables.items()]:  # The first turn warms both.
        for name, worker in workers.items():
            print(path.resolve(), file=worker.stdin, flush=True)
            results[name][table] = json.loads(worker.stdout.readline())
    for worker in workers.values():
        worker.communicate()
    other, this = (pd.DataFrame(results[name]).T for name in ("other", "this"))
    ratios = (this / other).drop(columns=["accuracy", "reported"])
    ratios.loc["geometric mean"] = ratios.prod() ** (1 / len(ratios))
    print(f"This checkout over the other:\n{ratios.round(4).to_string()}")
    for name, figures in (("This", this), ("The other", other)):
        gap, seconds = 100 * (figures.reported - figures.accuracy).mean(), figures.seconds.median()
        print(f"{name}: accuracy {figures.accuracy.mean():.4f}, reported {gap:+.2f} points off, median {seconds:.2f} s")


if __name__ == "__main__":
    main()
