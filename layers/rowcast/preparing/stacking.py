"""Several files with the same columns as one table, in which a row that two of them hold counts once."""

import math
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, cast

import numpy as np

from rowcast.columns.base import Conventions, Field, Typed
from rowcast.columns.inference import conventions_of, kind_of
from rowcast.columns.number import NumberField
from rowcast.columns.sample import Sample
from rowcast.errors import InputError, counted, listed, quoted
from rowcast.files import PathLike
from rowcast.messages import Setting
from rowcast.preparing import own_answers, recoding
from rowcast.settings import Settings
from rowcast.tables import hashing
from rowcast.tables.cells import is_placeholder
from rowcast.tables.columns import Coded, Column, Floats, Instants, Integers, Mask, Numeric, joined
from rowcast.tables.formats.database import as_database
from rowcast.tables.hashing import Hashes
from rowcast.tables.reading import Source, read_table
from rowcast.tables.table import Table

# Shares of a file's rows that are different from each other. Below the first, rows are told apart by their outcomes
# too; below the second, equal rows are no sign of being the same case.
_OWN_INPUTS, _OWN_ROWS = 0.95, 0.5
_SELDOM = 0.01  # Of the rows.
_BEYOND_CHANCE = 4  # Standard errors.
_SURELY_NO_SLIP = 10  # Cells.


class _Merged(NamedTuple):
    """One column of all the files."""

    column: Column
    hashes: Hashes  # Of what each cell means, however its file spells it.
    warnings: list[str]
    counts_rows: bool = False  # From the same number in each file, which says nothing about whose row it is.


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
    tables = list(map(_as_before_scoring, tables))
    first = tables[0]
    in_all = [all(table.matches(name) for table in tables) for name in first.names]
    tables = [_in_order_of(first, table, settings) for table in tables]
    target = len(tables[0].names) - 1 if settings.target is None else tables[0].position(settings.target)
    conventions = [conventions_of(table, settings.date_order) for table in tables]
    merged = [
        _merged([one.only([at]) for one in tables], conventions, at == target, settings)
        for at in range(len(first.names))
    ]
    file_of = np.repeat(np.arange(len(tables)), [table.rows for table in tables])
    inputs = [one.hashes for at, one in enumerate(merged) if in_all[at] and at != target and not one.counts_rows]
    kept = _kept_rows(inputs, merged[target].hashes, _is_filled(merged[target].column), file_of)
    origin = replace(
        tables[-1].origin,
        name=" and ".join(dict.fromkeys([first.origin.name, tables[-1].origin.name])),
        left_out=[(line, f"{why}, in {one.origin.name}") for one in tables for line, why in one.origin.left_out],
        warnings=[warning for table in tables for warning in table.origin.warnings],
        clues={},
    )
    origin.warnings += [warning for one in merged for warning in one.warnings]
    if repeats := len(file_of) - len(kept):
        origin.warnings.append(f"More than one of the files held {counted(repeats, 'row')}. Each counts once.")
    return Table(tables[0].names, [one.column for one in merged], len(file_of), origin).take(kept)


def _as_before_scoring(table: Table) -> Table:
    added = set(own_answers.names_in(table.names))
    return table.only([at for at, name in enumerate(table.names) if name not in added]) if added else table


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


def _merged(parts: Sequence[Table], conventions: Sequence[Conventions], is_target: bool, settings: Settings) -> _Merged:
    """`parts` have one column. Each file is read in its own spelling, and one in which it is blank has no say."""
    name, files = parts[0].names[0], [f"file {at} ({part.origin.name})" for at, part in enumerate(parts, 1)]
    columns = [part.columns[0] for part in parts]
    column, apart = joined(columns), [_typed(part, own, settings) for part, own in zip(parts, conventions, strict=True)]
    whole = Table([name], [column], len(column), parts[-1].origin)
    together = _typed(whole, conventions_of(whole, settings.date_order), settings)
    kinds = {one and one.field.kind for one, own in zip(apart, columns, strict=True) if one or _is_filled(own).any()}
    is_used = not any(map(parts[0].matches, settings.exclude))
    has_codes = is_target or (is_used and kinds == {None})
    warnings = recoding.recoded(name, columns, files, is_target) if has_codes else []
    if kinds not in ({"number"}, {"date"}):
        if together and is_used:
            _check_readable(together.values.missing(), columns, files, name)
        cells = column.coded()
        column = recoding.in_first_spelling(columns) if is_target else column
        return _Merged(column, hashing.of_texts(list(map(recoding.meaning, cells.values)))[cells.codes], warnings)
    fields = [one.field for one in apart if one and isinstance(one.field, NumberField)]
    in_unit = next((field for field in fields if field.unit), None)
    read = [_numbers(one, len(own), in_unit) for one, own in zip(apart, columns, strict=True)]
    numbers = np.concatenate(read)
    if in_unit and is_used:
        _check_readable(np.isnan(numbers), columns, files, name)
    is_alike = together and {together.field.kind} == kinds and np.array_equal(together.values.array, numbers, True)
    if not is_alike:
        # Together one of them would be misread, as 1,234 is beside 1.234.
        column = _respelled(numbers, in_unit) if fields else Instants((numbers * 1e6).astype("datetime64[us]"), None)
    counts_rows = all(np.array_equal(part, numbers[0] + np.arange(len(part))) for part in read)
    warnings += recoding.rescaled(name, read, files) if fields and is_used else []
    return _Merged(column, hashing.of_columns([numbers]), warnings, counts_rows)


def _numbers(typed: Typed | None, rows: int, in_unit: NumberField | None) -> Floats:
    if typed and in_unit and isinstance(own := typed.field, NumberField) and own.symbol != in_unit.symbol:
        return in_unit.model_copy(update={"decimal": own.decimal, "sides": own.sides}).read(typed.column).array
    return typed.values.array if typed else np.full(rows, np.nan)


def _respelled(numbers: Floats, in_unit: NumberField | None) -> Column:
    if in_unit is None:
        return Numeric(numbers)
    different, codes = np.unique(numbers, return_inverse=True)
    cells = Coded.of("" if np.isnan(one) else in_unit.as_in_sheet(one) for one in different.tolist())
    return Coded(cells.values, cells.codes[codes])


def _check_readable(is_lost: Mask, columns: Sequence[Column], files: Sequence[str], name: str) -> None:
    """A file in another currency, or with bands in place of numbers, would lose the whole column."""
    ends = np.cumsum(list(map(len, columns)))[:-1]
    for lost, column, file in zip(np.split(is_lost, ends), columns, files, strict=True):
        if lost.all() and _is_filled(column).sum() >= _SURELY_NO_SLIP:
            raise InputError(
                f"Column {quoted(name)} holds something else in {file} than in the other files, such as another "
                "currency, or words in place of numbers. Write it the same way in every file, or leave it out with ",
                Setting("exclude"),
                ".",
            )


def _typed(one_column: Table, conventions: Conventions, settings: Settings) -> Typed | None:
    """None unless it holds numbers or dates."""
    [name], [column] = one_column.names, one_column.columns
    kind = next((kind for given, kind in settings.types.items() if one_column.matches(given)), None)
    if (kind := kind or kind_of(name, column)) in ("number", "date"):
        with suppress(InputError):  # Training says what is wrong, if the other files do not settle it.
            return Field.kinds()[kind].fit(column, Sample.of(name, column, settings.date_order), conventions)
    return None


def _is_filled(column: Column) -> Mask:
    cells = column.coded()
    return ~np.array(list(map(is_placeholder, cells.values)), dtype=bool)[cells.codes]


def _kept_rows(columns: list[Hashes], outcomes: Hashes, has_outcome: Mask, file_of: Integers) -> Integers:
    def variety(hashes: Hashes) -> float:
        return len(np.unique(hashing.mixed(hashes, file_of))) / len(hashes)

    rows = hashing.of_columns([*columns, outcomes])
    inputs = hashing.of_columns(columns) if columns else rows
    cases = inputs if variety(inputs) >= _OWN_INPUTS else rows
    identity = _numbered(cases, file_of)
    if variety(rows) < _OWN_ROWS or not _overlap(cases, file_of):  # Only a file that a later one holds is a repeat.
        files = [identity[file_of == number] for number in range(file_of[-1] + 1)]
        repeated = [any(np.isin(one, later).all() for later in files[at + 1 :]) for at, one in enumerate(files)]
        return np.flatnonzero(~np.array(repeated)[file_of])
    best_first = np.lexsort((file_of, has_outcome))[::-1]
    return np.sort(best_first[np.unique(identity[best_first], return_index=True)[1]])


def _overlap(hashes: Hashes, file_of: Integers) -> bool:
    """Whether equal rows of two files are one case: where chance seldom makes them so, or makes far fewer."""

    def pairs(values: np.ndarray) -> float:
        counts = np.unique(values, return_counts=True)[1].astype(np.float64)
        return float(counts @ (counts - 1)) / 2

    within, equal_within = pairs(file_of), pairs(hashing.mixed(hashes, file_of))
    ratio = (len(hashes) * (len(hashes) - 1) / 2 - within) / max(1, within)
    expected = ratio * equal_within  # By chance, which the rows of one file show.
    if expected <= _SELDOM * len(hashes):
        return True
    return pairs(hashes) - equal_within > expected + _BEYOND_CHANCE * math.sqrt(expected * (1 + ratio))


def _numbered(hashes: Hashes, file_of: Integers) -> Hashes:
    """Equal rows of one file are told apart, as its first, its second and so on."""
    own = hashing.mixed(hashes, file_of)
    order = np.argsort(own, kind="stable")
    copy = np.empty(len(own), dtype=np.int64)
    copy[order] = np.arange(len(own)) - np.searchsorted(own[order], own[order])
    return hashing.mixed(hashes, copy)
