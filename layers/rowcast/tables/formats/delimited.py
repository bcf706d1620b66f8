"""CSV, TSV and their like, plain or gzip'd, read as a stream.

The csv module reads the first lines, the last lines and anything irregular, and knows the line numbers for messages.
The runs of ordinary lines between them go to pyarrow, which is twenty times as fast.
"""

import csv
import gzip
import io
import os
import re
import sys
import zlib
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO, TextIO, cast

from rowcast import limits
from rowcast.errors import InputError
from rowcast.tables.arrangement.layout import TAIL_ROWS, Layout
from rowcast.tables.arrangement.rows import HEAD_ROWS, Row, Run
from rowcast.tables.arrangement.totals import without_totals
from rowcast.tables.columns import Column
from rowcast.tables.formats.arff import ARFF_START, read_arff
from rowcast.tables.formats.encodings import ENCODING_BLOCK, codec_named, encoding_of, not_text, undecodable
from rowcast.tables.table import Origin, Table, name_key

_BLOCK, _BLOCKS_AHEAD = 8_000_000, 2
_WORTH_ARROW, _WORTH_IMPORTING_ARROW = 200_000, 2_500_000  # Characters.
_WORTH_AN_ARROW_COLUMN = 400
_COLUMNS_IN_A_BLOCK = 600  # Wider tables get larger blocks, up to eight times, lest their columns be too short.
_SNIFFED_CHARACTERS = 200_000
NO_SEPARATOR = "\x1f"
_SEPARATORS = ("\t", ";", "|", ",")  # On a tie the comma loses, as it may be a decimal comma.
_RARE_SEPARATORS = ("^", "~")
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)

_Block = tuple[list[Column] | None, str]  # The columns of a block's ordinary lines, and the lines that are left.


def read_delimited(path: Path, origin: Origin, expected: Sequence[str], encoding: str | None) -> Iterator[Table]:
    try:
        blocks = _blocks(path, origin)
        origin.encoding = codec_named(encoding) if encoding else encoding_of(blocks, origin)
        deque(blocks, maxlen=0)  # To the end, so that a file that unpacks too far is refused before any work.
        with open_bytes(path) as file:
            is_arff = ARFF_START.match(file.read(_SNIFFED_CHARACTERS))
        with _open_text(path, origin) as stream:
            if is_arff:
                yield from read_arff(_lines(stream, origin), origin)
            else:
                layout, parts = _tables(stream, origin, expected)
                yield from without_totals(layout, parts, partial(_tables_again, path, origin, expected))
    except UnicodeError:
        raise undecodable(origin) from None
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise InputError(f"{origin.name} is a damaged or unfinished gzip file. Copy or pack it again.") from None


def open_bytes(path: Path) -> BinaryIO:
    """A file's bytes, unpacked if it is gzip'd."""
    with path.open("rb") as file:
        packed = file.read(2) == b"\x1f\x8b"
    return cast(BinaryIO, gzip.open(path) if packed else path.open("rb"))


def _open_text(path: Path, origin: Origin) -> TextIO:
    return io.TextIOWrapper(open_bytes(path), origin.encoding)


def _blocks(path: Path, origin: Origin) -> Iterator[bytes]:
    with open_bytes(path) as file:
        while block := file.read(ENCODING_BLOCK) + file.readline(_BLOCK):
            limits.check_unpacked(origin.name, os.lseek(file.fileno(), 0, os.SEEK_CUR), file.tell())  # So far.
            yield block


def _tables(stream: TextIO, origin: Origin, expected: Sequence[str]) -> tuple[Layout, Iterator[Table]]:
    layout, width, rows = read_start(stream, origin, expected)
    return layout, layout.tables(chain((row for row, _ in rows), records(stream, rows[-1][1], layout, width)))


def _tables_again(path: Path, origin: Origin, expected: Sequence[str]) -> Iterator[Table]:
    with _open_text(path, origin) as stream:
        yield from _tables(stream, Origin(origin.name), expected)[1]


def read_start(stream: TextIO, origin: Origin, expected: Sequence[str]) -> tuple[Layout, int, list[tuple[Row, int]]]:
    """The layout, the usual number of cells in a line, and the records that were read to find them."""
    lines = _lines(stream, origin)
    head = list(islice(lines, HEAD_ROWS))
    if sum(line.count("\0") for line in head) > 10 * len(head):
        raise not_text(origin)
    head[:1] = [line.removeprefix("\ufeff") for line in head[:1]]
    if head and (told := SEPARATOR_LINE.fullmatch(head[0])):
        head[0], origin.separator = "\n", told[1]
    else:
        origin.separator = _separator(head, expected)
    rows = list(_rows(head, lines, 0, origin))
    layout = Layout.find([row for row, _ in rows], origin, expected)
    return layout, Counter(len(row.cells) for row, _ in rows).most_common(1)[0][0], rows


def _lines(stream: TextIO, origin: Origin) -> Iterator[str]:
    while line := stream.readline(limits.LINE_CHARACTERS):
        if len(line) == limits.LINE_CHARACTERS:
            raise limits.cell_too_long(origin.name)
        yield line


def _separator(head: list[str], expected: Sequence[str]) -> str:
    """The separator that yields the expected names, or else the one that cuts the most lines into equal parts."""
    limits.check_columns(min((1 + max(map(line.count, _SEPARATORS)) for line in head[:2]), default=0))
    head = head[: max(10, _SNIFFED_CHARACTERS // max([1, *map(len, head)]))]
    wanted = set(map(name_key, expected))

    def merit(separator: str) -> tuple[int, float]:
        rows: list[list[str]] = []
        with suppress(csv.Error):
            rows.extend(csv.reader(head, delimiter=separator, skipinitialspace=True))
        named = max((len(wanted.intersection(map(name_key, row))) for row in rows[:40] if wanted), default=0)
        widths = Counter(len(row) - (not row[-1]) for row in rows if len(row) > 1)
        if separator == " ":  # Sentences have spaces too, so every line must agree.
            return named, float(len(widths) == 1 and widths.total() == sum(map(bool, rows)))
        even = Counter(len(row) for row in rows if len(row) > 1).most_common(1) + widths.most_common(1)
        lines = max((count for _, count in even), default=0)
        is_usual = 2 * lines >= sum(map(bool, rows))
        if separator in _RARE_SEPARATORS:  # Under "weight", "~5" is one cell.
            return named, lines + 1 if lines and is_usual and (len(rows[0]) > 1 or even[0][0] > 2) else 0
        return named, lines + 1 if is_usual or lines > 2 else 0

    return max((NO_SEPARATOR, *_SEPARATORS, *_RARE_SEPARATORS, " "), key=merit)


def _rows(lines: list[str], later: Iterator[str], before: int, origin: Origin) -> Iterator[tuple[Row, int]]:
    """The records that start in `lines`, each with its last line's number. The last may run on into `later`."""
    held: list[str] = []

    def feed() -> Iterator[str]:
        for line in chain(lines, later):
            held.append(line)
            yield line

    separator = origin.separator or ","
    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True)
    while reader.line_num < len(lines):
        line = before + reader.line_num + 1
        held.clear()
        try:
            cells = next(reader)
        except csv.Error:
            raise limits.cell_too_long(f"Line {line} of {origin.name}") from None
        if len(held) > 1 or len(held[0]) > limits.CELL_CHARACTERS:
            if max(map(len, cells)) > limits.CELL_CHARACTERS:
                raise limits.cell_too_long(f"Line {line} of {origin.name}")
            if len(held) > 1 and not _well_quoted(held, separator):
                raise InputError(
                    f"Line {line} of {origin.name} opens a quotation mark that is not closed, so the lines after it "
                    "would be lost. Remove or close it."
                )
        yield Row(line, cells), before + reader.line_num


def _well_quoted(lines: list[str], separator: str) -> bool:
    try:
        list(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True


def records(stream: TextIO, before: int, layout: Layout, width: int) -> Iterator[Row | Run]:
    """The rest of a stream, for `Layout.tables`. `before` lines of the file have been read."""
    later = _lines(stream, layout.origin)
    for columns, text in _runs(stream, later, layout, width):
        if columns:
            yield Run(before + 1, columns)
            before += len(columns[0])
        for row, last_line in _rows(io.StringIO(text).readlines(), later, before, layout.origin):
            yield row
            before = last_line


def _runs(stream: TextIO, later: Iterator[str], layout: Layout, width: int) -> Iterator[_Block]:
    """Blocks are parsed while the next are read; but none is read past a quote, whose cell may run on into `later`."""
    waiting: deque[Future[_Block]] = deque()
    with ThreadPoolExecutor(_BLOCKS_AHEAD) as pool:
        while text := stream.read(_BLOCK * min(8, 1 + width // _COLUMNS_IN_A_BLOCK)):
            line_end = next(later, "")
            waiting.append(pool.submit(_run, text, line_end, layout, width))
            while len(waiting) > (0 if '"' in text or '"' in line_end else _BLOCKS_AHEAD):
                yield waiting.popleft().result()
        yield from (run.result() for run in waiting)


def _run(text: str, line_end: str, layout: Layout, width: int) -> _Block:
    cut = len(text)
    for _ in range(TAIL_ROWS + 1):
        cut = text.rfind("\n", 0, max(0, cut - 1)) + 1
    worth = _WORTH_ARROW if "pyarrow" in sys.modules else _WORTH_IMPORTING_ARROW
    columns = _ordinary_columns(text, cut, layout, width) if cut > max(worth, _WORTH_AN_ARROW_COLUMN * width) else None
    return columns, text[cut if columns else 0 :] + line_end


def _ordinary_columns(text: str, end: int, layout: Layout, width: int) -> list[Column] | None:
    """The lines before `end`, which are not sliced off because a block is slow to copy."""
    from rowcast.tables.arrow import regular_columns

    separator = layout.origin.separator or ","
    last_line = text[text.rfind("\n", 0, end - 1) + 1 : end]
    quoted = '"' in text
    # pyarrow knows no quote after a space, and would not notice that the last line ends inside a quoted cell.
    if separator == " " or (quoted and (f'{separator} "' in text or not _well_quoted([last_line], separator))):
        return None
    lines = memoryview(text.encode())[: -len(text[end:].encode())]
    least_filled = 1 + layout.body.can_have_headings
    columns = regular_columns(lines, separator, width, layout.special_start, layout.watched, least_filled)
    if not columns or (quoted and len(columns[0]) != text.count("\n", 0, end)):
        return None
    named = len(layout.names)
    if width < named or any(column.coded().values != [""] for column in columns[named:]):
        return None
    return columns[:named]
