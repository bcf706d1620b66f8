"""Rows whose shape shows that they are not data: rules, headings, notes below, and totals that break the columns.

Losing a customer is worse than answering a note, so a row that could be either is data.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import median

from rowcast.tables.arrangement.rows import Body, filled, is_value
from rowcast.tables.cells import Cell, is_placeholder, key, written

RULE_REASON, TOTAL_REASON = "a rule between rows", "a totals row"
RULE = "[-=_*~+:\u2013\u2014 ]{3,}"
# A word only makes a row worth a closer look: "Total" is also a brand, and "average" a rating.
TOTAL_WORDS = ("total", "totaal", "sum", "gesamt", "average", "mean", "合計", "合计", "总计", "итого")
_TOTAL_WORD = rf"(sub-? ?|grand )?({'|'.join(TOTAL_WORDS)})(s|e|me|summe)?"
JUST_TOTAL = re.compile(rf"^\s*({_TOTAL_WORD}( ?[:(].*)?|(\S+ ){{1,2}}(sub)?total)\s*$", re.IGNORECASE)
SAYS_TOTAL = re.compile(rf"^all$|\b{_TOTAL_WORD}\b|summe\b", re.IGNORECASE)
_MARKED = re.compile(r"[*†‡©]|[#(\[] ?\D|```|[^:]{1,30}:( |$)")  # As in "* before tax" and "Source: the till".
_ROW_COUNT = re.compile(r"\(\d+ rows?\b.*\)")  # As database tools end their output.
_WORDS_IN_A_NAME = 4
_ROWS_THAT_SHOW_A_PATTERN = 8


def is_rule(cells: Sequence[Cell]) -> bool:
    return all(re.fullmatch(RULE, written(cells[index]).strip()) for index in filled(cells))


def says_total(cells: Sequence[Cell]) -> bool:
    """Whether a row is a word such as "Total", and then only numbers."""
    first, *others = (cells[index] for index in filled(cells))
    return bool(SAYS_TOTAL.search(written(first))) and all(is_value(cell) or is_placeholder(cell) for cell in others)


def is_misfit_total(cells: Sequence[Cell], body: Body, width: int) -> bool:
    """Whether a row is called a total and cannot be data, whatever its numbers. Other totals must add up."""
    first, *others = filled(cells)
    if not says_total(cells) or not others or first not in body.foreign(cells):
        return False
    counts_words = any(
        at in body.closed and not is_placeholder(cells[at]) and sum(map(is_value, body.seen[at])) <= 1 for at in others
    )
    if first in body.measured or (counts_words and first in body.closed):
        return True
    return bool(JUST_TOTAL.match(written(cells[first]))) and (len(cells) < width or counts_words)


def is_heading(cells: Sequence[Cell], body: Body, width: int) -> bool:
    """Whether a row is one cell that does not belong in its column, as a section's title or "Page 2 of 3" is."""
    first, *others = filled(cells)
    if others or not first < width <= len(cells) or not body.can_have_headings or is_value(cells[first]):
        return False
    if not body.is_open(first):
        return first in body.foreign(cells)
    return _usual_words(body.seen[first]) <= _WORDS_IN_A_NAME and _breaks_pattern(key(cells[first]), body.seen[first])


def _breaks_pattern(text: str, seen: Counter[str]) -> bool:
    """Whether it has words where the column has codes, or words and a number where it has names."""

    def pattern(cell: str) -> tuple[bool, bool]:
        return any(map(str.isdigit, cell)), " " in cell

    patterns, rows = Counter(map(pattern, seen.elements())), seen.total()
    if rows < _ROWS_THAT_SHOW_A_PATTERN or patterns[pattern(text)] > rows / 5:
        return False
    return all(pattern(text)) or patterns[True, False] + patterns[True, True] >= 0.8 * rows


def _usual_words(cells: Iterable[str]) -> float:
    return median([len(cell.split()) for cell in cells] or [1])


def is_note(cells: Sequence[Cell], body: Body, width: int, apart: bool) -> bool:
    """Whether a row with no data after it is a note. It is `apart` if a gap, a rule or a note comes before it."""
    positions = filled(cells)
    first, text = positions[0], written(cells[positions[0]]).strip()
    if len(positions) == 1 and (_ROW_COUNT.fullmatch(text) or text.startswith("```")):
        return True
    cut_short = len(cells) < width
    if width == 1 or not (cut_short or 2 * len(positions) <= width) or first not in (foreign := body.foreign(cells)):
        return False
    if any(at not in foreign and not is_placeholder(cells[at]) for at in positions):  # A cell fits its column.
        return text.endswith(":") or (apart and len(positions) == 2 and not body.is_open(first))
    others = [other for other in body.seen[first] if other != key(text)]
    is_marked = bool(_MARKED.match(text)) and 5 * sum(bool(_MARKED.match(other)) for other in others) <= len(others)
    if not body.is_open(first):
        return is_marked or apart or cut_short or (len(positions) == 1 and (first in body.measured) != is_value(text))
    usual_words = _usual_words(others)
    if usual_words > _WORDS_IN_A_NAME:  # Among sentences, only its separators can give a note away.
        return cut_short and apart
    return is_marked or (apart and (cut_short or len(text.split()) > usual_words + _WORDS_IN_A_NAME))


def may_be_typed_in(cells: Sequence[Cell], body: Body, width: int, apart: bool) -> bool:
    """Whether a line with too few cells, if it is no note and no data follows it, may be a name or total typed in."""
    if len(cells) >= width:
        return False
    first, *others = filled(cells)
    return (body.is_open(first) and (apart or not others)) or (bool(others) and says_total(cells))
