"""The errors that are a user's to fix, and the wording that their messages share."""

import re
from collections.abc import Sequence

from rowcast.messages import Message, Setting

_PASSWORD = re.compile(r"(?<=:/)(/?[^:/@\s]*:)\S+(?=@)|(?<=[?&])(password=)[^&\s]+")  # In a URL.


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy, and is safe to show.

    >>> rowcast.train(PENGUINS, "specis")
    Traceback (most recent call last):
    rowcast.errors.InputError: There is no column "specis" in "penguins.csv". Did you mean "species"?
    """

    def __init__(self, *parts: str | Setting) -> None:
        self.message = Message(*(_hidden(part) if type(part) is str else part for part in parts))
        super().__init__(self.message)


class LimitError(InputError):
    """The input is past one of the limits in `rowcast.limits`."""


class NoRowsError(InputError):
    """A table has its column names, and nothing more."""


def _hidden(text: str) -> str:
    return _PASSWORD.sub(r"\1\2***", text)


def quoted(text: object) -> str:
    """A user's text, short and on one line, for use inside a message."""
    shown = "".join(character if character.isprintable() else " " for character in _hidden(str(text)[:1000])[:61])
    return f'"{shown[:57]}..."' if len(shown) > 60 else f'"{shown}"'


def listed(names: Sequence[object], last: str = "and", most: int = 6) -> str:
    """Names as a person lists them: "a", "b" and "c"."""
    shown = [quoted(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most} more")
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
