"""Columns that would make a model look better than it is: row ids, copies of the label, and what is filled in later."""

import math
import re
from typing import Literal

import numpy as np

from rowcast.columns.base import Typed
from rowcast.columns.category import CategoryField
from rowcast.columns.text import holds_sentences
from rowcast.preparing.keys import ID_WORDS, NUMBER_WORDS, names_an_owner
from rowcast.tables.cells import has_no_value, key
from rowcast.tables.columns import Coded, Floats, Integers, Mask
from rowcast.tables.table import Table, name_words

_SLIPS = 0.02  # The share of rows that may break a rule, as some do in any table that people keep.
_LEAST_SPARE_ROWS = 5
_NO_ACCIDENT = 1e-5


def useless(column: Typed) -> str | None:
    field, data = column.field, column.values.array
    missing = column.values.missing()
    if missing.all():
        return "it is blank in every row"
    if not missing.any() and (data == data[0]).all():
        return "it is the same in every row"
    if field.is_quantity and not np.isfinite(data).any():
        return "it holds no finite number"
    return None


def is_misread(column: Typed) -> bool:
    """Whether it has filled cells, and yet none that its kind can read."""
    return bool(column.values.missing().all()) and not all(map(has_no_value, column.column.coded().values))


def spare_rows(table: Table, target: int) -> int:
    """How many rows at the end hold only what formulas make of nothing. They would all be easy to get right.

    They are identical, mostly blank or zero, and blank in a column that the rows above nearly always fill.
    """
    if table.rows <= 2 * _LEAST_SPARE_ROWS:
        return 0
    ends = [
        set(one.coded().cells()) for one in table.take(np.arange(table.rows - _LEAST_SPARE_ROWS, table.rows)).columns
    ]
    if any(len(cells) > 1 for cells in ends):
        return 0
    last = [cells.pop() for cells in ends]
    if has_no_value(last[target]) or 2 * sum(key(cell) in ("", "0") for cell in last) < len(last) - 1:
        return 0
    columns = [column.coded() for column in table.columns]
    above = 1 + max(np.flatnonzero(one.codes != one.codes[-1]).max(initial=-1) for one in columns)
    blanks = (one.codes[:above] == one.codes[-1] for one, cell in zip(columns, last, strict=True) if has_no_value(cell))
    return int(table.rows - above) if above and any(blank.mean() <= _SLIPS for blank in blanks) else 0


def judge_row_id(column: Typed, nameless: bool) -> Literal["sure", "likely"] | None:
    """`nameless` is whether the header had a blank for it, as it has for a saved index."""
    field, words = column.field, name_words(column.name)
    named = nameless or words == ["unnamed"] or bool(ID_WORDS.intersection(words)) or names_an_owner(words)
    numbered = bool(NUMBER_WORDS.intersection(words[-1:]))
    if column.all_different:
        return "sure"
    if isinstance(cells := column.values.data, Coded):  # "Order 1234"
        one_pattern = len({re.sub(r"\d+", "", key(cell)) for cell in cells.values[:200]} - {""}) == 1
        is_id = one_pattern or ((named or numbered) and not holds_sentences(column))
        return "sure" if is_id and len(cells.values) >= 0.95 * len(cells) else None
    if isinstance(field, CategoryField):
        filled = sum(field.counts)
        return "sure" if filled >= 10 and len(field.counts) >= 0.95 * filled and field.filled > 0.5 else None
    if field.kind != "number" or field.filled < 0.9:
        return None
    data = column.values.array[~column.values.missing()]
    if not field.may_be_key:
        return "likely" if _numbers_its_parts(data) else None
    start = data[:2000]
    if len(data) < 10 or len(np.unique(start)) < 0.3 * len(start) or np.any(start != np.floor(start)):
        return None
    if nameless or words == ["unnamed"]:  # The index of joined or resampled frames repeats.
        return "sure"
    different = np.unique(data)
    if len(different) < 0.95 * len(data):
        return None
    if named or (numbered and len(words) == 1) or _counts_rows(data, different):
        return "sure"
    return "likely" if _handed_out(data, different, numbered) else None


def _counts_rows(data: np.ndarray, different: np.ndarray) -> bool:
    steps = np.diff(data)
    in_turn = max(np.mean(steps > 0), np.mean(steps < 0)) > 0.98 and np.median(np.abs(steps)) <= 3
    consecutive = np.mean(np.diff(different) == 1) > 0.9
    return len(data) >= 20 and len(different) >= 0.99 * len(data) and bool(in_turn or consecutive)


def _numbers_its_parts(data: np.ndarray) -> bool:
    """417.1, 417.2, 533.1, 533.2: no number repeats, and the tenths of each whole number count from one."""
    start = data[:200].clip(-1e15, 1e15) * 10
    if len(data) < 20 or not np.allclose(start, start.round(), rtol=0, atol=1e-6):
        return False
    wholes, tenths = np.divmod(np.sort(np.round(data.clip(-1e15, 1e15) * 10)), 10)
    same = np.diff(wholes) == 0
    return bool(same.mean() > 0.3 and np.mean(tenths[1:] == np.where(same, tenths[:-1] + 1, 1)) > 0.9 and tenths.all())


def _handed_out(data: np.ndarray, different: np.ndarray, numbered: bool) -> bool:
    """Measured numbers coincide half as often as they differ by one. Numbers that are handed out never do."""
    adjacent, repeats = np.count_nonzero(np.diff(different) == 1), len(data) - len(different)
    if adjacent >= max(4 if numbered else 16, 0.05 * len(data), 20 * repeats):
        return True
    steps = np.diff(data)
    one_length = different[0] > 0 and different[-1] < 2 * different[0]
    return numbered and bool(one_length or max(np.mean(steps > 0), np.mean(steps < 0)) > 0.98)


def copies_label(column: Typed, target: CategoryField, y: Integers) -> bool:
    """Whether the column's values and the classes stand for each other, one to one, in nearly every row."""
    field, classes = column.field, len(target.categories)
    if field.kind == "date" or not 0 < field.variety <= classes + 2:
        return False
    filled = ~column.values.missing()
    data, y = column.values.array[filled], y[filled]
    if len(np.unique(data[:2000])) > classes + 2:
        return False
    values, codes = np.unique(data, return_inverse=True)
    same_words = isinstance(field, CategoryField) and set(map(key, field.categories)) == set(
        map(key, target.categories)
    )
    if not 2 <= len(values) <= classes + 2 or len(y) < (5 if same_words else 30):
        return False
    table = np.bincount(codes * classes + y, minlength=len(values) * classes).reshape(-1, classes)
    mistakes = len(y) - min(table.max(axis=0).sum(), table.max(axis=1).sum())
    return bool(mistakes <= _SLIPS * (len(y) - table.sum(axis=0).max()))


def copies_amounts(column: Typed, amounts: Floats) -> bool:
    """Two columns that are mostly 0 are no copies for that."""
    if column.field.kind != "number":
        return False
    unusual = amounts != np.median(amounts)
    return bool(unusual.any() and np.mean(column.values.array[unusual] != amounts[unusual]) <= _SLIPS)


def filled_only_for(column: Typed, target: CategoryField, y: Integers) -> str | None:
    """The one of two outcomes whose rows alone have a value in the column."""
    if len(target.categories) != 2 or column.field.filled == 1 or _is_tick_box(column):
        return None
    label = only_class(~column.values.missing(), y, np.bincount(y, minlength=2))
    return None if label is None else target.categories[label]


def _is_tick_box(column: Typed) -> bool:
    """A survey's option is answered with the rest. It is named after its question and itself, and holds itself."""
    field = column.field
    ticked = field.categories if isinstance(field, CategoryField) else []
    return len(ticked) == 1 and key(field.name).endswith(f" {key(ticked[0])}")


def only_class(chosen: Mask, y: Integers, totals: Integers) -> int | None:
    """The class of the chosen rows, if but for a few slips they have only one and chance cannot explain that."""
    counts = np.bincount(y[chosen], minlength=len(totals))
    label, rows = int(counts.argmax()), int(counts.sum())
    slips, share = rows - int(counts[label]), totals[label] / len(y)
    if not rows or share == 1 or slips > 2 * _SLIPS * rows * (1 - share):
        return None
    ways = math.lgamma(rows + 1) - math.lgamma(slips + 1) - math.lgamma(rows - slips + 1)
    log_chance = ways + (rows - slips) * math.log(share) + slips * math.log(1 - share)
    return label if log_chance < math.log(_NO_ACCIDENT) else None
