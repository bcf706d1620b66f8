"""People's contact details, which are never an input: not as a column, and not as words in a note."""

import re

import numpy as np

from rowcast.tables.cells import is_placeholder, tidy
from rowcast.tables.columns import Column
from rowcast.tables.parsing.dates import spelled_date
from rowcast.tables.table import name_words

_EMAIL = r"(?<![\w.+'-])[\w.+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63}){1,8}"
_DIGITS = r"\+?\(?\d(?:[ ./()-]{0,2}\d){6,14}(?: ?(?:x|ext\.?) ?\d{1,5})?"
_IN_TEXT = re.compile(f"{_EMAIL}|{_DIGITS}")
_EMAIL_CELL = re.compile(rf"(?:mailto:)?{_EMAIL}(?:[,; ]+{_EMAIL})*|[^<>]{{0,60}}<{_EMAIL}>")
_DIGITS_CELL = re.compile(_DIGITS)
# As no amount or date is written: +44 20 7946 0000, (212) 555-0142, 212-555-0142, 020 7946 0000.
_DIALLED = re.compile(
    r"\+\d{1,3}[ (-].*|\+\d{10,}|\(\d{2,5}\) ?\d.*|(?:1-)?\d{3}([-.])\d{3}\1\d{4}.*|0\d{1,4}[ /][\d ]{6,}"
)
_PHONE_NAME = re.compile(
    r"(?:tele|cell|mobile?)?(?:phone|fon[eo]?)\w*|tel|mobile?|cell|fax|handy|whatsapp|msisdn|contact"
)
_SAMPLE_ROWS = 200


def without_contacts(text: str) -> str:
    return _IN_TEXT.sub(" ", text)


def has_contact(text: str) -> bool:
    """Whether a category is or includes an email, or digits that are written as only a phone number is."""
    return any(
        "@" in found or (_DIALLED.fullmatch(found) and not spelled_date(found)) for found in _IN_TEXT.findall(text)
    )


def holds_contacts(name: str, column: Column, filled: np.ndarray) -> bool:
    """Whether most `filled` cells are emails or phone numbers. Bare digits count only under a name that says so."""
    rows = np.flatnonzero(filled)
    cells = column.take(rows[:: max(1, len(rows) // _SAMPLE_ROWS)]).coded().values
    texts = [tidy(cell) for cell in cells if not is_placeholder(cell)]
    named = any(map(_PHONE_NAME.fullmatch, name_words(name)))

    def is_contact(text: str) -> bool:
        if _DIGITS_CELL.fullmatch(text) and not spelled_date(text):
            return bool(_DIALLED.fullmatch(text)) or (named and text.count(".") != 1)
        return "@" in text and bool(_EMAIL_CELL.fullmatch(text))

    return sum(map(is_contact, texts)) > len(texts) / 2
