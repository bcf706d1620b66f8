"""Parquet files, read as a stream."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from rowcast import limits
from rowcast.errors import InputError, quoted
from rowcast.tables.arrow import column_of, longest_cell
from rowcast.tables.table import Origin, Table, unique_names

_BATCH_CELLS = 1_000_000


def read_parquet(path: Path, origin: Origin) -> Iterator[Table]:
    try:
        with pyarrow.parquet.ParquetFile(path) as file:
            metadata, schema = file.metadata, file.schema_arrow
            limits.check_columns(len(schema))
            stored = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
            limits.check_unpacked(origin.name, path.stat().st_size, max(stored, metadata.num_rows * len(schema)))
            # pandas stores its unnamed index as a last column, which would be taken for the target.
            kept = [i for i, name in enumerate(schema.names) if not name.startswith("__index_level_")]
            for batch in file.iter_batches(max(1, _BATCH_CELLS // max(1, len(kept)))):
                yield table_of(pa.Table.from_batches([batch]).select(kept), origin)
    except (pa.ArrowException, OSError, UnicodeError, OverflowError):
        raise InputError(f"{origin.name} is a damaged or unfinished Parquet file. Export it again.") from None


def table_of(table: pa.Table, origin: Origin) -> Table:
    for name, column in zip(table.column_names, table.columns, strict=True):
        try:
            column.validate(full=True)  # Parquet's readers leave text unchecked.
        except pa.ArrowInvalid:
            raise InputError(f"Column {quoted(name)} of {origin.name} is damaged. Export the file again.") from None
        if longest_cell(column):
            raise limits.cell_too_long(f"Column {quoted(name)}")
    names = unique_names(table.column_names, origin)
    origin.booleans = {name for name, kind in zip(names, table.schema.types, strict=True) if pa.types.is_boolean(kind)}
    return Table(names, [column_of(column) for column in table.columns], table.num_rows, origin)
