"""A CSV or Parquet table on a Spark cluster.

Spark opens, unpacks and cuts the files, so whatever file system the cluster reads will do. It does not interpret a CSV
file: its lines reach Python as bytes in Arrow batches, and the core's reader turns them into cells.
"""

import pickle
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, TypeVar
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from py4j.protocol import Py4JJavaError
from pyspark import RDD
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import to_arrow_schema

from rowcast import limits
from rowcast.errors import InputError, listed, quoted
from rowcast.mapreduce.cluster import Shuffled, Split
from rowcast.mapreduce.lines import Dialect, Place
from rowcast.tables.parquet import table_of
from rowcast.tables.table import Origin, Table

T = TypeVar("T")
Batches = Iterable[pa.RecordBatch]
SPLIT_BYTES = 64 * 2**20
_WHOLE_FILES = 2**60
_HEAD_LINES = 500
_BATCH_CELLS = 1_000_000
_FILE, _START = "_metadata.file_path", "_metadata.file_block_start"
_SETTINGS = {
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "false",  # A folder's label=01 stays 01.
    "spark.sql.session.timeZone": "UTC",
}
_OUR_ERROR = re.compile(r"^rowcast\.errors\.(?:Input|Limit)Error: (.+)$", re.MULTILINE)
_SPARK_ERRORS = {
    r"is not a Parquet file|CANNOT_READ_FILE_FOOTER|ParquetDecodingException": "holds a damaged or unfinished Parquet "
    "file, or a file of another kind. Export it again, alone in its folder.",
    r"CANNOT_MERGE_SCHEMAS|SchemaColumnConvertNotSupported": "has parts whose columns differ in type. Export it again.",
    r"Illegal Parquet type|COLUMN_ALREADY_EXISTS|UNSUPPORTED_DATA_TYPE": "has a column that Spark cannot read: a name "
    "used twice, or a type such as times in nanoseconds. Export times in microseconds, or the table as CSV.",
    r"Unexpected end of input stream|not a gzip file": "is a damaged or unfinished gzip file. Copy or pack it again.",
    r"UnsupportedFileSystemException|ClassNotFoundException: Class \S+FileSystem": "is on a file system for which this "
    "cluster has no Hadoop connector. Add one, or copy the table to storage that the cluster reads.",
    r"File file:.* does not exist": "is not on every machine of the cluster. Put it on storage that they share.",
}


def literal(path: str) -> str:
    """The Hadoop glob that matches just this path."""
    return re.sub(r"([*?\[\]{}\\])", r"\\\1", path)


def base_name(uri: str) -> str:
    return re.sub(r"\\(.)", r"\1", uri.rstrip("/").rpartition("/")[2])


@contextmanager
def plain_errors(name: str) -> Iterator[None]:
    """Spark hands a task's error to the driver as text inside its own."""
    try:
        yield
    except (Py4JJavaError, PySparkException) as error:
        text = str(error)
        if ours := _OUR_ERROR.search(text):
            raise InputError(ours[1]) from None
        if "[PATH_NOT_FOUND]" in text:
            raise InputError(f"Spark finds no file or folder {quoted(name)}. Check the name.") from None
        for pattern, fault in _SPARK_ERRORS.items():
            if re.search(pattern, text):
                raise InputError(f"{quoted(name)} {fault}") from None
        raise


@dataclass(frozen=True)
class Reading:
    """What a task needs to turn its batches into a split. A batch's last two columns say where its rows lie."""

    places: dict[tuple[str, int], Place]
    names: list[str]  # Of the other columns.
    origin: Origin
    dialect: Dialect | None  # None for Parquet.

    def splits(self, batches: Batches) -> Iterator[Split]:
        """Each must be read before the next is asked for."""
        for where, run in groupby(by_split(batches), _where):
            tables = (pa.Table.from_arrays(batch.columns[:-2], self.names) for batch in run)
            if self.dialect:
                yield self.dialect.split(self.places[where], map(_text, tables))
            else:
                yield Split(self.places[where].first, self.origin, (table_of(table, self.origin) for table in tables))


def by_split(batches: Batches) -> Iterator[pa.RecordBatch]:
    """The batches, cut wherever Spark has packed the end of one split and the start of another into one."""
    for batch in batches:
        while len(batch):
            file, start = _where(batch)
            others = pc.or_(pc.not_equal(batch.columns[-2], file), pc.not_equal(batch.columns[-1], start))
            end = pc.index(others, True).as_py() % (len(batch) + 1)  # -1, for none, becomes the length.
            yield batch[:end]
            batch = batch[end:]


def _where(batch: pa.RecordBatch) -> tuple[str, int]:
    return batch.columns[-2][0].as_py(), batch.columns[-1][0].as_py()


def _text(lines: pa.Table) -> bytes:
    values = lines.column(0).combine_chunks()
    return bytes(pc.binary_join(pa.ListArray.from_arrays([0, len(values)], values), b"\n")[0].as_py() + b"\n")


class SparkTable:
    """`uri` is a file, a folder of parts or a Hadoop glob. `expected` are names that help to find a CSV's header."""

    def __init__(
        self, spark: SparkSession, uri: str, name: str, expected: Sequence[str] = (), split_bytes: int = SPLIT_BYTES
    ) -> None:
        self._spark = spark.newSession()  # With settings of its own, so the caller's stay as they are.
        self._uri, self._name = uri, name
        for setting, value in _SETTINGS.items():
            self._spark.conf.set(setting, value)
        self._spark.conf.unset("spark.sql.files.maxPartitionNum")
        text = self._spark.read.text(uri)
        self._files = sorted(text.inputFiles())
        first, head = next(((file, head) for file in self._files if (head := self._head(file))), ("", []))
        if not head:
            raise InputError(
                f"{quoted(name)} is empty, or has a name that starts with _ or a dot, which Spark skips. Name a table."
            )
        if head[0].startswith(b"PAR1"):
            dialect, origin = None, Origin(quoted(name))
            self._load = self._parquet
            self.header = table_of(to_arrow_schema(self._parquet().schema).empty_table(), origin)
        else:
            if by_folder := text.columns[1:]:
                raise InputError(
                    f"{quoted(name)} keeps column {listed(by_folder)} in its folders' names, which works only with "
                    "Parquet. Export it as Parquet, or with that column inside the files."
                )
            dialect = Dialect.of(head, self._file_name(first), expected)
            origin = replace(dialect.layout.origin, name=quoted(name))
            self._load = self._lines
            self.header = Table(dialect.layout.names, [], 0, origin)
        limits.check_columns(len(self.header.names))
        self._spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", _BATCH_CELLS // len(self.header.names))
        counts = self._count(split_bytes, dialect)
        if any(quotes % 2 for _, quotes in counts.values()):  # A cut may have fallen inside a cell of several lines.
            counts = self._count(_WHOLE_FILES, dialect)
        self.lines, places = self._places({where: lines for where, (lines, _) in counts.items()}, dialect)
        if not self.lines:
            raise InputError(f"{origin.name} has column names but no rows. Save it again with its data.")
        self.reading = Reading(places, self._load().columns, origin, dialect)

    @property
    def cores(self) -> int:
        return self._spark.sparkContext.defaultParallelism

    def reduce(self, mapper: Callable[[Split], T], reducer: Callable[[T, T], T]) -> T:
        result: T = self._mapped(lambda split: [(0, mapper(split))]).values().map(pickle.loads).treeReduce(reducer)
        return result

    def shuffle(self, mapper: Callable[[Split], Iterable[tuple[int, Any]]], partitions: int) -> Shuffled:
        return _Partitions(self._mapped(mapper).partitionBy(partitions, int))

    def map(self, function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
        return self._spark.sparkContext.parallelize(items, len(items)).map(function).collect()

    def frame(self) -> DataFrame:
        """What `reading` takes its batches from."""
        frame = self._load()
        numbered = map(str, range(len(frame.columns)))  # mapInArrow would take a dot in a name for a path.
        return frame.select("*", _FILE, _START).toDF(*numbered, "file", "start")

    def _mapped(self, mapper: Callable[[Split], Iterable[tuple[int, Any]]]) -> "RDD[tuple[int, bytes]]":
        pieces = self.frame().mapInArrow(partial(_pickled, self.reading, mapper), "key int, piece binary")
        return pieces.rdd.map(lambda row: (row[0], bytes(row[1])))

    def _lines(self) -> DataFrame:
        # Spark's strings are bytes that it has not checked, so the cast gives back the file's own encoding.
        return self._spark.read.text(self._uri).select(sql.col("value").cast("binary"))

    def _parquet(self) -> DataFrame:
        frame = self._spark.read.option("mergeSchema", len(self._files) > 1).parquet(self._uri)
        return frame.drop(*(name for name in frame.columns if name.startswith("__index_level_")))

    def _head(self, file: str) -> list[bytes]:
        lines = self._spark.read.text(literal(unquote(file))).select(sql.col("value").cast("binary"))
        return [bytes(line) for (line,) in lines.take(_HEAD_LINES)]

    def _file_name(self, file: str) -> str:
        return self._name if len(self._files) == 1 else unquote(file.rpartition("/")[2])

    def _count(self, split_bytes: int, dialect: Dialect | None) -> dict[tuple[str, int], tuple[int, int]]:
        """The lines and quotation marks of each split, counted in the JVM. Later passes get the same splits.

        Spark cuts at the larger of the cost of opening a file and the bytes for each core, up to the most for a
        partition. With the first and the last equal, the cluster's size plays no part.
        """
        self._spark.conf.set("spark.sql.files.maxPartitionBytes", split_bytes)
        self._spark.conf.set("spark.sql.files.openCostInBytes", split_bytes)
        line = sql.col("0").cast("string")
        quotes = sql.octet_length(line) - sql.octet_length(sql.replace(line, sql.lit('"'))) if dialect else sql.lit(0)
        counts = self.frame().groupBy("file", "start").agg(sql.count("*"), sql.sum(quotes)).collect()
        return {(file, start): (lines, quotes) for file, start, lines, quotes in counts}

    def _places(self, counts: dict[tuple[str, int], int], dialect: Dialect | None) -> tuple[int, dict[Any, Place]]:
        places, rows, before = {}, 0, 0
        ordered = sorted(counts)
        for where, following in zip(ordered, [*ordered[1:], ("", 0)], strict=False):
            ends_file = following[0] != where[0]
            places[where] = Place(self._file_name(where[0]), rows, before, ends_file)
            rows += max(0, counts[where] - (dialect.header_lines if dialect and not before else 0))
            before = 0 if ends_file else before + counts[where]
        return rows, places


def _pickled(reading: Reading, mapper: Callable[[Split], Iterable[tuple[int, Any]]], batches: Batches) -> Batches:
    for key, piece in (keyed for split in reading.splits(batches) for keyed in mapper(split)):
        columns = [pa.array([key], pa.int32()), pa.array([pickle.dumps(piece)], pa.binary())]
        yield pa.RecordBatch.from_arrays(columns, ["key", "piece"])
    pa.default_memory_pool().release_unused()  # This process may train next.


@dataclass(frozen=True)
class _Partitions:
    """Spark keeps a shuffle's files while this lives, and makes again those that are lost with a worker."""

    pieces: "RDD[tuple[int, bytes]]"

    def map(self, function: Callable[[int, Iterable[Any]], T], partitions: Sequence[int]) -> list[T]:
        results = self.pieces.mapPartitionsWithIndex(
            lambda index, pieces: [function(index, (pickle.loads(piece) for _, piece in pieces))]
        )
        return self.pieces.context.runJob(results, iter, list(partitions))
