"""Finding a model's inputs among the columns of new rows."""

import difflib
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from rowcast.errors import InputError, listed, quoted
from rowcast.messages import Setting
from rowcast.tables.table import Table, doubled_error, name_key

_LISTED = 6


def positions_of(inputs: Sequence[str], table: Table, repeats: Collection[str]) -> list[int]:
    """`repeats` are the names that the training table also had more than once."""
    found = [table.matches(name) for name in inputs]
    if absent := [name for name, positions in zip(inputs, found, strict=True) if not positions]:
        fault = f"The model needs column {listed(absent)}, not found in {table.origin.name}. "
        if not table.origin.has_header:
            raise InputError(fault, "Add a header row.")
        raise InputError(fault, "Add it, or train again with ", Setting("exclude", absent[:_LISTED]), ".")
    doubled = _doubled(table) - set(repeats) if len(table.names) > len(found) else set()
    for name, positions in zip(inputs, found, strict=True):
        if len(positions) > 1 or (doubled and name_key(name) in doubled):
            raise doubled_error(name)
    return [positions[0] for positions in found]


def aligned(inputs: Sequence[str], records: Sequence[Any]) -> Sequence[Any]:
    """Rows as dicts, each matched as it would be alone: a neighbour's key does not stand in for one that it lacks."""
    if not all(isinstance(record, Mapping) for record in records):
        return records  # The table's reader says what is wrong.
    if all(record.keys() == records[0].keys() for record in records):
        return records
    keys: dict[tuple[Any, ...], list[Any]] = {}
    for number, record in enumerate(records, 1):
        if (own := tuple(record)) not in keys:
            keys[own] = _keys_of(inputs, own, number)
    return [{name: record[key] for name, key in zip(inputs, keys[tuple(record)], strict=True)} for record in records]


def _keys_of(inputs: Sequence[str], keys: Sequence[Any], number: int) -> list[Any]:
    header = Table([str(key).strip() for key in keys], [], 0)
    for name in inputs:
        if not header.matches(name):
            close = difflib.get_close_matches(name, [one for one in header.names if one not in inputs], n=1)
            hint = f"Is {quoted(close[0])} meant for it?" if close else "For a blank, give it as null or empty text."
            raise InputError(f"The model needs column {quoted(name)}, not found in row {number:,}. {hint}")
    return [keys[position] for position in positions_of(inputs, header, ())]


def _doubled(table: Table) -> set[str]:
    """The names that the table has twice, in any spelling."""
    seen: set[str] = set()
    doubled = set()
    for name in table.names:
        name = name_key(table.origin.doubled.get(name, name))
        if name in seen:
            doubled.add(name)
        seen.add(name)
    return doubled
