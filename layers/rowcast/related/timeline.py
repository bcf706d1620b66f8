"""As-of joins, by DuckDB. It is handed arrays of key codes and times, and never a user's text or file."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from rowcast.related.keys import NONE
from rowcast.tables.columns import Floats, Integers, Mask

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_IN_ORDER = "SELECT place FROM events ORDER BY code, moment, place"
_AS_OF = """
    SELECT asked.place AS asked, events.place AS latest
    FROM asked ASOF JOIN events ON asked.code = events.code AND asked.moment {} events.moment
"""


@dataclass(frozen=True)
class Timeline:
    """Some rows of a table, by key, then by time, then as they stand in it."""

    rows: Integers
    codes: Integers  # Of their keys.
    times: Floats

    @classmethod
    def of(cls, codes: Integers, times: Floats, chosen: Mask | bool = True) -> "Timeline":
        """A row with no key or no time is left out."""
        rows = np.flatnonzero(chosen & (codes != NONE) & ~np.isnan(times))
        rows = _query(_IN_ORDER, events=_table(codes[rows], times[rows], rows))["place"]
        return cls(rows, codes[rows], times[rows])

    def take(self, places: Integers) -> "Timeline":
        return Timeline(self.rows[places], self.codes[places], self.times[places])

    def starts(self, codes: Integers) -> Integers:
        """The place at which each key's rows begin."""
        return self.codes.searchsorted(codes)

    def ends(self, codes: Integers, times: Floats, inclusive: bool = False) -> Integers:
        """The place after each key's last row before that time or, if `inclusive`, at it."""
        # Of rows that tie, an as-of join may give any. So it is shown only the last.
        changes = (self.codes[1:] != self.codes[:-1]) | (self.times[1:] != self.times[:-1])
        last = np.flatnonzero(np.append(changes, len(self.rows) > 0))
        dated = np.flatnonzero(~np.isnan(times))
        found = _query(
            _AS_OF.format(">=" if inclusive else ">"),
            events=_table(self.codes[last], self.times[last], last),
            asked=_table(codes[dated], times[dated], dated),
        )
        ends = self.starts(codes)
        ends[found["asked"]] = found["latest"] + 1
        return ends


def _table(codes: Integers, times: Floats, places: Integers) -> dict[str, NDArray[Any]]:
    return {"code": codes, "moment": times, "place": places}


def _query(sql: str, **tables: dict[str, NDArray[Any]]) -> dict[str, Any]:
    with _database().cursor() as cursor:  # Each has its own tables, so threads do not meet.
        for name, table in tables.items():
            cursor.register(name, table)
        return cursor.execute(sql).fetchnumpy()


@cache
def _database() -> "DuckDBPyConnection":
    """In memory, with no spilling to disk, and on the calling thread, so that a process may fork."""
    import duckdb

    return duckdb.connect(config={"threads": 1, "temp_directory": ""})
