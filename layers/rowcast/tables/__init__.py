"""Bytes to cells, cells to typed columns, and the dataset profile.

Every source becomes a `Table` of cells as written. A `Field` is what training learned about one column's spelling,
and reads that column in any later table. Only `arrow` and `parquet` need pyarrow, and only `workbook` needs calamine,
so rows that come as JSON are read with numpy alone.
"""
