"""Training by partition on a standalone Spark cluster on this machine, beside training without Spark.

    python -m benchmarks.spark FOLDER [PART ...] [--rows N]

The table is generated, and kept in FOLDER with each part's figures, so that parts can be run one at a time:

    generate   write the table, and other rows of the same kind on which both models are scored
    two        train on two workers
    one        the map phase alone, on one worker
    kill       train on two workers, of which one is killed while it trains (after `two`)
    single     `rowcast.train`, without Spark

Each worker is a process with one core, to which it and all that it starts are pinned. Everything binds 127.0.0.1.
"""

import argparse
import hashlib
import json
import os
import socket
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pyarrow as pa
import pyarrow.csv
import pyspark
from pyspark.sql import SparkSession

import rowcast
from rowcast.history.store import NoHistory
from rowcast.mapreduce.job import Sizes
from rowcast.mapreduce.spark import literal, train_on_spark
from rowcast.model.model import Model
from rowcast.settings import Settings

PARTS = ("generate", "two", "one", "kill", "single")
COLUMNS, TEST_ROWS = 18, 100_000
LOOPBACK = "127.0.0.1"
MAP, REDUCE = "Training on the partitions", "Merging the partitions' models"


def generated(rows: int, seed: int) -> pa.Table:
    """The label follows from products, waves, distances and steps of 14 columns, with noise. Four say nothing."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(COLUMNS, rows)).round(5)
    x[12:15] = np.exp(x[12:15] / 2).round(5)
    odds = 1.2 * x[0] * x[1] + 1.5 * np.sin(2 * x[2]) + 1.2 * (np.hypot(x[3], x[4]) - 1.25) + 0.8 * x[5]
    odds += (
        np.where(x[6] > 0.3, x[7], -0.5 * x[8]) + np.abs(x[9] - x[10]) - 1.1 + np.tanh(x[11]) * np.log(x[12] * x[13])
    )
    labels = np.where(random.logistic(size=rows) < 1.3 * odds, "signal", "background")
    return pa.table({f"m{index + 1}": column for index, column in enumerate(x)} | {"label": labels})


def write_generated(path: Path, rows: int, first_seed: int) -> None:
    partial, step = path.with_suffix(".partial"), 500_000
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    with pyarrow.csv.CSVWriter(partial, generated(1, 0).schema, write_options=options) as writer:
        for seed, start in enumerate(range(0, rows, step), first_seed):
            writer.write_table(generated(min(step, rows - start), seed))
    partial.replace(path)


def family(process: psutil.Process) -> list[psutil.Process]:
    with suppress(psutil.NoSuchProcess):
        return [process, *process.children(recursive=True)]
    return []


def _is_python_worker(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return "pyspark.daemon" in process.cmdline()
    return False


def kill(process: psutil.Process) -> None:
    for one in family(process):
        with suppress(psutil.NoSuchProcess):
            one.kill()


@contextmanager
def standalone(workers: int, folder: Path) -> Iterator[tuple[SparkSession, list[psutil.Process]]]:
    os.environ.update(SPARK_LOCAL_IP=LOOPBACK, PYSPARK_PYTHON=sys.executable, SPARK_HOME=pyspark.__path__[0])
    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    started, master = [], f"spark://{LOOPBACK}:{port}"
    with tempfile.TemporaryDirectory(dir=folder) as scratch, (folder / "cluster.log").open("wb") as log:

        def start(kind: str, *options: str, prefix: tuple[str, ...] = ()) -> psutil.Popen:
            command = [*prefix, f"{pyspark.__path__[0]}/bin/spark-class", f"org.apache.spark.deploy.{kind}"]
            command += ["--host", LOOPBACK, "--webui-port", "0", *options]
            started.append(
                psutil.Popen(command, stdout=log, stderr=log, env=os.environ | {"SPARK_LOCAL_DIRS": scratch})
            )
            return started[-1]

        try:
            leader = start("master.Master", "--port", str(port))
            while not _listens(port):
                if leader.poll() is not None:
                    raise RuntimeError(f"The Spark master did not start. See {log.name}.")
                time.sleep(0.2)
            for core in sorted(os.sched_getaffinity(0))[:workers]:
                options = ["--cores", "1", "--memory", "1g", "--work-dir", f"{scratch}/{core}", master]
                start("worker.Worker", *options, prefix=("taskset", "-c", str(core)))
            settings = {
                "spark.driver.host": LOOPBACK,
                "spark.driver.bindAddress": LOOPBACK,
                "spark.ui.enabled": False,
                "spark.ui.showConsoleProgress": False,
                "spark.log.level": "OFF",
                "spark.cores.max": workers,
                "spark.scheduler.minRegisteredResourcesRatio": 1,
                "spark.scheduler.maxRegisteredResourcesWaitingTime": "120s",
            }
            with SparkSession.builder.master(master).config(map=settings).getOrCreate() as spark:
                yield spark, started[1:]
        finally:
            for process in started:
                kill(process)
                process.wait()


def _listens(port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((LOOPBACK, port)) == 0


@contextmanager
def python_peaks(workers: list[psutil.Process]) -> Iterator[dict[int, int]]:
    """By process id, the most resident memory of each Python process under the workers, sampled 10 times a second."""
    peaks: dict[int, int] = {}
    done = threading.Event()

    def watch() -> None:
        while not done.is_set():
            pythons = [one for worker in workers for one in family(worker) if _is_python_worker(one)]
            for _ in range(10):
                for one in pythons:
                    with suppress(psutil.NoSuchProcess):
                        peaks[one.pid] = max(peaks.get(one.pid, 0), one.memory_info().rss)
                done.wait(0.1)

    thread = threading.Thread(target=watch)
    thread.start()
    try:
        yield peaks
    finally:
        done.set()
        thread.join()


def on_cluster(
    table: Path, count: int, sizes: Sizes, kill_after: float | None = None
) -> tuple[dict[str, Any], Model | None]:
    """With one worker, the run is stopped when its map phase ends."""
    times, model = {"start": 0.0}, None
    with standalone(count, table.parent) as (spark, workers), python_peaks(workers) as peaks:

        def progress(_: float, doing: str) -> None:
            times[doing] = time.monotonic() - started
            if doing == MAP and kill_after is not None:
                threading.Timer(
                    kill_after, lambda: (kill(workers[0]), times.update(killed=time.monotonic() - started))
                ).start()
            if doing == REDUCE and count == 1:
                raise InterruptedError

        started = time.monotonic()
        with suppress(InterruptedError):
            uri = literal(f"file://{table}")
            model = train_on_spark(spark, uri, Settings(), NoHistory(), progress, sizes=sizes).model
        figures: dict[str, Any] = {"seconds": round(time.monotonic() - started, 1)}
    figures |= {
        "map_seconds": round(times[REDUCE] - times[MAP], 1),
        "reading_seconds": round(times[MAP], 1),
        "python_peaks_mb": sorted((round(peak / 1e6) for peak in peaks.values()), reverse=True),
    }
    if kill_after is not None:
        figures["killed_while_training"] = times.get("killed", np.inf) < times[REDUCE]
    return figures, model


def described(model: Model, test: Path | None) -> dict[str, Any]:
    """The fingerprint is of everything in the model file but the time and memory that the run took."""
    manifest = model.manifest.model_dump_json(exclude={"report": {"resources"}})
    figures = {
        "fingerprint": hashlib.sha256(model.contents.graph + manifest.encode()).hexdigest()[:16],
        "model_mb": round(len(model.to_bytes()) / 1e6, 1),
        "members": {member.name: member.weight for member in model.report.members},
        "reported_accuracy": round(model.report.metrics.accuracy, 4),
    }
    if test:
        truth = pyarrow.csv.read_csv(test)["label"].to_numpy()
        figures["accuracy"] = round(float(np.mean(np.array(model.predict(test)) == truth)), 4)
    return figures


def run_part(part: str, table: Path, test: Path, rows: int, results: dict[str, Any]) -> dict[str, Any]:
    if part == "generate":
        return {"csv_mb": round(table.stat().st_size / 1e6)}
    if part == "single":
        with tempfile.TemporaryDirectory() as os.environ["ROWCAST_HOME"]:
            model = rowcast.train(table)
        return model.report.resources.model_dump() | described(model, test)
    kill_after = 0.5 * results["two"]["map_seconds"] if part == "kill" else None
    sizes = Sizes(partition_rows=min(Sizes().partition_rows, rows // 4))  # A small trial still has several.
    figures, trained = on_cluster(table, 1 if part == "one" else 2, sizes, kill_after)
    return figures | (described(trained, test if part == "two" else None) if trained else {})


def conclusions(results: dict[str, Any], table: Path) -> Iterator[str]:
    two, one, killed, single = map(results.get, ("two", "one", "kill", "single"))
    if two:
        yield f"Python workers' peaks: {two['python_peaks_mb']} MB; the CSV has {table.stat().st_size / 1e6:.0f} MB."
    if two and single:
        yield f"Accuracy on {TEST_ROWS:,} other rows: {two['accuracy']:.2%} on Spark, {single['accuracy']:.2%} without."
    if two and one:
        reading = (one["reading_seconds"] + one["map_seconds"]) / (two["reading_seconds"] + two["map_seconds"])
        speed = one["map_seconds"] / two["map_seconds"]
        yield f"The map phase is {speed:.2f} times as fast on two workers as on one; with the reading, {reading:.2f}."
    if two and killed:
        when = "while it trained" if killed["killed_while_training"] else "TOO LATE TO TELL"
        same = "the same" if killed["fingerprint"] == two["fingerprint"] else "DIFFERENT"
        yield f"A worker was killed {when}: the model is {same}, in {killed['seconds']} s for {two['seconds']} s."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all")
    parser.add_argument("--rows", type=int, default=5_000_000)
    arguments = parser.parse_args()
    if not set(arguments.parts) <= set(PARTS):
        parser.error(f"the parts are {', '.join(PARTS)}")
    folder = arguments.folder.absolute()
    folder.mkdir(parents=True, exist_ok=True)
    table, test = folder / f"generated-{arguments.rows}.csv", folder / "generated-test.csv"
    for path, rows, seed in ((test, TEST_ROWS, 0), (table, arguments.rows, 1)):
        if not path.exists():
            write_generated(path, rows, seed)
    kept = table.with_suffix(".json")
    results = json.loads(kept.read_text()) if kept.exists() else {}
    for part in arguments.parts or PARTS:
        if part == "kill" and "two" not in results:
            parser.error("run the part `two` before `kill`")
        results[part] = run_part(part, table, test, arguments.rows, results)
        kept.write_text(json.dumps(results, indent=1))
        print(part, json.dumps(results[part]), flush=True)
    print(f"A generated table of {arguments.rows:,} x {COLUMNS}:", *conclusions(results, table), sep="\n")


if __name__ == "__main__":
    main()
