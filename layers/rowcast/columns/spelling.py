"""Cells that can be read two ways, such as 1.234 and 01/02/2024, are settled once for a file, however it is cut up.

The first cell that can be read only one way settles its column. If a part of a stream has doubtful cells before any
such proof, the file is read ahead for one.
"""

from collections.abc import Callable, Sequence

from rowcast.columns.base import Field
from rowcast.errors import InputError, quoted
from rowcast.tables.cells import Cell
from rowcast.tables.columns import Column
from rowcast.tables.parsing import dates, numbers
from rowcast.tables.table import SpellingClues, Table

MOST_DOUBTFUL = 500


def settled(fields: Sequence[Field], positions: Sequence[int], table: Table) -> list[Field]:
    """The fields, each with the spelling of its column, at that position, in the table's file."""
    origin, names = table.origin, table.names
    asked = {at: field for field, at in zip(fields, positions, strict=True) if field.may_differ(origin)}
    waiting = []
    for at, field in asked.items():
        if names[at] not in origin.clues:
            enough = field.gather_clues(clues := SpellingClues(), table.columns[at])
            if clues.proof or clues.doubtful:
                origin.clues[names[at]] = clues
                waiting += [] if enough else [at]
    for part in origin.again() if waiting and origin.again else ():
        waiting = [at for at in waiting if not asked[at].gather_clues(origin.clues[names[at]], part.columns[at])]
        if not waiting:
            break
    for at, field in asked.items():
        if found := origin.clues.get(names[at]):
            asked[at] = field.settled(found, table.columns[at])
    return [asked.get(at, field) for field, at in zip(fields, positions, strict=True)]


def gather(
    clues: SpellingClues,
    column: Column,
    spell: Callable[[Cell], numbers.Spelled | dates.Spelled | None],
    needs_proof: bool,
) -> bool:
    """Adds what the column shows, and says whether that is enough: a proof or, unless one is needed, many cells."""
    for cell in column.coded().values:
        if isinstance(cell, str) and not cell.isdigit() and (spelled := spell(cell)):
            if spelled.shows:
                clues.proof = cell
                return True
            if spelled.ambiguous and len(clues.doubtful) < MOST_DOUBTFUL:
                clues.doubtful.add(cell)
            if not needs_proof and len(clues.doubtful) == MOST_DOUBTFUL:
                return True
    return False


def mixed_error(name: str, contrary: Cell, doubtful: Cell, remedy: str) -> InputError:
    return InputError(
        f"In column {quoted(name)}, {quoted(contrary)} is written the other way from the other rows or the training "
        f"rows, so {quoted(doubtful)} could mean two things. {remedy}"
    )
