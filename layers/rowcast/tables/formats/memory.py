"""Tables from what a program holds: a DataFrame of pandas, polars or pyarrow, or rows as dicts."""

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np

from rowcast import limits
from rowcast.errors import InputError
from rowcast.tables.cells import to_cell
from rowcast.tables.columns import Coded, Column, Instants, Numeric
from rowcast.tables.table import Origin, Table, unique_names

if TYPE_CHECKING:
    import pandas as pd

_FEW_ROWS = 16  # Up to here, asking pandas for each column costs more than converting each cell.


@runtime_checkable
class ArrowFrame(Protocol):
    """A frame that hands over its columns in Arrow's format, as those of polars and pyarrow do."""

    def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


def table_of_arrow(frame: ArrowFrame) -> Table:
    import pyarrow as pa

    from rowcast.tables.formats.parquet import table_of

    try:
        table = pa.table(frame)
    except (pa.ArrowException, TypeError):
        raise InputError(f"This {type(frame).__name__} is not a table of named columns. Give a DataFrame.") from None
    limits.check_columns(table.num_columns)
    return table_of(table, Origin("the DataFrame"))


def table_of_records(records: Sequence[Mapping[Any, object]]) -> Table:
    """A key that only some rows have is blank in the others."""
    if not all(isinstance(record, Mapping) for record in records):
        raise InputError("Each row must map column names to values, as in [{'price': 12.5}].")
    keys = list(dict.fromkeys(key for record in records for key in record))
    limits.check_columns(len(keys))
    origin = Origin()
    columns: list[Column] = [Coded.of([to_cell(record.get(key)) for record in records]) for key in keys]
    table = Table(unique_names([str(key) for key in keys], origin), columns, len(records), origin)
    return _with_booleans(table, lambda row, position: records[row].get(keys[position]))


def table_of_frame(frame: "pd.DataFrame") -> Table:
    limits.check_columns(frame.shape[1])
    origin = Origin("the DataFrame")
    if len(frame) <= _FEW_ROWS:
        columns: list[Column] = [Coded.of(map(to_cell, cells)) for cells in frame.to_numpy(dtype=object).T.tolist()]
    else:
        columns = [_column(series) for _, series in frame.items()]
    table = Table(unique_names([str(name) for name in frame.columns.tolist()], origin), columns, len(frame), origin)
    return _with_booleans(table, lambda row, position: frame.iat[row, position])


def _with_booleans(table: Table, value_at: Callable[[int, int], object]) -> Table:
    """Notes the columns whose "True" and "False" were no text. It takes both to make a column to predict."""
    for position, column in enumerate(table.columns):
        if isinstance(column, Coded) and len(column.values) <= 4 and {"True", "False"} <= set(column.values):
            row = int(np.argmax(column.codes == column.values.index("True")))
            if not isinstance(value_at(row, position), str):
                table.origin.booleans.add(table.names[position])
    return table


def _column(series: "pd.Series[Any]") -> Column:
    if series.dtype.kind in "iuf":
        numbers = series.to_numpy(dtype=np.float64, na_value=np.nan)
        if series.dtype.kind == "f" or not np.any(np.abs(numbers) >= 2**53):
            return Numeric(numbers)
    if str(series.dtype).startswith("datetime64") and (
        instants := Instants.of(series.to_numpy(dtype="datetime64[us]"), series.dt.tz)
    ):
        return instants
    if series.dtype == object:  # Its cells may be unhashable, and factorize would take True for 1.
        return Coded.of(map(to_cell, series.tolist()))
    codes, values = series.factorize(use_na_sentinel=False)
    return Coded([to_cell(value) for value in values.tolist()], codes)
