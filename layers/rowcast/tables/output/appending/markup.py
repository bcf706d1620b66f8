"""Small edits to SpreadsheetML as text. A parser would rewrite namespace prefixes, on which Excel depends."""

import re
from functools import lru_cache
from typing import NamedTuple
from xml.sax.saxutils import escape

PREFIX = r"(?:[\w.-]+:)?"
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")
_CORNER = re.compile(r"\$?([A-Za-z]{1,3})\$?(\d+)")


class Area(NamedTuple):
    """Columns and rows count from 1, and both ends belong to the area."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def of(cls, reference: str | None) -> "Area | None":
        """From A1:C9, or A1 alone."""
        corners = [(column_number(letters), int(row)) for letters, row in _CORNER.findall(reference or "")]
        return cls(*corners[0], *corners[-1]) if corners else None

    def __str__(self) -> str:
        return f"{column_letters(self.left)}{self.top}:{column_letters(self.right)}{self.bottom}"


@lru_cache(maxsize=1024)
def column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper())))


def column_letters(number: int) -> str:
    return column_letters((number - 1) // 26) + chr(65 + (number - 1) % 26) if number else ""


def tag_pattern(name: str) -> re.Pattern[str]:
    """Matches an element's opening tag."""
    return re.compile(rf"<(?P<prefix>{PREFIX}){name}(?=[\s/>])(?:[^>\"']|\"[^\"]*\"|'[^']*')*>")


@lru_cache
def _attribute_pattern(name: str) -> re.Pattern[str]:
    return re.compile(rf"""\s{name}\s*=\s*["']([^"']*)["']""")


def attribute(tag: str, name: str) -> str | None:
    found = _attribute_pattern(name).search(tag)
    return found[1] if found else None


def with_attribute(tag: str, name: str, value: object) -> str:
    """The tag with a new value for an attribute that it has, or without the attribute if the value is None."""
    return _attribute_pattern(name).sub("" if value is None else f' {name}="{value}"', tag, 1)


def escaped(text: str) -> str:
    """As ASCII, fit for an element or an attribute. What XML cannot hold is spelled as Excel spells it: _x001B_."""
    text = _UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text)
    return escape(text, {'"': "&quot;"}).encode("ascii", "xmlcharrefreplace").decode()


def unescaped(text: str) -> str:
    return re.sub(r"_x([0-9A-Fa-f]{4})_", lambda found: chr(int(found[1], 16)), text)
