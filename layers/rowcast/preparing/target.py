"""The column to predict, and its classes."""

import re

import numpy as np

from rowcast import limits
from rowcast.columns.category import CategoryField
from rowcast.errors import InputError, LimitError, listed, quoted
from rowcast.messages import Message, Setting
from rowcast.tables.cells import NOT_YET, TRUTH, is_placeholder, key, label_key
from rowcast.tables.columns import Coded, Integers
from rowcast.tables.parsing.numbers import plain_number
from rowcast.tables.table import Table, doubled_error
from rowcast.tables.values import BLANK

LEAST_ROWS = 5


def read_target(table: Table, position: int, is_category: bool = False) -> tuple[CategoryField, Integers]:
    """The classes in their natural order, and each row's class or BLANK. `is_category` is the user's word for it."""
    name, coded = table.names[position], table.columns[position].coded()
    check_named_once(table, name)
    if len(coded.values) <= 10 * limits.CLASSES:
        field = classes_of(name, coded)
        codes = field.read(coded).array
    else:
        field, codes = CategoryField(name=name, categories=[key(c) for c in coded.values[:200]]), coded.codes
    _check(field, len(field.counts) or len(coded.values), is_category, table)
    order = sorted(range(len(field.categories)), key=lambda code: _natural(field.categories[code]))
    renumbered = np.append(np.argsort(order), BLANK)
    classes, counts = [field.categories[code] for code in order], [field.counts[code] for code in order]
    found = {"categories": classes, "counts": counts, "stored_as": _stored_as(table, field, coded)}
    reading = field.model_dump(include={"name", "case_matters", "yes_or_no", "no_answers"})
    return CategoryField.model_validate(reading | found), renumbered[codes.astype(np.intp)]


def check_named_once(table: Table, name: str) -> None:
    if name in table.origin.doubled or name in table.origin.doubled.values():
        raise doubled_error(table.origin.doubled.get(name, name))


def classes_of(name: str, labels: Coded) -> CategoryField:
    """Among numbers, or yes and no, "N/A" is no further class. Among other words, "None" and "NA" may well be one."""
    answers = {key(cell) for cell in labels.values if not is_placeholder(cell)}
    if answers - NOT_YET <= TRUTH.keys() and len(answers - NOT_YET) > 1:
        answers -= NOT_YET
    no_answers = {key(cell) for cell in labels.values} - answers - {""}
    if len(answers) < 2:
        no_answers = set()
    elif answers <= TRUTH.keys() and not answers <= {"true", "false", "0", "1"}:
        no_answers -= {"none", "unknown"}  # People give these as answers.
    elif not all(text in TRUTH or plain_number(text) is not None for text in answers):
        no_answers &= {"n/a", "nan", "null", "<na>"} if len(set(map(label_key, answers))) == 2 else set()
    answered = Coded(["" if key(cell) in no_answers else cell for cell in labels.values], labels.codes)
    return CategoryField.of(name, answered).model_copy(update={"no_answers": sorted(no_answers)})


def _stored_as(table: Table, field: CategoryField, labels: Coded) -> str:
    cells = {cell for cell in labels.values if field.code_of(cell) != BLANK}
    if cells <= {"True", "False"} and (table.origin.sheet or field.name in table.origin.booleans):
        return "boolean"
    return "number" if all(isinstance(cell, float) for cell in cells) else "text"


def class_named(target: CategoryField, label: str) -> str:
    code = target.code_of(label)
    if code < 0:
        choices = listed(target.categories, "or")
        raise InputError(f"Column {quoted(target.name)} has no class {quoted(label)}. Choose {choices}.")
    return target.categories[code]


def _natural(label: str) -> tuple[float, list[str | int], str]:
    number = plain_number(label)
    parts = re.split(r"([0-9]{1,18})", label.casefold())
    return np.inf if number is None else number, [int(p) if i % 2 else p for i, p in enumerate(parts)], label


def _check(field: CategoryField, classes: int, is_category: bool, table: Table) -> None:
    name, rows = quoted(field.name), sum(field.counts) or table.rows
    if not field.categories:
        raise InputError(f"Column {name} is blank in every row, so there is nothing to learn. ", _others(table, field))
    if classes == 1:
        blanks = f"Write an answer, such as no, in the {table.rows - rows:,} blank rows" if rows < table.rows else None
        raise InputError(
            f"Column {name} has only one class: every row says {quoted(field.categories[0])}, so there is nothing to "
            f"learn. {blanks or 'Add rows with another answer'}. ",
            _others(table, field),
        )
    if not is_category and classes > 5 and rows < 1.5 * classes:
        raise InputError(
            f"Column {name} has {classes:,} different values in {rows:,} rows, so it is a name or a note, not a "
            "category. ",
            _others(table, field),
        )
    if classes > limits.CLASSES:
        raise LimitError(f"Column {name} has {classes:,} classes, and the limit is {limits.CLASSES}. Merge rare ones.")
    if rows < LEAST_ROWS:
        raise InputError(
            f"Only {rows} rows have a value in {name}, too few to learn from. Add more rows. ", _others(table, field)
        )


def _others(table: Table, target: CategoryField) -> str:
    start = table.take(np.arange(min(table.rows, 1000)))
    fitting = [
        name
        for name, column in zip(start.names[::-1][:200], start.columns[::-1], strict=False)
        if name != target.name
        and 2 <= len({key(cell) for cell in column.coded().values} - {""}) <= min(20, start.rows / 2)
    ]
    choices = f": {listed(fitting, 'or', 4)}." if fitting else "."
    return Message("Choose another column to predict, with ", Setting("target"), choices)
