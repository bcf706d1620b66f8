"""A piece of a CSV file, as Spark cuts it into lines, read by the core's reader with the layout of the file's start."""

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple, TextIO

from rowcast.errors import InputError, quoted
from rowcast.mapreduce.cluster import Split
from rowcast.tables.arrangement.layout import Layout
from rowcast.tables.arrangement.ledger import Entry
from rowcast.tables.arrangement.rows import Row, Run
from rowcast.tables.arrangement.totals import Audit, without_lines
from rowcast.tables.columns import Coded
from rowcast.tables.formats.arff import ARFF_START
from rowcast.tables.formats.delimited import read_start, records
from rowcast.tables.formats.encodings import undecodable
from rowcast.tables.reading import check_kind
from rowcast.tables.table import Origin, Table

_UNREADABLE = {
    (
        b"PK\x03\x04",
        b"\xd0\xcf\x11\xe0",
    ): "is a workbook or a zip file, which Spark cannot read. Read it without Spark, or save it as CSV.",
    (b"\x1f\x8b",): "is gzip'd, which Spark notices only by the name. Rename it to end in .gz.",
    (b"\xff\xfe", b"\xfe\xff"): "is UTF-16 text, which Spark cannot cut into lines. Save it again as CSV UTF-8.",
}


class Place(NamedTuple):
    """Where a split lies."""

    file: str  # Its name, for messages.
    first: int  # The position of its first row in the whole table.
    before: int  # The lines of its file that come before it.
    ends_file: bool
    leads: bool = True  # Whether its file is the one that gave the layout.
    encoding: str = "utf-8"
    totals: tuple[int, ...] = ()  # The lines of totals in it, once `Dialect.with_totals` has found them.


def check_sheet(sheet: str | None) -> None:
    if sheet is not None:
        raise InputError("Spark cannot read a workbook. Read it without Spark, or save the sheet as CSV.")


def check_start(head: Sequence[bytes], name: str) -> None:
    """`head` is a file's first lines, without their ends."""
    for marks, fault in _UNREADABLE.items():
        if head[0].startswith(marks):
            raise InputError(f"{quoted(name)} {fault}")
    origin = Origin(quoted(name))
    check_kind(start := b"\n".join(head), origin)
    if ARFF_START.match(start):
        raise InputError(f"{origin.name} is a Weka (ARFF) file. Read it without Spark, or export it as CSV.")
    if b"\0" in b"".join(head)[:1000]:
        raise InputError(f"{origin.name} is not a table in text that Spark can cut into lines. Save it as CSV UTF-8.")


@dataclass(frozen=True)
class Dialect:
    layout: Layout
    width: int

    @classmethod
    def of(cls, head: Sequence[bytes], encoding: str, name: str, expected: Sequence[str]) -> "Dialect":
        origin = Origin(quoted(name), encoding)
        try:
            layout, width, _ = read_start(io.StringIO(b"\n".join([*head, b""]).decode(encoding)), origin, expected)
        except UnicodeError:
            raise undecodable(origin) from None
        return cls(layout, width)

    def split(self, place: Place, text: Iterable[bytes]) -> Split:
        """`text` is the split's lines, each with its end, in chunks of any size."""
        titles = list(self.layout.origin.left_out) if place.leads and not place.before else []
        origin = replace(
            self.layout.origin, name=quoted(place.file), encoding=place.encoding, left_out=titles, clues={}
        )
        header = self.layout.header if place.leads else self.layout.header._replace(first_line=1)
        layout = replace(self.layout, origin=origin, header=header)
        return Split(place.first, origin, self._tables(place, layout, text))

    def entries(self, place: Place, text: Iterable[bytes]) -> list[Entry]:
        """A split's share in the arithmetic that finds totals, which may sum the rows of many splits."""
        return list(Audit(self.layout).entries(self.split(place, text).tables, not place.before, place.ends_file))

    def with_totals(self, splits: Sequence[tuple[Place, list[Entry]]]) -> list[Place]:
        """The places of one file's splits, in their order, each with the lines of its totals."""
        totals = set(Audit(self.layout).totals(entry for _, entries in splits for entry in entries))
        return [
            place._replace(totals=tuple(row.line for _, row in entries if row and row.line in totals))
            for place, entries in splits
        ]

    def _tables(self, place: Place, layout: Layout, text: Iterable[bytes]) -> Iterator[Table]:
        # Within a file, a blank line follows, so that a quoted cell left open is noticed; and rows that are known to
        # be data follow, so that no row is taken for a note below the table.
        more = [] if place.ends_file else [Run(0, [Coded.of([])] * len(layout.names))]
        stream = io.TextIOWrapper(io.BufferedReader(_Chunks(chain(text, [b"\n"] * len(more)))), place.encoding)
        try:
            start, before = list[Row](), place.before
            if layout.header.lines and not place.leads and not before:
                start, before = self._past_header(stream, layout.origin)
            found = chain(start, records(stream, before, layout, self.width), more)
            tables = (without_lines(table, place.totals) for table in layout.tables(found))
            yield from (table for table in tables if table.rows)
        except UnicodeError:
            raise undecodable(layout.origin) from None

    def _past_header(self, stream: TextIO, origin: Origin) -> tuple[list[Row], int]:
        """Another part's first rows of data, and the lines read. It may have more or fewer titles above its header."""
        own, _, rows = read_start(stream, Origin(origin.name), names := self.layout.header.lines[0])
        if (own.header.lines[:1], own.origin.separator) != ([names], origin.separator):
            raise InputError(
                f"{origin.name} does not start with the header of {self.layout.origin.name}. Give every part the same "
                "header, or move that file out of the folder."
            )
        origin.left_out += own.origin.left_out
        return [row for row, _ in rows if row.line >= own.header.first_line], rows[-1][1]


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks, self._rest = filter(len, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        given, self._rest = self._rest[: len(buffer)], self._rest[len(buffer) :]
        buffer[: len(given)] = given
        return len(given)
