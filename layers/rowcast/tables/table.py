"""A table of cells as written, and finding its columns by name."""

import difflib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np

from rowcast.errors import InputError, listed, quoted
from rowcast.tables.cells import tidy
from rowcast.tables.columns import Column, Integers, joined


@lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """What two spellings of one column name share: "Order date" and "order_date" match."""
    return re.sub(r"[ _-]+", " ", tidy(name).casefold())


def name_words(name: str) -> list[str]:
    """The words of a name in any style: "customerID" and "customer_id" both give customer, id."""
    return re.findall(r"[^\W\d_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


@dataclass
class SpellingClues:
    """The cells that tell how a column is spelled: those that can be read two ways, and the first that cannot."""

    doubtful: set[str] = field(default_factory=set)
    proof: str | None = None


@dataclass
class Origin:
    """What the reader found out about the file. The parts of a streamed table share one."""

    name: str = "the rows"
    encoding: str | None = None  # Python's name for a text file's.
    separator: str | None = None
    sheet: str | None = None
    sheets: list[str] = field(default_factory=list)
    has_header: bool = True
    header_line: int | None = None  # Where the names stand, in a text file or sheet.
    doubled: dict[str, str] = field(default_factory=dict)  # The name given to a repeat, to the name repeated.
    nameless: set[str] = field(default_factory=set)
    booleans: set[str] = field(default_factory=set)  # Columns whose "True" and "False" were stored as such.
    left_out: list[tuple[int, str]] = field(default_factory=list)  # A line, and why it is not data.
    warnings: list[str] = field(default_factory=list)
    clues: dict[str, SpellingClues] = field(default_factory=dict)  # By column.
    again: Callable[[], Iterable["Table"]] | None = None  # Reads a stream anew, from its start.


@dataclass(frozen=True)
class Table:
    names: list[str]
    columns: list[Column]
    rows: int
    origin: Origin = field(default_factory=Origin)
    lines: Integers | None = None  # Where each row starts in its text file or sheet, counting from 1.

    @classmethod
    def joined(cls, parts: Sequence["Table"]) -> "Table":
        columns = [joined(pieces) for pieces in zip(*(part.columns for part in parts), strict=True)]
        known = [part.lines for part in parts if part.lines is not None]
        lines = np.concatenate(known) if len(known) == len(parts) else None
        return replace(parts[0], columns=columns, rows=sum(part.rows for part in parts), lines=lines)

    def take(self, rows: Integers) -> "Table":
        lines = self.lines[rows] if self.lines is not None and len(rows) else None
        return replace(self, columns=[column.take(rows) for column in self.columns], rows=len(rows), lines=lines)

    def only(self, positions: Sequence[int]) -> "Table":
        return replace(self, names=[self.names[i] for i in positions], columns=[self.columns[i] for i in positions])

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def _by_key(self) -> dict[str, list[int]]:
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            positions.setdefault(name_key(name), []).append(position)
        return positions

    def matches(self, name: str) -> list[int]:
        """The position of the column with this very name, or else of all whose names differ only in spelling."""
        return [self._by_name[name]] if name in self._by_name else self._by_key.get(name_key(name), [])

    def position(self, name: str) -> int:
        """The position of the one column that a user's name stands for."""
        found = self.matches(name)
        if not found:
            close = difflib.get_close_matches(name, self.names, n=1)
            hint = f"Did you mean {quoted(close[0])}?" if close else f"Choose {listed(self.names, 'or', most=12)}."
            raise InputError(f"There is no column {quoted(name)} in {self.origin.name}. {hint}")
        if len(found) > 1:
            raise doubled_error(name)
        return found[0]


def doubled_error(name: str) -> InputError:
    return InputError(f"More than one column is called {quoted(name)}. Rename or remove all but one.")


def unique_names(header: Sequence[str], origin: Origin) -> list[str]:
    """A name for every column: a blank becomes "column 3" and a repeat "price (2)". `origin` is told of both."""
    given = [cell.strip().strip("\ufeff") for cell in header]
    taken, names = set(given), dict[str, None]()
    for position, cell in enumerate(given, 1):
        name = base = cell or f"column {position}"
        copy = 1
        while name in names or (name != cell and name in taken):
            copy += 1
            name = f"{base} ({copy})"
        if not cell:
            origin.nameless.add(name)
        elif name != cell:
            origin.doubled[name] = cell
        names[name] = None
    return list(names)
