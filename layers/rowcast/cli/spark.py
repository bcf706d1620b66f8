"""`rowcast scan`, `train` and `predict` with `--spark MASTER`"""

import importlib.util
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rowcast.cli import display
from rowcast.cli.options import settings_of
from rowcast.cli.predict import notes_on
from rowcast.cli.scan import show_scan
from rowcast.cli.sources import check_plain_file
from rowcast.cli.train import show_model
from rowcast.errors import InputError, counted, quoted
from rowcast.files import check_destination, home
from rowcast.history.store import LocalHistory
from rowcast.mapreduce.lines import check_sheet
from rowcast.messages import as_option, spelled
from rowcast.model.decisions.asking import Asked
from rowcast.model.model import load

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def scan(arguments: Namespace) -> None:
    with _session(arguments) as spark:
        from rowcast.mapreduce.spark import scan_on_spark

        found = scan_on_spark(spark, _source(arguments.file), encoding=arguments.encoding)
    show_scan(found, arguments.json)


def train(arguments: Namespace) -> None:
    if arguments.held_out:
        raise InputError("--held-out is not offered on Spark, which scores only a sample. Train on one machine.")
    from rowcast.mapreduce.training import check_settings
    from rowcast.training.api import remembered

    settings, output, history = settings_of(arguments), Path(arguments.output), LocalHistory()
    check_settings(settings)
    check_destination(output, *filter(Path.exists, [Path(arguments.file)]))
    with _session(arguments) as spark, display.progress_bar() as progress:
        from rowcast.mapreduce.spark import train_on_spark

        model = remembered(train_on_spark(spark, _source(arguments.file), settings, history, progress), history)
        model.save(output)
    show_model(model, output, arguments.json)


def predict(arguments: Namespace) -> None:
    if not arguments.output:
        raise InputError("With --spark the cluster writes the rows, not this terminal. Add -o FOLDER.")
    model, output = load(arguments.model), arguments.output
    with _session(arguments) as spark:
        from rowcast.mapreduce.spark import classify_on_spark

        # A plain output path is on the same side as the table: here, or on the cluster's default file system.
        is_local = "://" not in output and Path(arguments.file).exists()
        options = dict(Asked.among(vars(arguments)), encoding=arguments.encoding)
        destination = f"file://{Path(output).absolute()}" if is_local else output
        summary = classify_on_spark(spark, model, _source(arguments.file), destination, **options)
    if arguments.json:
        print(f'{{"summary":{summary.model_dump_json(context=spelled(as_option))}}}')
        return
    print(f"Wrote {counted(summary.rows, 'row')} to the folder {output}.")
    for note in notes_on(summary):
        print(note, file=sys.stderr)


def _source(file: str) -> str:
    """A path that exists here means this machine's file, also where Spark would look on HDFS."""
    from rowcast.mapreduce.spark import literal

    return literal(f"file://{Path(file).absolute()}") if Path(file).exists() else file


@contextmanager
def _session(arguments: Namespace) -> Iterator["SparkSession"]:
    check_plain_file(arguments)
    check_sheet(arguments.sheet)
    if not importlib.util.find_spec("pyspark"):
        raise InputError("--spark needs PySpark. Install it with: pip install 'rowcast[spark]'")
    from py4j.protocol import Py4JJavaError
    from pyspark.errors import PySparkException
    from pyspark.sql import SparkSession

    master = arguments.spark
    os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    builder = SparkSession.builder.master(master).appName("rowcast").config("spark.ui.showConsoleProgress", False)
    if master.startswith("local"):  # Nothing outside this machine has to reach the driver, or should.
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        builder = builder.config("spark.ui.enabled", False)
    log = home() / "spark.log"
    try:
        with _children_logging_to(log):
            spark = builder.getOrCreate()
    except (Py4JJavaError, PySparkException) as error:
        cause = str(error.java_exception.getMessage() if isinstance(error, Py4JJavaError) else error)
        raise InputError(
            f"Spark could not start on {quoted(master)}: {cause.splitlines()[0].rstrip('.')}. Check the master's "
            f"address, and that Java 17 is installed. Spark's own log is in {log}."
        ) from None
    with spark:
        yield spark


@contextmanager
def _children_logging_to(path: Path) -> Iterator[None]:
    """A process started in this block keeps the file as its standard error, so the JVM's talk stays off ours."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    ours = os.dup(2)
    try:
        with path.open("wb") as log:
            os.dup2(log.fileno(), 2)
            yield
    finally:
        os.dup2(ours, 2)
        os.close(ours)
