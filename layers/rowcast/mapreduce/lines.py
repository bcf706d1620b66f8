"""A piece of a CSV file, as Spark cuts it into lines, read by the core's reader with the layout of the file's start."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, NamedTuple

from rowcast.errors import InputError, quoted
from rowcast.mapreduce.cluster import Split
from rowcast.tables.columns import Coded, Column
from rowcast.tables.delimited import encoding_of, read_start, records
from rowcast.tables.layout import Layout, Row
from rowcast.tables.table import Origin, Table

_UNREADABLE = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "is a workbook or a zip file, which Spark cannot read. Leave out --spark, or "
    "save it as CSV.",
    (b"\x1f\x8b",): "is gzip'd, which Spark notices only by the name. Rename it to end in .gz.",
    (b"\xff\xfe", b"\xfe\xff"): "is UTF-16 text, which Spark cannot cut into lines. Save it again as CSV UTF-8.",
}


class Place(NamedTuple):
    """Where a split lies."""

    file: str  # Its name, for messages.
    first: int  # The position of its first row in the whole table.
    before: int  # The lines of its file that come before it.
    ends_file: bool


@dataclass(frozen=True)
class Dialect:
    encoding: str
    layout: Layout
    width: int

    @classmethod
    def of(cls, head: Sequence[bytes], name: str, expected: Sequence[str]) -> "Dialect":
        """`head` is a file's first lines, without their ends."""
        origin, start = Origin(quoted(name)), b"\n".join(head) + b"\n"
        for marks, fault in _UNREADABLE.items():
            if start.startswith(marks):
                raise InputError(f"{origin.name} {fault}")
        if b"\0" in start[:1000]:
            raise _undecodable(origin)
        # Where the start shows nothing, only UTF-8 is safe: a wrong guess of it fails, and any other would garble.
        encoding = "utf-8" if start.isascii() else encoding_of(b"\n".join(line for line in head if not line.isascii()))
        try:
            layout, width, _ = read_start(io.StringIO(start.decode(encoding)), origin, expected)
        except UnicodeError:
            raise _undecodable(origin) from None
        return cls(encoding, layout, width)

    @property
    def header_lines(self) -> int:
        return self.layout.first_line - 1

    def split(self, place: Place, text: Iterable[bytes]) -> Split:
        """`text` is the split's lines, each with its end, in chunks of any size."""
        titles = [] if place.before else list(self.layout.origin.left_out)
        origin = replace(self.layout.origin, name=quoted(place.file), left_out=titles)
        return Split(place.first, origin, self._tables(place, replace(self.layout, origin=origin), text))

    def _tables(self, place: Place, layout: Layout, text: Iterable[bytes]) -> Iterator[Table]:
        # Within a file, a blank line follows, so that a quoted cell left open is noticed; and rows that are known to
        # be data follow, so that no row is taken for a note below the table.
        more: list[Row | list[Column]] = [] if place.ends_file else [[Coded.of([])] * len(layout.names)]
        stream = io.TextIOWrapper(io.BufferedReader(_Chunks(chain(text, [b"\n"] * len(more)))), self.encoding)
        try:
            if not place.before:
                self._check_header([stream.readline() for _ in range(self.header_lines)], layout.origin)
            found = records(stream, place.before or self.header_lines, layout, self.width)
            yield from (table for table in layout.tables(chain(found, more)) if table.rows)
        except UnicodeError:
            raise _undecodable(layout.origin) from None

    def _check_header(self, lines: list[str], origin: Origin) -> None:
        header = self.layout.header
        rows = csv.reader(lines, delimiter=origin.separator or ",", skipinitialspace=True)
        if header and not any(row[: len(header)] == header for row in rows):
            raise InputError(
                f"{origin.name} does not start with the header of {self.layout.origin.name}. Give every part the same "
                "header, or move that file out of the folder."
            )


def _undecodable(origin: Origin) -> InputError:
    return InputError(
        f"{origin.name} is not text in the encoding that its first lines show, and with --spark only those are asked. "
        "Save it again as CSV UTF-8."
    )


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
