"""Keeping a spreadsheet from running a user's text as a formula when it opens a CSV file."""

import re
from functools import cache

from rowcast.errors import counted, quoted
from rowcast.tables.parsing.numbers import spelled_number

_FORMULA = re.compile(r"\s*(=.|[-+@].*[^\W\d_])", re.DOTALL)
_TEXT_CONSTANT = re.compile(r'="[\w .-]*"')  # How exports keep the zeros of 00412. It runs nothing.


def may_hold_formula(cells: str, separators: str) -> bool:
    """Whether some unquoted cells, each ended by one of `separators`, are worth a look one by one."""
    return bool(_suspect_pattern(separators).search(cells))


@cache
def _suspect_pattern(separators: str) -> re.Pattern[str]:
    separators = re.escape(separators)
    letter, space = rf"[^{separators}\s]", rf"[^{separators}\S]"
    starts_cell = rf"(?<!{letter}.)(?<!{letter}{space}.)"
    is_number = rf"(?<=[-+])[\d.,]*(?:[{separators}]|\Z)"
    return re.compile(rf"[-+=@]{starts_cell}(?!{is_number})")


class FormulaGuard:
    """Puts an apostrophe, which spreadsheets read as "this is text", before what they would run."""

    def __init__(self) -> None:
        self._guarded = 0
        self._first = ""

    def __call__(self, text: str, times: int = 1) -> str:
        """`times` is the number of cells that hold the text."""
        if not _FORMULA.match(text) or _TEXT_CONSTANT.fullmatch(text):
            return text
        if text.lstrip()[0] != "=" and spelled_number(text):
            return text
        self._guarded, self._first = self._guarded + times, self._first or text
        return f"'{text}"

    def warnings(self) -> list[str]:
        if not self._guarded:
            return []
        return [
            f"An apostrophe was put before the text of {counted(self._guarded, 'cell')}, such as "
            f"{quoted(self._first)}, so that no spreadsheet runs it as a formula. An xlsx result needs none."
        ]
