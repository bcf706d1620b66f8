"""The errors that are a user's to fix, and the wording that their messages share."""

from collections.abc import Sequence

from rowcast.messages import Message, Setting


class InputError(ValueError):
    """The input cannot be used. The message names the cause and the remedy, and is safe to show.

    >>> rowcast.train(PENGUINS, "specis")
    Traceback (most recent call last):
    rowcast.errors.InputError: There is no column "specis" in "penguins.csv". Did you mean "species"?
    """

    def __init__(self, *parts: str | Setting) -> None:
        self.message = Message(*parts)
        super().__init__(self.message)


class LimitError(InputError):
    """The input is past one of the limits in `rowcast.limits`."""


def quoted(text: object) -> str:
    """A user's text, short and on one line, for use inside a message."""
    shown = "".join(character if character.isprintable() else " " for character in str(text)[:61])
    return f'"{shown[:57]}..."' if len(shown) > 60 else f'"{shown}"'


def listed(names: Sequence[object], last: str = "and", most: int = 6) -> str:
    """Names as a person lists them: "a", "b" and "c"."""
    shown = [quoted(name) for name in names[:most]]
    if len(names) > most:
        shown.append(f"{len(names) - most} more")
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")
