"""Columns as Arrow arrays, for Parquet files and for Spark."""

import pyarrow as pa

from rowcast.tables.arrow import ArrowText
from rowcast.tables.columns import Column, Instants, Numeric


def to_arrow(column: Column) -> pa.Array:
    """Stored numbers and instants keep their type, and all else is text. A blank is null."""
    if isinstance(column, Instants):
        return pa.array(column.values, pa.timestamp("us", column.zone))
    if isinstance(column, Numeric):
        return pa.array(column.values, from_pandas=True)
    return ArrowText.joined([column]).strings.combine_chunks()
