"""A worksheet's XML as a stream of rows, and putting cells into a row."""

import math
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TextIO
from xml.etree.ElementTree import ParseError
from xml.sax.saxutils import escape

from rowcast.tables.cells import Cell, written
from rowcast.tables.output.appending.markup import attribute, column_letters, column_number, escaped, tag_pattern

_BLOCK = 1 << 20
_SHEET_DATA = tag_pattern("sheetData")
_OPAQUE = re.compile(r"<!--.*?-->|<!\[CDATA\[(.*?)]]>|(<!(?:--|\[CDATA\[).*)", re.DOTALL)
_CELL_COLUMN = re.compile(r"""\sr\s*=\s*["']([A-Za-z]+)""")


class Row(NamedTuple):
    number: int
    attributes: str
    content: str


class SheetCell(NamedTuple):
    column: int
    attributes: str
    is_filled: bool  # With a value or a formula, and not a format alone.
    xml: str


class SheetStream:
    """`head` runs up to the first row. `tail` runs from the last, and is there once `rows()` has run out."""

    def __init__(self, stream: TextIO) -> None:
        self._blocks = _blocks(stream)
        text = ""
        while not (found := _SHEET_DATA.search(text)):
            text += self._more()
        self.head, self._rest, self.tail = text[: found.end()], text[found.end() :], ""
        self.prefix = found["prefix"]
        prefix = re.escape(self.prefix)
        self._row_start = re.compile(rf"<{prefix}row(?=[\s/>])")
        self._cell = re.compile(rf"\s*<{prefix}c(\s[^>]*?)?(?:/>|>(.*?)</{prefix}c\s*>)\s*", re.DOTALL)
        self._filled = re.compile(rf"<{prefix}(?:f|is|v(?:\s[^>]*)?>[^<])")

    def _more(self) -> str:
        if (block := next(self._blocks, None)) is None:
            raise ParseError("The sheet ends early.")
        return block

    def rows(self) -> Iterator[Row]:
        number, closer = 0, f"{self.prefix}row"
        for text in self._row_texts():
            attributes, _, rest = text.partition(">")
            content, _, closing = ("", "", closer) if attributes.endswith("/") else rest.rpartition("</")
            if not closing.startswith(closer):
                raise ParseError("A row is not closed.")
            if given := attribute(attributes, "r"):
                number = int(given)
            else:  # A row need not say its number. Its cells may, and otherwise it is the next.
                reference = attribute(content.partition(">")[0], "r")
                number = int(re.sub(r"\D", "", reference)) if reference else number + 1
            yield Row(number, attributes.removesuffix("/"), content)

    def _row_texts(self) -> Iterator[str]:
        """Each row's XML, less the name that opens it."""
        text = self._rest
        while True:
            text, end, after = text.partition(f"</{self.prefix}sheetData")
            _, *rows = self._row_start.split(text)
            if end:
                self.tail = "".join(chain([end, after], self._blocks))
                yield from rows
                return
            yield from rows[:-1]
            text = (f"<{self.prefix}row{rows[-1]}" if rows else text) + self._more()

    def cells(self, row: Row) -> list[SheetCell]:
        """A cell that does not say its column is in the one after the cell before."""
        cells, column = [], 0
        for found in self._cell.finditer(row.content):
            attributes = found[1] or ""
            given = _CELL_COLUMN.search(attributes)
            column = column_number(given[1]) if given else column + 1
            cells.append(SheetCell(column, attributes, bool(self._filled.search(found[2] or "")), found[0]))
        return cells

    def ends_before(self, row: Row, column: int) -> bool:
        """Whether a glance at the row's end shows that it has nothing in or past a column. False may be wrong."""
        last = self._cell.fullmatch(row.content, max(0, row.content.rfind(f"<{self.prefix}c ")))
        given = last and _CELL_COLUMN.search(last[1] or "")
        is_last = last and f"<{self.prefix}c" not in (last[2] or "")
        return bool(given and is_last and column_number(given[1]) < column)

    def cell_content(self, cell: Cell) -> str:
        """A new cell's XML from its last attribute on. Text is inline, and so is never taken for a formula."""
        p = self.prefix
        if cell == "":
            return "/>"
        if not isinstance(cell, str) and math.isfinite(cell):
            return f"><{p}v>{written(cell)}</{p}v></{p}c>"
        return f' t="inlineStr"><{p}is><{p}t xml:space="preserve">{escaped(written(cell))}</{p}t></{p}is></{p}c>'

    def cell_starts(self, columns: range) -> list[str]:
        """New cells' XML up to their row's number."""
        return [f'<{self.prefix}c r="{column_letters(column)}' for column in columns]

    def with_cells(self, row: Row, columns: range, cells: Sequence[str]) -> Row:
        """The row with new cells' XML in those columns, where it has at most formats of its own."""
        if self.ends_before(row, columns.start):
            return Row(row.number, row.attributes, row.content + "".join(cells))
        old = self.cells(row)
        before = (cell.xml for cell in old if cell.column < columns.start)
        after = (cell.xml for cell in old if cell.column >= columns.stop)
        return row._replace(content="".join(chain(before, cells, after, [self._cell.sub("", row.content)])))

    def row_xml(self, row: Row) -> str:
        return f"<{self.prefix}row{row.attributes}>{row.content}</{self.prefix}row>"


def _blocks(stream: TextIO) -> Iterator[str]:
    """The text without comments, and with CDATA as ordinary text, so that every < in it opens a tag."""
    unfinished = ""

    def plain(found: re.Match[str]) -> str:
        nonlocal unfinished
        unfinished = found[2] or ""
        return escape(found[1] or "")

    while block := stream.read(_BLOCK):
        while "<" in block[-8:] and not block.endswith(">") and (more := stream.read(1)):  # Never end in "<![CD".
            block += more
        block, unfinished = unfinished + block, ""
        yield _OPAQUE.sub(plain, block) if "<!" in block else block
