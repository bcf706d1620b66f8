"""A column of cells, in the form that its source makes cheap."""

import datetime
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from rowcast.tables.cells import Cell, to_cell
from rowcast.tables.parsing.numbers import all_plain

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Targets = NDArray[Any]  # Each row's class, or its standardised amount.
_EARLIEST, _LATEST = np.datetime64("0001-01-02"), np.datetime64("9999-12-30")


class Column(Protocol):
    def __len__(self) -> int: ...

    def take(self, rows: Integers) -> "Column": ...

    def coded(self) -> "Coded":
        """The same cells, with each different one listed once."""

    def plain_numbers(self, decimal: str = ".", unit: str = "") -> "Bulk | None":
        """The numbers that can be read without looking at each cell's spelling; None if that gains nothing."""

    def plain_instants(self) -> "Bulk | None":
        """Likewise for dates."""

    def different(self) -> int:
        """How many different cells there are."""


class Bulk(NamedTuple):
    values: Floats  # NaN for blanks, and for the rest.
    rest: Integers | None = None  # The rows that still have to be read one by one.


@dataclass(frozen=True, slots=True)
class Coded:
    """Row i holds `values[codes[i]]`, so work on spelling is done once for each different cell."""

    values: list[Cell]
    codes: Integers

    @classmethod
    def of(cls, cells: Iterable[Cell]) -> "Coded":
        seen: dict[Cell, int] = {}
        codes = [seen.setdefault(cell, len(seen)) for cell in cells]
        return cls(list(seen), np.array(codes, dtype=code_type(len(seen))))

    @classmethod
    def joined(cls, parts: Sequence["Coded"]) -> "Coded":
        whole = cls.of(value for part in parts for value in part.values)
        lookups = np.split(whole.codes, np.cumsum([len(part.values) for part in parts[:-1]], dtype=int))
        return cls(whole.values, np.concatenate([new[part.codes] for new, part in zip(lookups, parts, strict=True)]))

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, rows: Integers) -> "Coded":
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.values)) > 0
        renumbered = (np.cumsum(used) - 1).astype(codes.dtype)
        return Coded([self.values[code] for code in np.flatnonzero(used).tolist()], renumbered[codes])

    def coded(self) -> "Coded":
        return self

    def plain_numbers(self, decimal: str = ".", unit: str = "") -> Bulk | None:
        if decimal != "." or unit or not all_plain(self.values):
            return None
        return Bulk(np.array([np.nan if cell == "" else float(cell) for cell in self.values])[self.codes])

    def plain_instants(self) -> None:
        return None

    def different(self) -> int:
        return len(self.values)

    def counts(self) -> Integers:
        return np.bincount(self.codes, minlength=len(self.values))

    def cells(self) -> list[Cell]:
        return [self.values[code] for code in self.codes.tolist()]


@dataclass(frozen=True, slots=True)
class Numeric:
    """Numbers that their source stored as numbers."""

    values: Floats

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Integers) -> "Numeric":
        return Numeric(self.values[rows])

    def coded(self) -> Coded:
        values, codes = np.unique(self.values, return_inverse=True)
        return Coded([value if value == value else "" for value in values.tolist()], codes)

    def plain_numbers(self, decimal: str = ".", unit: str = "") -> Bulk:
        return Bulk(self.values)

    def plain_instants(self) -> None:
        return None

    def different(self) -> int:
        return len(np.unique(self.values))


@dataclass(frozen=True, slots=True)
class Instants:
    """Dates and times that their source stored as such."""

    values: NDArray[np.datetime64]  # In microseconds, and in UTC if they have a zone.
    zone: datetime.tzinfo | None

    @classmethod
    def of(cls, values: NDArray[np.datetime64], zone: datetime.tzinfo | None) -> "Instants | None":
        """None if one lies at the edge of Python's calendar or beyond it."""
        values = values.astype("datetime64[us]")
        return None if np.any((values < _EARLIEST) | (values > _LATEST)) else cls(values, zone)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Integers) -> "Instants":
        return Instants(self.values[rows], self.zone)

    def coded(self) -> Coded:
        values, codes = np.unique(self.values, return_inverse=True)
        moments = values.tolist()
        if self.zone:
            moments = [moment and moment.replace(tzinfo=datetime.UTC).astimezone(self.zone) for moment in moments]
        return Coded(list(map(to_cell, moments)), codes)

    def plain_numbers(self, decimal: str = ".", unit: str = "") -> None:
        return None

    def plain_instants(self) -> Bulk:
        return Bulk(np.where(np.isnat(self.values), np.nan, self.values.astype(np.int64) / 1e6))

    def different(self) -> int:
        return len(np.unique(self.values))


def code_type(values: int) -> type[np.signedinteger[Any]]:
    return np.int8 if values < 2**7 else np.int16 if values < 2**15 else np.int32


def joined(parts: Sequence[Column]) -> Column:
    """One column from its consecutive parts."""
    if len(parts) == 1:
        return parts[0]
    if all(isinstance(part, Numeric) for part in parts):
        return Numeric(np.concatenate([part.values for part in parts if isinstance(part, Numeric)]))
    if len(instants := [part for part in parts if isinstance(part, Instants)]) == len(parts):
        return Instants(np.concatenate([part.values for part in instants]), instants[0].zone)
    if all(isinstance(part, Coded | Numeric) for part in parts):
        return Coded.joined([part.coded() for part in parts])
    from rowcast.tables.arrow import ArrowText

    return ArrowText.joined(parts)
