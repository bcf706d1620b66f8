"""Amounts whose sign is a word for debit or credit, as on a bank statement: 475,06 S and 475,06 H.

Alone, such a letter is a unit (seconds, hours, dioptres) or part of a code, so the whole column decides.
"""

import re
from collections.abc import Sequence

from rowcast.tables.cells import Cell, tidy
from rowcast.tables.parsing import units
from rowcast.tables.parsing.numbers import spelled_number

Sides = tuple[str, str]  # The words for debit, which is negative, and for credit.

SOLL_AND_HABEN: Sides = ("S", "H")
_PAIRS = (SOLL_AND_HABEN, ("D", "C"), ("D", "H"), ("Soll", "Haben"), ("Af", "Bij"), ("Debit", "Credit"))
_WORDS = sorted({word for pair in _PAIRS for word in pair})
_WORD = "|".join(_WORDS)
_SIDED = re.compile(
    rf"(?:(?P<before>{_WORD}) )?(?P<amount>[^\d(+-]*\d[\d.,' ]*?(?: ?[$£€]| [A-Z]{{3}})?) ?(?P<after>{_WORD})?"
)
_CENTS = re.compile(r"\d([.,])\d\d(?!\d)")
_LONGEST, _GLANCE = 64, 20


def sides_of(cells: Sequence[Cell]) -> Sides | None:
    """Both words must occur, on amounts with cents. S and H need no cents, and after German cents S needs no H."""
    if not any(map(_parted, cells[:_GLANCE])):
        return None
    found = [one for one in map(_parted, cells) if one]
    if any(
        one and one.symbol not in ("", *_WORDS) and units.meanings(one.symbol) for one in map(spelled_number, cells)
    ):
        return None  # Beside 5 MIN, they are units after all.
    words = {word for _, word in found}
    marks = [cents[1] for amount, _ in found if (cents := _CENTS.search(amount))]
    if words == set(SOLL_AND_HABEN) or (words == {"S"} and marks.count(",") == len(found)):
        return SOLL_AND_HABEN
    return next((pair for pair in _PAIRS if words == set(pair) and 2 * len(marks) > len(found)), None)


def signed(cell: Cell, sides: Sides | None) -> Cell:
    if not sides or not (parted := _parted(cell)) or parted[1] not in sides:
        return cell
    amount, word = parted
    return "-" * (word == sides[0]) + amount


def _parted(cell: Cell) -> tuple[str, str] | None:
    if not isinstance(cell, str) or len(cell) > _LONGEST or not (match := _SIDED.fullmatch(tidy(cell))):
        return None
    return (
        (match["amount"], match["before"] or match["after"]) if bool(match["before"]) != bool(match["after"]) else None
    )
