"""Which of a file's first rows are its header, and what they call the columns."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise, zip_longest
from typing import NamedTuple

from rowcast.tables.arrangement.notes import RULE_REASON, is_rule
from rowcast.tables.arrangement.rows import HEADER_LINES, Body, Row, filled, is_value, used
from rowcast.tables.cells import Cell, is_placeholder, key, written
from rowcast.tables.parsing.numbers import plain_number
from rowcast.tables.table import Origin, name_key

HEADER_WITHIN = 40  # Rows.
_TOO_UNLIKELY = 0.005
_SLIP = re.compile(r"(?=\d|.*\d\d)\S+( \S+){0,2}")  # Such as "about 12", in a row of data.
_NO_UNIT = {"-", "[-]", "\u2013"}
_ORANGE_LINES = {  # By how many lines are above: types, and roles.
    1: re.compile("discrete|continuous|string|time"),
    2: re.compile(r"(class|meta|ignore|weight|[cmiw])( \S+=\S+)*"),
}


class Header(NamedTuple):
    names: list[str]  # May repeat, or be blank.
    lines: list[list[str]]  # As written, the main one first. A file without a header has none.
    first_line: int  # Of the data.


def find_header(rows: Sequence[Row], body: Body, origin: Origin, expected: Sequence[str]) -> Header:
    """`rows` have no empty one among them. `origin` is told of those that are neither names nor data."""
    at = _named_row(rows, expected)
    if at is None:
        at, origin.has_header = _likeliest_start(rows, body)
    origin.left_out += [(row.line, "a title or note above the table") for row in rows[:at]]
    width = len(rows[at].cells)
    if origin.separator:  # A separator that ends every line starts no column.
        width = max(1, *(used(row.cells[:width]) for row in rows[at:]))
    if not origin.has_header:
        origin.warnings.append("The first row looks like data, not names, so the columns were numbered.")
        return Header([""] * width, [], rows[at].line)
    origin.header_line = rows[at].line
    lines = [_texts(rows[at], width)]
    last = rows[at]
    for index, row in enumerate(rows[at + 1 : at + HEADER_LINES + 1], at + 1):
        if is_rule(row.cells):
            origin.left_out.append((row.line, RULE_REASON))
        elif len(rows) > index + 1 + (len(lines) == 1) and _continues(lines, row.cells, body):
            origin.left_out.append((row.line, "units or a second header"))
            lines.append(_texts(row, width))
        else:
            break
        last = row
    above = _texts(rows[at - 1], width) if at else []
    wanted = set(map(name_key, expected))
    names = max(_namings(above, lines), key=lambda names: len(wanted.intersection(map(name_key, names))))
    return Header(names, lines, last.line + 1)


def _texts(row: Row, width: int) -> list[str]:
    return [written(cell) for cell in [*row.cells, *[""] * width][:width]]


def _named_row(rows: Sequence[Row], expected: Sequence[str]) -> int | None:
    wanted = set(map(name_key, expected))
    if not wanted:
        return None
    found = [len(wanted.intersection(name_key(written(cell)) for cell in row.cells)) for row in rows[:HEADER_WITHIN]]
    return found.index(max(found)) if 2 * max(found) >= len(wanted) else None


def _likeliest_start(rows: Sequence[Row], body: Body) -> tuple[int, bool]:
    """The table's first row, and whether that holds names."""
    wide = next(i for i, row in enumerate(rows) if 2 * len(filled(row.cells)) > body.usual_filled)
    at = _most_names(rows, body)
    if len(rows) == 1:
        return at, not any(map(is_value, rows[0].cells))
    if _is_data(rows[wide].cells, body) and (at <= wide or _is_data(rows[at].cells, body)):
        return wide, False
    return at, True


def _most_names(rows: Sequence[Row], body: Body) -> int:
    """The row with the most different names, looking no further than where full rows have begun to run."""
    merit: list[tuple[int, int, bool]] = []
    full_run = 0
    for index, row in enumerate(rows[:HEADER_WITHIN]):
        after_gap = index > 0 and row.line > rows[index - 1].line + 1
        cells = min(len(filled(row.cells)), body.usual_filled)
        full = cells == body.usual_filled
        full_run = full_run + 1 if full and not after_gap else int(full)
        if full_run > (6 if body.usual_filled <= 2 else 2):  # Export details fill two cells a row.
            break
        names = {key(row.cells[i]) for i in body.foreign(row.cells) if body.seen[i].total() > 1}
        merit.append((len(names), cells, after_gap and bool(body.measured or body.closed)))
    return merit.index(max(merit))


def _is_data(cells: Sequence[Cell], body: Body) -> bool:
    """Whether the first full row of a file is already data, so that there is no header."""
    foreign = set(body.foreign(cells))
    if foreign & body.measured or not (body.measured or body.closed):
        return False
    if 2 * len(foreign & body.closed) > len(body.closed):
        return False
    numbers = [plain_number(cells[index]) for index in filled(cells) if index in body.measured]
    counting = all(a is not None and b == a + 1 for a, b in pairwise(numbers))
    return not (len(numbers) >= 3 and counting and (numbers[0] == 0 or (numbers[0] or 0) > 1900))


def _continues(lines: Sequence[Sequence[str]], cells: Sequence[Cell], body: Body) -> bool:
    """Whether a row under the header is more of it: units, a question's wording or options, or types and roles."""
    names = lines[0]
    said = {at for at in filled(cells[: len(names)]) if not is_placeholder(cells[at])}
    keywords = _ORANGE_LINES.get(len(lines))
    if keywords and len(said) > (len(lines) == 1) and all(keywords.fullmatch(written(cells[at])) for at in said):
        return True
    if {key(cells[at]) for at in filled(cells)} <= _NO_UNIT and set(filled(cells)) <= body.measured:
        return True
    boxes = _grid(names) - body.measured
    options = said & boxes  # A ticked box repeats its option, so these look like data.
    repeats = {at for at in said if key(cells[at]) == key(names[at])}
    if said - options - repeats - set(body.foreign(cells)):
        return False
    among_values, among_words = said & body.measured, (said & body.closed) - options
    if len(among_values) > 1 or any(not _SLIP.fullmatch(written(cells[at])) for at in among_values):
        return True
    if body.measured and options and options == boxes and not among_values:
        return True
    return math.prod(_share_of_rare_words(body.seen[at]) for at in among_words) < _TOO_UNLIKELY


def _share_of_rare_words(seen: Counter[str]) -> float:
    """The chance that a row of data has a word of its own in this column. The header's lines are not counted."""
    return max(1, sum(count == 1 for count in seen.values()) - HEADER_LINES + 1) / seen.total()


def _grid(names: Sequence[str]) -> set[int]:
    """The columns that share a name, which is written over the first of them."""
    first = next(iter(filled(names)), len(names))
    nameless = {at for at in range(first, len(names)) if not names[at].strip()}
    return nameless | {at - 1 for at in nameless}


def _namings(above: list[str], lines: list[list[str]]) -> list[list[str]]:
    """The ways to name the columns, the likeliest first."""
    main = lines[0]
    if len(filled(above)) < 2:
        return [_from_both(main, lines[1]), main] if len(lines) > 1 else [main]
    grouped, both = _with_group_names(main, above), _from_both(above, main)
    # Under questions, the lower line is no list of names by itself: it is blank, repeats, or just says "Response".
    alone = [main[at] for at in set(filled(above)) - _grid(above)]
    are_questions = any(name in ("", "Response") or alone.count(name) > 1 for name in alone) and not any(
        map(is_value, above)
    )
    return [both, grouped, main] if are_questions else [grouped, both, main]


def _from_both(upper: Sequence[str], lower: Sequence[str]) -> list[str]:
    """A grid's columns are called by its question and their own option; the others by the upper line alone."""
    grid = _grid([name or ("" if option else "no column") for name, option in zip(upper, lower, strict=True)])
    names, question = [], ""
    for at, (name, option) in enumerate(zip(upper, lower, strict=True)):
        question = name.strip() or (question if option else "")
        names.append(f"{question} {option}" if at in grid else name)
    return names


def _with_group_names(header: list[str], above: list[str]) -> list[str]:
    """Where a row of group names stands above names that repeat ("Q1" over "Sales"), each repeat takes its group's."""
    uses, names, group = Counter(header), [], ""
    for name, cell in zip_longest(header, above, fillvalue=""):
        group = cell.strip() or group
        names.append(f"{group} {name}" if name and uses[name] > 1 else name or cell)
    return names
