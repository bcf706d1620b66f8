"""Related tables and databases: log loss and time on a folder of sets, growth with the rows, and PostgreSQL."""

import argparse
import os
import subprocess
import tempfile
import threading
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from sklearn.model_selection import train_test_split

import rowcast
from benchmarks.reading import measure
from rowcast.tables.reading import read_table
from tests.related import postgres

_TRAIN = "import rowcast.training.api as api", "api.train(sys.argv[1], related=[sys.argv[2]], as_of='as_of')"


def sets(folder: Path, names: list[str], peer: Path | None, cap: float) -> None:
    train, ratios = rowcast.train, []
    print("| set | log loss | over simple summaries | seconds | featuretools: log loss | seconds | times ours |")
    print("| --- " * 7 + "|")
    for one in pd.read_csv(folder / "MANIFEST.csv").itertuples():
        if names and one.name not in names:
            continue
        main = pd.read_csv(folder / one.name / "main.csv.gz")
        related = sorted(path for path in (folder / one.name).iterdir() if path.name != "main.csv.gz")
        learned, new = train_test_split(main, test_size=0.3, stratify=main[one.label].astype(str), random_state=0)
        with tempfile.TemporaryDirectory() as os.environ["ROWCAST_HOME"]:
            start = time.perf_counter()
            model = train(learned, related=related, as_of=one.as_of_column)
            seconds = time.perf_counter() - start
        answers = model.predict_proba(new, related=related)
        given = answers.to_numpy()[np.arange(len(new)), answers.columns.get_indexer(new[one.label].astype(str))]
        loss = -np.log(given.clip(1e-6)).mean()
        ratios.append(loss / one.log_loss_simple_summaries)
        theirs = _peer(peer, folder / one.name, seconds, cap) if peer else "- | - | -"
        print(f"| {one.name} | {loss:.4f} | {ratios[-1]:.3f} | {seconds:.1f} | {theirs} |", flush=True)
    print(f"The geometric mean of the ratios is {np.exp(np.mean(np.log(ratios))):.3f}.")


def _peer(python: Path, folder: Path, ours: float, cap: float) -> str:
    """It is stopped if its training takes `cap` times ours. Its imports and its test rows are not timed."""
    command = [python, "-I", Path(__file__).with_name("related_peer.py"), folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        timer = threading.Timer(cap * ours, process.kill)
        timer.start()
        seconds = process.stdout.readline()
        was_stopped = not seconds and process.wait() < 0
        timer.cancel()
        loss = process.stdout.readline()
    if was_stopped:
        return f"- | more than {cap * ours:.0f} | more than {cap:g}"
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, command)
    return f"{float(loss):.4f} | {float(seconds):.1f} | {float(seconds) / ours:.1f}"


def growth(rows: int) -> None:
    """A customer has a hundred orders, so the main table grows with them."""
    for count in (rows // 10, rows):
        with tempfile.TemporaryDirectory() as os.environ["ROWCAST_HOME"]:
            paths = [Path(os.environ["ROWCAST_HOME"], name) for name in ("customers.csv", "orders.csv")]
            for path, columns in zip(paths, _shop(count), strict=True):
                pyarrow.csv.write_csv(pa.table(columns), path, pyarrow.csv.WriteOptions(quoting_style="none"))
            seconds, peak = measure(_TRAIN, *paths)
        print(f"{count:,} related rows: {seconds:.1f} s, with a peak of {peak:,.0f} MB", flush=True)


def _shop(orders: int) -> tuple[dict, dict]:
    random, count, start = np.random.default_rng(0), max(100, orders // 100), np.datetime64("2024-01-01")
    owner, stays = random.integers(0, count, orders), random.random(count) < 0.5
    ends = np.where(stays, 400, random.integers(150, 400, count)) * 86_400
    customers = {
        "customer_id": np.arange(count),
        "as_of": start + random.integers(300, 365, count),
        "stays": np.where(stays, "yes", "no"),
    }
    return customers, {
        "order_id": np.arange(orders),
        "customer_id": owner,
        "ordered": start + (random.random(orders) * ends[owner]).astype("timedelta64[s]"),
        "quantity": random.integers(1, 9, orders),
        "price": random.lognormal(3, 1, orders).round(2),
        "channel": pa.array(["web", "shop", "phone"]).take(random.integers(0, 3, orders)),
    }


def database(rows: int) -> None:
    with postgres.served() as (url, sql):
        sql(f"""
            CREATE TABLE orders AS SELECT i AS id, i % 9973 AS customer, (i % 10007 / 100.0)::numeric(8, 2) AS total,
                sin(i) AS score, timestamptz '2024-01-01' + i * interval '7 s' AS ordered,
                date '2024-01-01' + i % 365 AS due, (ARRAY['web', 'shop', 'phone'])[i % 3 + 1] AS channel,
                i % 5 = 0 AS returned
            FROM generate_series(1, {rows}) AS i""")

        def best(read) -> float:
            times = []
            for _ in range(3):
                start = time.perf_counter()
                read()
                times.append(time.perf_counter() - start)
            return min(times)

        theirs = best(lambda: pd.read_sql("SELECT * FROM orders", url.replace("://", "+psycopg://")))
        ours = best(lambda: read_table(rowcast.Database(url, table="orders")))
    print(f"{rows:,} rows from PostgreSQL: {ours:.2f} s; pandas.read_sql {theirs:.2f} s ({theirs / ours:.1f} times)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(required=True)
    part = parts.add_parser("sets")
    part.add_argument("folder", type=Path, help="with a MANIFEST.csv, and a folder for each set")
    part.add_argument("names", nargs="*", help="default: all")
    part.add_argument("--featuretools", type=Path, metavar="PYTHON", help="one that has featuretools and lightgbm")
    part.add_argument("--cap", type=float, default=6, help="featuretools is stopped at so many times our seconds")
    part.set_defaults(run=lambda given: sets(given.folder, given.names, given.featuretools, given.cap))
    for run, rows in ((growth, 10_000_000), (database, 1_000_000)):
        part = parts.add_parser(run.__name__)
        part.add_argument("--rows", type=int, default=rows)
        part.set_defaults(run=lambda given, run=run: run(given.rows))
    given = parser.parse_args()
    given.run(given)


if __name__ == "__main__":
    main()
