"""A CSV or Parquet table on a Spark cluster.

Spark opens, unpacks and cuts the files, so whatever file system the cluster reads will do. It does not interpret a CSV
file: its lines reach Python as bytes in Arrow batches, and the core's reader turns them into cells.
"""

import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple, TypeVar
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import RDD
from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import to_arrow_schema

from rowcast import limits
from rowcast.errors import InputError, quoted
from rowcast.mapreduce.cluster import Shuffled, Split
from rowcast.mapreduce.lines import Dialect, Place, check_start
from rowcast.mapreduce.spark_files import Files
from rowcast.tables.arrangement.totals import Audit
from rowcast.tables.formats.encodings import ENCODING_BLOCK, codec_named, encoding_of
from rowcast.tables.formats.parquet import table_of
from rowcast.tables.reading import no_rows
from rowcast.tables.table import Origin, Table

T = TypeVar("T")
Batches = Iterable[pa.RecordBatch]
Where = tuple[str, int]  # A split's file, and its start there.
SPLIT_BYTES = 64 * 2**20
_WHOLE_FILES = 2**60
_HEAD_LINES, _ACCENTED_LINES = 500, 5000
_BATCH_CELLS = 1_000_000
_BATCH_BYTES = 2**27  # Spark bounds a batch by rows alone, and a column of one cannot pass 2 GB.
_ADDRESS_BYTES = 1000  # Every row carries its file's.


@dataclass(frozen=True)
class Reading:
    """What a task needs to turn its batches into a split. A batch's last two columns say where its rows lie."""

    places: dict[Where, Place]
    names: list[str]  # Of the other columns.
    origin: Origin
    dialect: Dialect | None  # None for Parquet.

    def splits(self, batches: Batches) -> Iterator[Split]:
        """Each must be read before the next is asked for."""
        for where, tables in self._tables(batches):
            if self.dialect:
                yield self.dialect.split(self.places[where], map(_text, tables))
            else:
                yield Split(self.places[where].first, self.origin, (table_of(table, self.origin) for table in tables))

    def entries(self, dialect: Dialect, batches: Batches) -> Iterator[pa.RecordBatch]:
        for where, tables in self._tables(batches):
            found = where, dialect.entries(self.places[where], map(_text, tables))
            yield pa.RecordBatch.from_arrays([pa.array([pickle.dumps(found)], pa.binary())], ["piece"])

    def _tables(self, batches: Batches) -> Iterator[tuple[Where, Iterator[pa.Table]]]:
        for where, run in groupby(by_split(batches), _where):
            yield where, (pa.Table.from_arrays(batch.columns[:-2], self.names) for batch in run)


def by_split(batches: Batches) -> Iterator[pa.RecordBatch]:
    """The batches, cut wherever Spark has packed the end of one split and the start of another into one."""
    for batch in batches:
        while len(batch):
            file, start = _where(batch)
            others = pc.or_(pc.not_equal(batch.columns[-2], file), pc.not_equal(batch.columns[-1], start))
            end = pc.index(others, True).as_py() % (len(batch) + 1)  # -1, for none, becomes the length.
            yield batch[:end]
            batch = batch[end:]


def _where(batch: pa.RecordBatch) -> Where:
    return batch.columns[-2][0].as_py(), batch.columns[-1][0].as_py()


def _text(lines: pa.Table) -> bytes:
    values = lines.column(0).combine_chunks()
    return bytes(pc.binary_join(pa.ListArray.from_arrays([0, len(values)], values), b"\n")[0].as_py() + b"\n")


class _Count(NamedTuple):
    """What the JVM finds in one split."""

    lines: int
    text_bytes: int
    longest: int
    quotes: int = 0
    is_utf8: bool = True


class SparkTable:
    """`uri` is a file, a folder of parts or a Hadoop glob. `expected` are names that help to find a CSV's header.

    `frame` is what `reading` takes its batches from.
    """

    def __init__(
        self,
        spark: SparkSession,
        uri: str,
        name: str,
        expected: Sequence[str] = (),
        split_bytes: int = SPLIT_BYTES,
        encoding: str | None = None,
    ) -> None:
        self._files, self._name = Files(spark, uri, name), name
        self._spark, origin = self._files.spark, Origin(quoted(name))
        heads = ((file, self._files.head(file, _HEAD_LINES)) for file in self._files.addresses)
        first, head = next(((file, head) for file, head in heads if head), ("", []))
        if not head:
            raise InputError(
                f"{origin.name} is empty, or has a name that starts with _ or a dot, which Spark skips. Name a table."
            )
        if head[0].startswith(b"PAR1"):
            self.frame, names = self._files.parquet()
            limits.check_columns(len(names))
            empty = to_arrow_schema(self.frame.schema).empty_table().drop_columns(["file", "start"])
            self.header = table_of(empty.rename_columns(names), origin)
            counts = self._count(split_bytes)
            self.lines, places = self._places(counts, "", 0, {})
            self.reading = Reading(places, names, origin, None)
        else:
            check_start(head, self._file_name(first))
            counts = self._open_lines(first, head, expected, split_bytes, encoding and codec_named(encoding))
        if not self.lines:
            raise no_rows(origin)
        self.row_bytes = sum(count.text_bytes for count in counts.values()) // self.lines
        longest = _ADDRESS_BYTES + max(count.longest for count in counts.values())
        rows = min(_BATCH_CELLS // len(self.header.names), _BATCH_BYTES // longest)
        self._spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", max(1, rows))
        if (dialect := self.reading.dialect) and Audit(dialect.layout).amounts:
            self._find_totals(dialect)

    @property
    def cores(self) -> int:
        context = self._spark.sparkContext
        return max(1, context.defaultParallelism // int(context.getConf().get("spark.task.cpus", "1")))

    def reduce(self, mapper: Callable[[Split], T], reducer: Callable[[T, T], T]) -> T:
        result: T = self._mapped(lambda split: [(0, mapper(split))]).values().map(pickle.loads).treeReduce(reducer)
        return result

    def shuffle(self, mapper: Callable[[Split], Iterable[tuple[int, Any]]], partitions: int) -> Shuffled:
        return _Partitions(self._mapped(mapper).partitionBy(partitions, int))

    def map(self, function: Callable[[Any], T], items: Sequence[Any]) -> list[T]:
        return self._spark.sparkContext.parallelize(items, len(items)).map(function).collect()

    def _mapped(self, mapper: Callable[[Split], Iterable[tuple[int, Any]]]) -> "RDD[tuple[int, bytes]]":
        pieces = self.frame.mapInArrow(partial(_pickled, self.reading, mapper), "key int, piece binary")
        return pieces.rdd.map(lambda row: (row[0], bytes(row[1])))

    def _open_lines(
        self, first: str, head: list[bytes], expected: Sequence[str], split_bytes: int, encoding: str | None
    ) -> dict[Where, _Count]:
        """`head` is that of the `first` file. A later one shows the layout better if it has more lines."""
        self.frame, line = self._files.lines(), sql.col("0").cast("string")
        quotes = sql.sum(sql.octet_length(line) - sql.octet_length(sql.replace(line, sql.lit('"'))))
        is_utf8 = sql.every(sql.encode(line, "UTF-8") == sql.col("0"))  # Decoding replaces the bytes that are not.
        counts = self._count(split_bytes, quotes, is_utf8)
        if any(count.quotes % 2 for count in counts.values()):  # A cut may have fallen inside a cell of several lines.
            counts = self._count(_WHOLE_FILES, quotes, is_utf8)
        encodings, told = {file: encoding or "utf-8" for file, _ in counts}, Origin(quoted(self._name))
        if not encoding and (others := {file for (file, _), count in counts.items() if not count.is_utf8}):
            encodings |= dict.fromkeys(others, encoding_of(self._blocks(min(others), counts), told))
        lines = Counter[str]()
        for (file, _), count in counts.items():
            lines[file] += count.lines
        leading = max(lines, key=lambda file: min(lines[file], _HEAD_LINES))
        head = head if leading == first else self._files.head(leading, _HEAD_LINES)
        dialect = Dialect.of(head, encodings[leading], self._file_name(leading), expected)
        origin = replace(dialect.layout.origin, name=told.name, warnings=told.warnings + dialect.layout.origin.warnings)
        self.header = Table(dialect.layout.names, [], 0, origin)
        self.lines, places = self._places(counts, leading, dialect.layout.header.first_line - 1, encodings)
        self.reading = Reading(places, ["line"], origin, dialect)
        return counts

    def _blocks(self, file: str, counts: dict[Where, _Count]) -> Iterator[bytes]:
        """A file's first block, from which one machine would tell its encoding, and then its later accents."""
        count = counts[min(where for where in counts if where[0] == file)]
        yield b"\n".join(self._files.head(file, 1 + ENCODING_BLOCK * count.lines // (count.text_bytes + count.lines)))
        accented = self.frame.where((sql.col("file") == file) & sql.col("0").cast("string").rlike(r"[^\x00-\x7f]"))
        yield b"\n".join(row[0] for row in accented.select("0").take(_ACCENTED_LINES))

    def _find_totals(self, dialect: Dialect) -> None:
        """A pass in which each split sums its rows, so that the driver can tell which lines are totals."""
        pieces = self.frame.mapInArrow(partial(self.reading.entries, dialect), "piece binary").collect()
        entries, places = dict(pickle.loads(piece) for (piece,) in pieces), self.reading.places
        for _, run in groupby(sorted(entries), lambda where: where[0]):
            splits = list(run)
            places.update(zip(splits, dialect.with_totals([(places[at], entries[at]) for at in splits]), strict=True))

    def _file_name(self, file: str) -> str:
        return self._name if len(self._files.addresses) == 1 else unquote(file.rpartition("/")[2])

    def _count(self, split_bytes: int, *more: Column) -> dict[Where, _Count]:
        """In the table's order. Later passes get the same splits.

        Spark cuts at the larger of the cost of opening a file and the bytes for each core, up to the most for a
        partition. With the first and the last equal, the cluster's size plays no part.
        """
        self._spark.conf.set("spark.sql.files.maxPartitionBytes", split_bytes)
        self._spark.conf.set("spark.sql.files.openCostInBytes", split_bytes)
        texts = [name for name, kind in self.frame.dtypes[:-2] if kind in ("string", "binary")]
        cells = ", ".join(f"string(`{text}`)" for text in texts) or "''"
        size = sql.expr(f"octet_length(concat_ws('', {cells}))")
        counts = self.frame.groupBy("file", "start").agg(sql.count("*"), sql.sum(size), sql.max(size), *more)
        return {(file, start): _Count(*count) for file, start, *count in sorted(counts.collect())}

    def _places(
        self, counts: dict[Where, _Count], leading: str, header_lines: int, encodings: dict[str, str]
    ) -> tuple[int, dict[Where, Place]]:
        """Only the `leading` file is known to have so many lines above its rows."""
        places, rows = {}, 0
        for file, run in groupby(counts, lambda where: where[0]):
            splits, before = list(run), 0
            name, encoding, leads = self._file_name(file), encodings.get(file, "utf-8"), file == leading
            for where in splits:
                places[where] = Place(name, rows, before, where == splits[-1], leads, encoding)
                rows += max(0, counts[where].lines - (header_lines if leads and not before else 0))
                before += counts[where].lines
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
