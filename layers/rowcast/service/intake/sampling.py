"""Reading a bounded amount of any upload, and telling from it how large the whole is."""

import gzip
import io
import tempfile
import zipfile
import zlib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from rowcast.errors import InputError
from rowcast.service.ports import Files
from rowcast.service.storage.records import Upload
from rowcast.settings import Settings
from rowcast.tables.formats.database import SQLITE_START, as_database
from rowcast.tables.reading import read_table
from rowcast.tables.table import Table

TEXT_BYTES = 2_000_000
PACKED_BYTES = 8_000_000  # A workbook or Parquet file cannot be read from its start alone.
_UNPACKED_BYTES = 80_000_000
_PARQUET_CELLS = 2_000_000
_BYTES_A_CELL = {"text": 6, "packed": 3}
_USUAL_COLUMNS = 30
_TABLES_TRIED = 50


@dataclass(frozen=True)
class Sample:
    table: Table | None  # None where no bounded part could be read; training then reads the file and judges it.
    rows: int
    columns: int
    whole: bool = False

    @classmethod
    def of(cls, table: Table) -> "Sample":
        return cls(table, table.rows, len(table.names), whole=True)


def read_file(path: Path, settings: Settings, name: str, most_rows: int | None = None) -> Table:
    expected = [] if settings.target is None else [settings.target]
    sheet = sheet_in(path, settings.sheet, expected)
    return read_table(path, sheet, expected, name, most_rows, encoding=settings.encoding)


def sheet_in(path: Path, sheet: str | None, expected: Sequence[str]) -> str | None:
    """A database's table that has most of the expected columns, or its first. The page then offers the others."""
    if sheet is not None or not (database := as_database(path)):
        return sheet

    def fit(name: str) -> int:
        with suppress(InputError):
            return sum(map(bool, map(read_table(path, name, most_rows=1).matches, expected)))
        return -1

    return max(database.tables()[:_TABLES_TRIED], key=fit, default=None)


def sample(files: Files, upload: Upload, settings: Settings, name: str) -> Sample:
    """Raises `InputError` only for what the whole file shows: a part may be odd just because it is a part."""
    start = files.read(upload.key, upload.version, 0, TEXT_BYTES) if upload.size else b""
    if start.startswith(b"PAR1"):
        return _parquet(files, upload, settings, name)
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", SQLITE_START)):
        return _workbook(files, upload, settings, name)
    text, used = _unpacked(start) if start.startswith(b"\x1f\x8b") else (start, len(start))
    whole = used >= upload.size and len(text) < TEXT_BYTES
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table"
        path.write_bytes(start if whole else _whole_lines(text))
        if whole:
            return Sample.of(read_file(path, settings, name))
        with suppress(InputError):
            table = read_file(path, settings, name)
            return Sample(table, round(table.rows * max(1, upload.size / used)), len(table.names))
    return _guess(upload.size * len(text) // used // _BYTES_A_CELL["text"])


def _unpacked(start: bytes) -> tuple[bytes, int]:
    """The first text in a gzip file, and about how many of the file's bytes held it."""
    source, text = io.BytesIO(start), bytearray()
    with suppress(EOFError, OSError, zlib.error), gzip.GzipFile(fileobj=source) as stream:
        while len(text) < TEXT_BYTES and (block := stream.read1(65_536)):
            text += block
    return bytes(text), source.tell() if len(text) >= TEXT_BYTES else len(start)


def _whole_lines(text: bytes) -> bytes:
    end = max(text.rfind(b"\n"), text.rfind(b"\r")) + 1
    return text[: end + end % 2 if text.startswith(b"\xff\xfe") else end]  # In UTF-16 a line's end has a second byte.


def _workbook(files: Files, upload: Upload, settings: Settings, name: str) -> Sample:
    if upload.size <= PACKED_BYTES:
        with files.local(upload.key, upload.version) as path:
            unpacked = upload.size
            with suppress(zipfile.BadZipFile, NotImplementedError), zipfile.ZipFile(path) as archive:
                unpacked = sum(entry.file_size for entry in archive.infolist())
            if unpacked <= _UNPACKED_BYTES:
                return Sample.of(read_file(path, settings, name))
    return _guess(upload.size // _BYTES_A_CELL["packed"])


def _parquet(files: Files, upload: Upload, settings: Settings, name: str) -> Sample:
    import pyarrow as pa
    import pyarrow.parquet

    end = files.read(upload.key, upload.version, max(0, upload.size - PACKED_BYTES), PACKED_BYTES)
    try:
        footer = pyarrow.parquet.read_metadata(io.BytesIO(end))
    except (pa.ArrowException, OSError, UnicodeError):
        return _guess(upload.size // _BYTES_A_CELL["packed"])
    unpacked = sum(footer.row_group(group).total_byte_size for group in range(footer.num_row_groups))
    if upload.size > PACKED_BYTES or unpacked > _UNPACKED_BYTES:
        return Sample(None, footer.num_rows, footer.num_columns)
    with files.local(upload.key, upload.version) as path:
        table = read_file(path, settings, name, max(1, _PARQUET_CELLS // max(1, footer.num_columns)))
    return Sample(table, footer.num_rows, len(table.names), whole=table.rows == footer.num_rows)


def _guess(cells: int) -> Sample:
    return Sample(None, max(1, cells // _USUAL_COLUMNS), _USUAL_COLUMNS)
