"""Columns that would make a model look better than it is: row ids, copies of the label, and customers' keys."""

import re
from collections.abc import Sequence

import numpy as np

from rowcast.tables.cells import key
from rowcast.tables.columns import Coded, Integers
from rowcast.tables.fields import Field
from rowcast.tables.inference import Typed
from rowcast.tables.table import name_words

_ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "key", "no", "nr", "num", "number", "#", "ref", "idcode", "index"})
_SURE_ID_WORDS = frozenset({"id", "uid", "uuid", "guid", "idcode"})
_OWNER = re.compile(
    r"(cust(omer)?|client|cliente|kunden?|user|account|acct|member|patient|person|subject|participant|respondent"
    r"|household|family|employee|student|borrower|donor|guest|buyer|subscriber|visitor|policyholder|company|firm"
    r"|device|session|email|mrn)(id|no|nr|nummer|number|key|name)?"
)
# Many-valued, and often coded, but new rows share these with the training rows: they are what a model should learn.
_SHARED = re.compile(
    r"zip|post|plz|area|city|town|state|region|count(r?)y|district|locat|place|store|shop|branch|site|product|item|sku"
    r"|model|brand|categor|type|class|group|status|channel|campaign|plan|package|dep|industr|sector|occup|job|diagnos"
    r"|airport|origin|dest|route|flight|carrier|year|month|week|day|age"
)
_CODE = re.compile(r"[a-z]{0,10}[-_ #]?\d{2,}|[0-9a-f-]{8,}|\S+@\S+")
_LEAST_KEYS = 12
_SAMPLE_ROWS = 50_000


def disorder(values: np.ndarray, others: np.ndarray) -> float:
    """How often neighbours in the order of `values` differ in `others`: 0 if it decides them, 1 if it says nothing."""
    rows = np.random.default_rng(0).permutation(len(values))[:_SAMPLE_ROWS]
    ordered = others[rows[np.argsort(values[rows], kind="stable")]]
    counts = np.unique(ordered, return_counts=True)[1] / len(ordered)
    return float(np.mean(ordered[1:] != ordered[:-1]) / max(1e-9, 1 - np.square(counts).sum()))


def useless(column: Typed) -> str | None:
    field, data = column.field, column.values.array
    missing = column.values.missing()
    if missing.all():
        return "it is blank in every row"
    if not missing.any() and (data == data[0]).all():
        return "it is the same in every row"
    if field.kind == "number" and not field.quantiles:
        return "it holds no finite number"
    return None


def is_row_id(column: Typed) -> bool:
    field, words = column.field, name_words(column.name)
    named = bool(_ID_WORDS.intersection(words[-1:]) or _SURE_ID_WORDS.intersection(words)) or _names_an_owner(words)
    if column.all_different:
        return True
    if isinstance(cells := column.values.data, Coded):  # "Order 1234"
        numbered = len({re.sub(r"\d+", "", key(cell)) for cell in cells.values[:200]} - {""}) == 1
        return (named or numbered) and len(cells.values) >= 0.95 * len(cells)
    if field.kind == "category":
        filled = sum(field.counts)
        return filled >= 10 and len(field.counts) >= 0.95 * filled and field.filled > 0.5
    if field.kind != "number" or field.filled < 0.9 or not _whole(field):
        return False
    data = column.values.array[~column.values.missing()]
    start = data[:2000]
    if len(data) < 10 or len(np.unique(start)) < 0.5 * len(start) or np.any(start != np.floor(start)):
        return False
    different = np.unique(data)
    if len(different) < 0.95 * len(data):
        return False
    if named:
        return True
    steps = np.diff(data)
    counts_up = max(np.mean(steps > 0), np.mean(steps < 0)) > 0.98 and np.median(np.abs(steps)) <= 3
    consecutive = np.mean(np.diff(different) == 1) > 0.9
    return len(data) >= 20 and len(different) >= 0.99 * len(data) and bool(counts_up or consecutive)


def copies_label(column: Typed, target: Field, y: Integers) -> bool:
    """Whether the column's values and the classes stand for each other, one to one, in nearly every row."""
    field, classes = column.field, len(target.categories)
    if field.kind in ("text", "date") or len(field.categories or set(field.quantiles)) > classes + 2:
        return False
    filled = ~column.values.missing()
    data, y = column.values.array[filled], y[filled]
    if len(np.unique(data[:2000])) > classes + 2:
        return False
    values, codes = np.unique(data, return_inverse=True)
    same_words = bool(field.categories) and set(map(key, field.categories)) == set(map(key, target.categories))
    if not 2 <= len(values) <= classes + 2 or len(y) < (5 if same_words else 30):
        return False
    table = np.bincount(codes * classes + y, minlength=len(values) * classes).reshape(-1, classes)
    mistakes = len(y) - min(table.max(axis=0).sum(), table.max(axis=1).sum())
    return bool(mistakes <= 0.02 * (len(y) - table.sum(axis=0).max()))


def is_key(column: Typed, others: Sequence[Typed], y: Integers) -> bool:
    """Whether the column says whose row it is, where one customer, patient or device has several rows."""
    field = column.field
    words = name_words(field.name)
    if field.kind == "date" or field.filled < 0.5 or not _whole(field):
        return False
    if field.kind == "category" and len(field.counts) < _LEAST_KEYS:
        return False
    owner = _names_an_owner(words)
    if not owner and any(_SHARED.match(word) for word in words):
        return False
    numbered = bool(_ID_WORDS.intersection(words[-1:]))
    data = column.values.array
    if (
        field.kind == "number"
        and not (owner or numbered)
        and np.mean(data[1:2000] == data[:1999][: len(data) - 1]) < 0.4
    ):
        return False
    keys = len(np.unique(data))
    if not _LEAST_KEYS <= keys < 0.95 * len(data):
        return False
    if (owner and len(words) > 1) or (
        words and words[-1].endswith(("id", "nr", "nummer")) and (owner or len(words) == 1)
    ):
        return owner or words[0] in _SURE_ID_WORDS or _same_within(data, y) > 0.5
    if owner:  # "Company" may as well be one of a few insurers, and "family" its size.
        return keys >= max(30, len(data) / 50) or _same_within(data, y) > 0.5
    if field.kind == "text" or keys < 20 or len(data) > 100 * keys:
        return False
    # Unnamed, a key shows itself by its looks, and by the label or a customer's details staying the same with it.
    coded = all(_CODE.fullmatch(key(name)) for name in field.categories[:50]) and bool(field.categories)
    if field.kind == "number" and not numbered:
        runs = 1 + np.count_nonzero(data[1:] != data[:-1])
        coded = runs == keys and np.mean(np.diff(np.unique(data)) == 1) > 0.9
        return bool(coded) and _decides_details(column, others)
    if numbered or (coded and not field.ranks):
        return _same_within(data, y) > 0.5 or _decides_details(column, others)
    return _same_within(data, y) > 0.9 and _decides_details(column, others)


def _whole(field: Field) -> bool:
    return all(value.is_integer() and abs(value) < 1e30 for value in field.quantiles)


def _names_an_owner(words: list[str]) -> bool:
    """ "customer" and "customer id" do; "customer age" does not."""
    if words and (words[-1] in _ID_WORDS or words[-1] in ("name", "code", "email")) and len(words) > 1:
        return bool(_OWNER.fullmatch(words[-2]))
    return bool(words and _OWNER.fullmatch(words[-1])) and (len(words) == 1 or words[-1].endswith("id"))


def _same_within(keys: np.ndarray, values: np.ndarray) -> float:
    """1 if rows with one key always share their value, 0 if no more often than any two rows."""
    order = np.argsort(keys[:_SAMPLE_ROWS], kind="stable")
    keys, values = keys[order], np.nan_to_num(values[order])
    together = keys[1:] == keys[:-1]
    by_chance = float(np.square(np.unique(values, return_counts=True)[1] / len(values)).sum())
    same = float(np.mean((values[1:] == values[:-1])[together])) if together.any() else 0
    return (same - by_chance) / max(1e-9, 1 - by_chance)


def _decides_details(column: Typed, others: Sequence[Typed]) -> bool:
    varied = [other for other in others[:50] if other is not column and len(set(other.field.quantiles)) > 10]
    return any(_same_within(column.values.array, other.values.array) > 0.98 for other in varied)
