"""Durations as a stopwatch shows them."""

import re

from rowcast.tables.cells import Cell, tidy

_ELAPSED = re.compile(r"(\d{1,5}):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))?")


def elapsed_minutes(cell: Cell) -> float | None:
    """Two parts are hours and minutes, as in a spreadsheet.

    >>> elapsed_minutes("1:30"), elapsed_minutes("0:02:30")
    (90.0, 2.5)
    """
    if not (isinstance(cell, str) and (found := _ELAPSED.fullmatch(tidy(cell)))):
        return None
    return 60 * int(found[1]) + int(found[2]) + float(found[3] or 0) / 60
