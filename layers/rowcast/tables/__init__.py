"""Bytes to cells and back, and the dataset profile.

Every source becomes a `Table` of cells as written, which `rowcast.columns` then reads. pyarrow and calamine are
imported only for the files that need them, so rows that come as JSON are read with numpy alone.
"""
