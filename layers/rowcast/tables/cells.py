"""One cell: how any value becomes one, and when two spellings mean the same."""

import datetime
import decimal
import numbers
import re
import unicodedata

from rowcast import limits

# A float is a number that its source stored as a number, so no spelling convention applies to it. Blank is "".
Cell = str | float

TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1"), 1.0) | dict.fromkeys(("false", "f", "no", "n", "0"), 0.0)
# Written in place of an outcome that is not in yet.
NOT_YET = frozenset({"pending", "tbd", "tbc", "not yet known", "not known yet", "too early", "awaiting", "in progress"})

_EXACT_INTEGERS = 2**53
_LONGEST_ID = 76  # Digits, as in the widest decimal column.
_INVISIBLE = re.compile(r"\x1b\[[0-9;]*m|[\x00-\x08\x0e-\x1b\x7f\u200b\u200e\u200f\u2060\ufeff]")
_WHOLE_WITH_POINT = re.compile(r"-?\d+\.0+")
_JOINER = re.compile(r"(?<=[^\W\d_])(?:[ _\u2010-\u2014-]| [\u2013-] |__)(?=[^\W_])|(?<=\d)[ _-](?=[^\W\d_])")
_QUOTED = re.compile(r"b?'([^']+)'")
_GUARDED = ("'=", "'+", "'-", "'@")  # As a scored CSV file has text that a spreadsheet would run.
_NO_VALUE = frozenset(
    {"", "?", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!", "#nv", "\\n"}
)
# These mean "no value" among numbers and dates, but among words they may be real answers.
_PLACEHOLDERS = _NO_VALUE | {
    *("na", "n/a", "n.a", "nan", "nat", "none", "null", "nil", "<na>", "-", "--", "---", "\u2013", "\u2014", "."),
    *("missing", "unknown", "tbd", "tbc", "n/d", "k.a", "not available", "not applicable", "(blank)", "??", "*"),
}


def to_cell(value: object) -> Cell:
    """Any Python, numpy or pandas scalar as a cell."""
    if isinstance(value, str):
        if len(value) > limits.CELL_CHARACTERS:
            raise limits.cell_too_long("A row")
        return str(value)
    if isinstance(value, float):
        return float(value) if value == value else ""
    if isinstance(value, bool):
        return str(value)
    if isinstance(value, decimal.Decimal) and value.is_finite() and value.adjusted() < _LONGEST_ID:
        value = int(value) if value == int(value) else value  # Databases export their ids as decimals.
    if isinstance(value, numbers.Integral):
        return float(value) if abs(int(value)) < _EXACT_INTEGERS else str(value)
    if isinstance(value, numbers.Real | decimal.Decimal):
        return to_cell(float(str(value)))  # Through text, so that a 32-bit 0.1 stays 0.1.
    if value is None or str(value) in ("<NA>", "NaT"):
        return ""
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return to_cell(value.decode(errors="replace") if isinstance(value, bytes) else str(value))


def written(cell: Cell) -> str:
    """The cell as text; a stored 8.0 is written 8, as a spreadsheet shows it."""
    if isinstance(cell, str):
        return cell
    return str(int(cell)) if cell.is_integer() and abs(cell) < _EXACT_INTEGERS else repr(cell)


def tidy(cell: Cell) -> str:
    """The text without stray spaces, invisible marks and look-alike characters."""
    text = written(cell)
    if not (text.isascii() and text.isprintable()):
        text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).replace("\u2019", "'")
    return " ".join(text.split())


def key(cell: Cell) -> str:
    """What cells that mean the same have in common: "Won", " won" and "won." share a key, as do 8 and "8.0"."""
    text = tidy(cell).casefold()
    if text[-1:] == "'" and (inner := _QUOTED.fullmatch(text)):  # As Weka and Python write a label.
        text = inner[1]
    if text.startswith(_GUARDED):
        text = text[1:]
    if text in _NO_VALUE:
        return ""
    if _WHOLE_WITH_POINT.fullmatch(text):
        return text.partition(".")[0]
    return text[:-1] if text[-1] == "." and text[-2:-1].isalpha() else text


def label_key(cell: Cell) -> str:
    """A key that also ignores how words are joined: "Not paid", "not_paid" and "NotPaid" share one. A- is no A."""
    return _JOINER.sub("", key(cell))


def has_no_value(cell: Cell) -> bool:
    return isinstance(cell, str) and (len(cell) < 12 or not cell[0].isalnum()) and not key(cell)


def is_placeholder(cell: Cell) -> bool:
    return isinstance(cell, str) and key(cell) in _PLACEHOLDERS


def is_blank(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.strip() in ("", "\x1a")  # Old programs end a file with the latter.
