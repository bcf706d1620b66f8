"""The jobs on a Spark session. Each raises `InputError`, on the driver, if the table cannot be used."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import tee
from typing import Any

import pyarrow as pa
from pyspark import Accumulator, AccumulatorParam
from pyspark.errors import AnalysisException
from pyspark.sql import SparkSession
from pyspark.sql.types import DoubleType, StringType, StructField, StructType

from rowcast.errors import InputError, quoted
from rowcast.history.store import History
from rowcast.mapreduce import sampling
from rowcast.mapreduce.classifying import LINE_END, Classifier, Findings, as_text, spelling_of
from rowcast.mapreduce.job import Sizes
from rowcast.mapreduce.spark_errors import plain_errors
from rowcast.mapreduce.spark_files import base_name, hadoop_path, literal
from rowcast.mapreduce.spark_table import Batches, Reading, SparkTable, by_split
from rowcast.mapreduce.training import train_by_partition
from rowcast.messages import Setting
from rowcast.model.answering import answerer_for
from rowcast.model.decisions.asking import Asked
from rowcast.model.model import Model
from rowcast.model.summary import FileSummary
from rowcast.settings import Settings
from rowcast.tables.columns import Numeric
from rowcast.tables.output.to_arrow import to_arrow
from rowcast.tables.output.writing import WORKBOOKS, Format, format_of
from rowcast.tables.reading import no_rows
from rowcast.tables.scanner import Scan
from rowcast.tables.table import Origin, Table, unique_names
from rowcast.training.fitting.trials import Progress
from rowcast.training.pipeline import Trained

__all__ = ["classify_on_spark", "literal", "scan_on_spark", "train_on_spark"]


def scan_on_spark(spark: SparkSession, uri: str, *, encoding: str | None = None) -> Scan:
    """`uri` is a CSV or Parquet file, a folder of parts or a Hadoop glob, on any file system that the cluster reads."""
    with plain_errors(base_name(uri)):
        return sampling.scan(SparkTable(spark, uri, base_name(uri), encoding=encoding))


def train_on_spark(
    spark: SparkSession,
    uri: str,
    settings: Settings,
    history: History,
    progress: Progress = lambda *_: None,
    name: str | None = None,
    sizes: Sizes | None = None,
) -> Trained:
    """As `pipeline.train_model`: the caller keeps the model, and adds the run to the history."""
    name = name or base_name(uri)
    expected = [] if settings.target is None else [settings.target]
    with plain_errors(name):
        connect = partial(SparkTable, spark, uri, name, expected, encoding=settings.encoding)
        return train_by_partition(connect, settings, history, progress, name, sizes)


def classify_on_spark(
    spark: SparkSession,
    model: Model,
    uri: str,
    output: str,
    *,
    encoding: str | None = None,
    **asking: Any,
) -> FileSummary:
    """Writes the rows with their answers to a new folder of parts, in the format that `output`'s ending asks for.

    `asking` is as for `Model.classify_file`, but for `top`.
    """
    if model.summaries:
        raise InputError("This model needs related tables, which are not joined on Spark. Predict without Spark.")
    classifier = Classifier(answerer_for(model, Asked.checked(**asking)))
    if classifier.answerer.asked.top:
        raise InputError(Setting("top"), " is not offered on Spark. Score every row, and sort by the probability.")
    format_ = format_of(output.rstrip("/"))
    if format_ in WORKBOOKS:
        raise InputError("Spark cannot write a workbook. Name an output that ends in .csv, .tsv, .csv.gz or .parquet.")
    name = base_name(output)
    with plain_errors(name):
        files, path = hadoop_path(spark, output)
        if files.exists(path):
            raise InputError(f"{quoted(name)} already exists. Name a new folder for the result.")
    with plain_errors(base_name(uri)):
        table = SparkTable(spark, uri, base_name(uri), model.inputs, encoding=encoding)
        example = classifier.example(table.header)
        classifier = replace(classifier, clues=spelling_of(table, model))
        # Spark counts a task of the stage that writes only once, however often it is run.
        found = spark.sparkContext.accumulator(Findings(classifier.tally()), _Merging())
        try:
            _write(table, partial(_answered, table.reading, classifier, found), example, output, format_)
            if not found.value.parts:
                raise no_rows(table.header.origin)
            found.value.tally.check_filled(model)
            if len(files.listStatus(path)) - files.exists(path.suffix("/_SUCCESS")) < found.value.parts:
                raise InputError(
                    f"The workers wrote {quoted(name)} to their own disks. Name a folder on storage that they share."
                )
        except BaseException as error:
            if not isinstance(error, AnalysisException):  # That comes before any writing: the folder is another's.
                files.delete(path, True)
            raise
    return found.value.summary(model, table.header.origin)


class _Merging(AccumulatorParam[Findings]):
    def zero(self, value: Findings) -> Findings:
        return value  # Tasks are sent the driver's value, which is empty until they report.

    def addInPlace(self, value1: Findings, value2: Findings) -> Findings:
        value1 += value2
        return value1


def _write(
    table: SparkTable, answered: Callable[[Batches], Iterator[Table]], example: Table, output: str, format_: Format
) -> None:
    frame = table.frame
    if format_ != "parquet":
        separated: Format = "tsv" if format_ == "tsv" else "csv"

        def lines(batches: Batches) -> Batches:
            for text in as_text(answered(batches), separated):
                yield pa.RecordBatch.from_arrays([pa.array([text], pa.string())], ["value"])

        compression = "gzip" if format_ == "csv.gz" else "none"
        frame.mapInArrow(lines, "value string").write.text(output, compression, LINE_END)
        return
    names = unique_names(example.names, Origin())
    as_read = [] if table.reading.dialect else frame.schema.fields[:-2]  # A Parquet file's columns keep their types.
    kept = [StructField(name, field.dataType) for name, field in zip(names, as_read, strict=False)]
    added = [
        StructField(name, DoubleType() if isinstance(column, Numeric) else StringType())
        for name, column in zip(names[len(kept) :], example.columns[len(kept) :], strict=True)
    ]

    def rows(batches: Batches) -> Batches:
        given, again = tee(by_split(batches)) if kept else (iter(batches), iter(()))
        for part in answered(given):
            arrays = list(map(to_arrow, part.columns[len(kept) :]))
            yield pa.RecordBatch.from_arrays((next(again).columns[:-2] if kept else []) + arrays, names)

    frame.mapInArrow(rows, StructType([*kept, *added])).write.parquet(output)


def _answered(
    reading: Reading, classifier: Classifier, found: Accumulator[Findings], batches: Batches
) -> Iterator[Table]:
    findings = Findings(classifier.tally())
    for split in reading.splits(batches):
        yield from classifier.answered(split, findings)
    found.add(findings)
