"""A user's own file with columns added, and everything else as it was.

The file is read twice, side by side: by the table readers, which say on which line each row of data starts, and here,
as raw text or XML that is copied to the result. Where it cannot be copied, a new table is written from the cells.
"""
