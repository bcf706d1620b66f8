"""Several files with the same columns as one table, in which a row that two of them hold counts once."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import cast

import numpy as np

from rowcast.columns.base import Typed
from rowcast.columns.inference import kind_of, type_table
from rowcast.errors import InputError, counted, listed
from rowcast.files import PathLike
from rowcast.settings import Settings
from rowcast.tables import hashing
from rowcast.tables.cells import is_placeholder, key
from rowcast.tables.columns import Column, Instants, Integers, Mask, Numeric, joined
from rowcast.tables.formats.database import as_database
from rowcast.tables.hashing import Hashes
from rowcast.tables.reading import Source, read_table
from rowcast.tables.table import Table

# Shares of a file's rows that are different from each other. Below the first, rows are told apart by their outcomes
# too; below the second, equal rows are no sign of being the same case.
_OWN_INPUTS, _OWN_ROWS = 0.95, 0.5


def paths_in(source: Source | Sequence[PathLike]) -> list[Path]:
    """Empty for rows in memory or in a database."""
    if as_database(source):
        return []
    given = source if isinstance(source, list | tuple) else [source]
    return (
        [Path(cast(PathLike, one)) for one in given] if all(isinstance(one, str | os.PathLike) for one in given) else []
    )


def one_source(source: Source | Sequence[PathLike], settings: Settings) -> Source:
    """A list of paths becomes one table."""
    if len(paths := paths_in(source)) < 2:
        return paths[0] if paths else cast(Source, source)
    expected = [] if settings.target is None else [settings.target]
    return stacked([read_table(path, settings.sheet, expected, encoding=settings.encoding) for path in paths], settings)


def stacked(tables: Sequence[Table], settings: Settings) -> Table:
    """The oldest first. Columns are matched by name, and the later file's outcome for a row is the one that counts."""
    if len(tables) == 1:
        return tables[0]
    first = tables[0]
    in_all = [all(table.matches(name) for table in tables) for name in first.names]
    tables = [_in_order_of(first, table, settings) for table in tables]
    target = len(tables[0].names) - 1 if settings.target is None else tables[0].position(settings.target)
    merged = [_merged(tables, position, settings) for position in range(len(tables[0].names))]
    file_of = np.repeat(np.arange(len(tables)), [table.rows for table in tables])
    inputs = [hashes for at, (_, hashes) in enumerate(merged) if in_all[at] and at != target]
    kept = _kept_rows(inputs, merged[target][1], _is_filled(merged[target][0]), file_of)
    origin = replace(
        tables[-1].origin,
        name=" and ".join(dict.fromkeys([first.origin.name, tables[-1].origin.name])),
        left_out=[(line, f"{why}, in {one.origin.name}") for one in tables for line, why in one.origin.left_out],
        warnings=[warning for table in tables for warning in table.origin.warnings],
        clues={},
    )
    if repeats := len(file_of) - len(kept):
        origin.warnings.append(f"More than one of the files held {counted(repeats, 'row')}. Each counts once.")
    return Table(tables[0].names, [column for column, _ in merged], len(file_of), origin).take(kept)


def _in_order_of(first: Table, table: Table, settings: Settings) -> Table:
    """A column that is left out anyway need not be in every file."""
    ignored = {first.names[position] for name in settings.exclude for position in first.matches(name)}
    found = {name: table.matches(name) for name in first.names}
    used = {position for positions in found.values() for position in positions[:1]}
    used |= {position for name in settings.exclude for position in table.matches(name)}
    lacking = [name for name, positions in found.items() if not positions and name not in ignored]
    extra = [name for position, name in enumerate(table.names) if position not in used]
    if lacking or extra:
        faults = [f"lacks {listed(lacking)}"] * bool(lacking) + [f"has {listed(extra)} as well"] * bool(extra)
        raise InputError(
            f"Files can be put together only if they have the same columns. Beside {first.origin.name}, "
            f"{table.origin.name} {' and '.join(faults)}. Rename or remove columns so that they agree."
        )
    blank = Numeric(np.full(table.rows, np.nan))
    return replace(table, names=first.names, columns=[table.columns[at[0]] if at else blank for at in found.values()])


def _merged(tables: Sequence[Table], position: int, settings: Settings) -> tuple[Column, Hashes]:
    """One column of all the files, and for each cell a hash that does not depend on how its file spells it."""
    column = joined([table.columns[position] for table in tables])
    apart = [_typed(table.only([position]), settings) for table in tables]
    kinds = {one and one.field.kind for one in apart}
    if kinds not in ({"number"}, {"date"}):
        cells = column.coded()
        return column, hashing.of_texts(list(map(key, cells.values)))[cells.codes]
    numbers = np.concatenate([one.values.array for one in apart if one])
    together = _typed(Table([tables[0].names[position]], [column], len(column), tables[-1].origin), settings)
    if not (together and {together.field.kind} == kinds and np.array_equal(together.values.array, numbers, True)):
        # Each file has its own spelling, such as 1,5 beside 1.5, and together one of them would be misread.
        instants = Instants((numbers * 1e6).astype("datetime64[us]"), None) if kinds == {"date"} else None
        column = instants or Numeric(numbers)
    return column, hashing.of_columns([numbers])


def _typed(one_column: Table, settings: Settings) -> Typed | None:
    """None unless it holds numbers or dates."""
    kinds = [kind for name, kind in settings.types.items() if one_column.matches(name)]
    named = dict(zip(one_column.names, kinds, strict=False))
    with suppress(InputError):  # Training says what is wrong, if the other files do not settle it.
        if (kinds[0] if kinds else kind_of(one_column.names[0], one_column.columns[0])) in ("number", "date"):
            return type_table(one_column, named, settings.date_order)[0]
    return None


def _is_filled(column: Column) -> Mask:
    cells = column.coded()
    return ~np.array(list(map(is_placeholder, cells.values)), dtype=bool)[cells.codes]


def _kept_rows(columns: list[Hashes], outcomes: Hashes, has_outcome: Mask, file_of: Integers) -> Integers:
    def variety(hashes: Hashes) -> float:
        return len(np.unique(hashing.mixed(hashes, file_of))) / len(hashes)

    rows = hashing.of_columns([*columns, outcomes])
    inputs = hashing.of_columns(columns) if columns else rows
    identity = _numbered(inputs if variety(inputs) >= _OWN_INPUTS else rows, file_of)
    if variety(rows) < _OWN_ROWS:  # Then only a file that a later one holds whole is a repeat.
        files = [identity[file_of == number] for number in range(file_of[-1] + 1)]
        repeated = [any(np.isin(one, later).all() for later in files[at + 1 :]) for at, one in enumerate(files)]
        return np.flatnonzero(~np.array(repeated)[file_of])
    best_first = np.lexsort((file_of, has_outcome))[::-1]
    return np.sort(best_first[np.unique(identity[best_first], return_index=True)[1]])


def _numbered(hashes: Hashes, file_of: Integers) -> Hashes:
    """Equal rows of one file are told apart, as its first, its second and so on."""
    own = hashing.mixed(hashes, file_of)
    order = np.argsort(own, kind="stable")
    copy = np.empty(len(own), dtype=np.int64)
    copy[order] = np.arange(len(own)) - np.searchsorted(own[order], own[order])
    return hashing.mixed(hashes, copy)
