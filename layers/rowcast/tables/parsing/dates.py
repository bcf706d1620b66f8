"""Dates and times as people write them, as seconds since 1970 in UTC. A time with no zone is taken as UTC."""

import datetime
import math
import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from rowcast.tables.cells import Cell, tidy

DateOrder = Literal["dmy", "mdy", "ymd"]
DAY = 86_400
LONGEST_CLOCK = 10_000 * 3600
_EPOCH = datetime.date(1970, 1, 1).toordinal()
_FIRST, _LAST = -62_135_596_800, 253_402_300_799  # The seconds at which the calendar starts and ends.
_SERIAL_OF_EPOCH = 25_569  # Spreadsheets count days from 30 December 1899.

_MONTH_NAMES = (
    "january januar janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mars marzo marco maart mrz mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
}
_ZONES = {"z": 0, "utc": 0, "gmt": 0, "bst": 1, "cet": 1, "cest": 2, "eet": 2, "eest": 3, "jst": 9, "aest": 10}
_ZONES |= {"aedt": 11, "est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7}
_CLOCK = re.compile(
    r"(?:^|(?<=\d)t|,? (?:at )?)(?P<hour>\d{1,4}):(?P<minute>[0-5]\d)(?::(?P<second>[0-6]\d(?:[.,]\d+)?))?"
    rf" ?(?:(?P<half>[ap])\.?m\.?)? ?(?P<zone>{'|'.join(_ZONES)})? ?(?:(?P<sign>[-+])(?P<h>\d\d?):?(?P<m>\d\d)?)?"
    r"(?P<year> \d{4})?(?: \([a-z ]+\)|\[[a-z_/]+\])?$"
)
_RESPELLINGS = [  # Rarer forms, each into a usual one.
    (re.compile(pattern), usual)
    for pattern, usual in (
        (r"^(\d{4})(\d\d)(\d\d)[t _](\d\d):?(\d\d):?(\d\d)", r"\1-\2-\3 \4:\5:\6"),  # 20240131T093000
        (r"^(\d+) ?[年년] ?(\d+) ?[月월] ?(\d+) ?[日일]", r"\1-\2-\3"),
        (r"(?<=[-/.]\d{4})(?::| - )(?=\d\d?:)", " "),
        (r"(?<=[a-z]{3}\d{4}):|(?<=^\d{4}-\d\d-\d\d)-", " "),  # 31jan2024:09:30:00, 2024-01-31-09.30.00
        (r" uhr$|(?<=[ap]\.) (?=m\.$)", ""),
        (r"^(\d{1,3}) days?,? (\d\d?):", lambda match: f"{24 * int(match[1]) + int(match[2])}:"),
        (r"^pt(?=\d)(?:(\d+)h)?(?:(\d\d?)m)?(?:(\d\d?)s)?$", lambda match: "{}:{:0>2}:{:0>2}".format(*match.groups(0))),
        (r"^q([1-4])[ /-]?(\d{4})$", r"\2q\1"),
        (r"^(\d{4})[ /-]?q([1-4])$", lambda match: f"{match[1]}-{3 * int(match[2]) - 2:02}"),  # Its first month.
        (r"^(\d{4})m(\d\d)$", r"\1-\2"),
        (r"^(\d{4})-?w(\d\d)$", lambda match: _monday(int(match[1]), int(match[2]))),
        (r"^([0-5]?\d):(\d\d[.,]\d+)$", lambda match: f"0:{match[1]:0>2}:{match[2]}"),  # A stopwatch's 1:02.45.
        (r"(?<=\d\d),? (\d\d?)\.(\d\d)\.(\d\d)", r" \1:\2:\3"),  # 09.30.00, after a date.
        (r"(?<=\d\d),? (\d\d?)[.h](\d\d)\b(?!\.)", r" \1:\2"),
        (r"(?<=\d\d) (\d\d?) ?(?=[ap]m$)", r" \1:00 "),
        (r"^([a-z]{3,9})[-'](\d\d)$", r"1 \1 \2"),  # Jan-24, as spreadsheets write a month.
    )
]
_NUMERIC = re.compile(r"(\d{1,4})([-/.]) ?(\d\d?)\2 ?(\d{1,4})\.?")
_YEAR_MONTH = re.compile(r"((?:19|20)\d\d)[-/](\d\d)|(\d\d?)/((?:19|20)\d\d)")
_FILLER = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b")
_ISO = re.compile(r"\d{4}-\d\d-\d\d")


class ShortYears(NamedTuple):
    """How to read a year of two digits."""

    first: bool = False  # Whether 24-11-20 is in 2024.
    since: int = 1950  # The first of the hundred years that it may stand for.

    def full(self, digits: str) -> int:
        return int(digits) if len(digits) > 2 else self.since + (int(digits) - self.since) % 100


_USUAL_YEARS = ShortYears()


class Spelled(NamedTuple):
    """An instant read both ways. Either is None where the spelling rules it out; 01/02/2024 has both."""

    day_first: float | None
    month_first: float | None

    @property
    def shows(self) -> DateOrder | None:
        """The order that this spelling proves."""
        return "dmy" if self.month_first is None else "mdy" if self.day_first is None else None

    @property
    def ambiguous(self) -> bool:
        return self.shows is None and self.day_first != self.month_first

    def value(self, order: DateOrder | None) -> float:
        value = self.month_first if (self.shows or order) == "mdy" else self.day_first
        return math.nan if value is None else value


def spelled_date(cell: Cell, years: ShortYears = _USUAL_YEARS) -> Spelled | None:
    """The date or time of day in a cell, or None if it holds none."""
    if not isinstance(cell, str) or not 4 <= len(cell) <= 80:
        return None
    if _ISO.match(cell):
        try:
            moment = datetime.datetime.fromisoformat(cell)
            seconds = moment.replace(tzinfo=moment.tzinfo or datetime.UTC).timestamp()
            return Spelled(seconds, seconds)
        except ValueError:
            pass  # Not ISO after all: "2024-01-31 3:00 PM".
    text = tidy(cell).casefold()
    if spelled := _spelled(text, years):
        return spelled
    respelled = text
    for pattern, usual in _RESPELLINGS:
        respelled = pattern.sub(usual, respelled)
    return None if respelled == text else _spelled(respelled, years)


def _spelled(text: str, years: ShortYears) -> Spelled | None:
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", text))
    seconds = 0.0
    if clock := _CLOCK.search(text):
        if int(clock["hour"]) > 24 and clock.start():  # Alone, it is a length of time.
            return None
        seconds, text = _seconds(clock), text[: clock.start()] + (clock["year"] or "")
        if not text:
            return Spelled(seconds, seconds)
    first, second = (None if day is None else day * DAY + seconds for day in _days(text, years))
    return None if first is None and second is None else Spelled(first, second)


def from_number(number: float) -> float:
    """The instant that a number in a date column stands for; their ranges do not overlap in living memory."""
    if 19000101 <= number <= 21001231:
        day = _day(int(number) // 10_000, int(number) // 100 % 100, int(number) % 100)
        return math.nan if day is None else day * DAY
    if 0 <= number < 1:
        return round(number * DAY)  # A spreadsheet's time of day.
    if 3000 < number < 80_000:
        return from_serial(number)
    return number if 1e8 < number < 5e9 else number / 1000 if 1e11 < number < 5e12 else math.nan


def from_serial(days: float) -> float:
    return round((days - _SERIAL_OF_EPOCH) * DAY)


def clock_from_number(number: float) -> float:
    """A spreadsheet's fraction of a day, or the seconds that a stored length of time becomes."""
    return round(number * DAY) if 0 <= number < 1 else number if 1 <= number < LONGEST_CLOCK else math.nan


def moment_of(seconds: float) -> datetime.datetime:
    return datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=min(max(round(seconds), _FIRST), _LAST))


def iso_text(seconds: float) -> str:
    return moment_of(seconds).isoformat(" ").removesuffix(" 00:00:00")


def text_in_words(seconds: float) -> str:
    """As in "3 November 2024, 09:30", which nobody can take for another day."""
    moment, time = moment_of(seconds), iso_text(seconds)[11:].removesuffix(":00")
    month = _MONTH_NAMES[moment.month - 1].split()[0].title()
    return f"{moment.day} {month} {moment.year}" + (f", {time}" if time else "")


def clock_text(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60:02}:{minutes % 60:02}:{second:02}"


def _seconds(clock: re.Match[str]) -> float:
    hour = int(clock["hour"])
    if clock["half"]:
        hour = hour % 12 + 12 * (clock["half"] == "p")
    offset = _ZONES.get(clock["zone"], 0) * 60
    if clock["sign"]:
        offset += (int(clock["h"]) * 60 + int(clock["m"] or 0)) * (-1 if clock["sign"] == "-" else 1)
    return (hour * 60 + int(clock["minute"]) - offset) * 60 + float((clock["second"] or "0").replace(",", "."))


@lru_cache(maxsize=20_000)  # Times differ from row to row, but their days repeat.
def _days(text: str, years: ShortYears) -> tuple[int | None, int | None]:
    """Days since 1970, read day first and month first."""
    text = _FILLER.sub("", text).strip()
    if numeric := _NUMERIC.fullmatch(text):
        a, mark, b, c = numeric.groups()
        if len(a) == 4 or (years.first and len(a) == 2 and len(c) <= 2):
            day = _day(years.full(a), int(b), int(c))
            return day, day
        if len(c) not in (2, 4) or (mark == "." and len(a + b + c) < 6):  # 1.2.10 is a version.
            return None, None
        day_first, month_first = _day(years.full(c), int(b), int(a)), _day(years.full(c), int(a), int(b))
        return (day_first, day_first) if mark == "." and day_first is not None else (day_first, month_first)
    if month_only := _YEAR_MONTH.fullmatch(text):
        day = _day(int(month_only[1] or month_only[4]), int(month_only[2] or month_only[3]), 1)
    else:
        day = _named_month_day(text, years)
    return day, day


def _named_month_day(text: str, years: ShortYears) -> int | None:
    words, numbers = re.findall(r"[^\W\d]+", text), re.findall(r"\d+", text)
    if len(words) != 1 or words[0] not in _MONTHS or not 1 <= len(numbers) <= 2:
        return None
    if len(numbers) == 1:
        return _day(int(numbers[0]), _MONTHS[words[0]], 1) if len(numbers[0]) == 4 else None
    day, year = reversed(numbers) if len(numbers[0]) == 4 else numbers
    return _day(years.full(year), _MONTHS[words[0]], int(day))


def _monday(year: int, week: int) -> str:
    try:
        return datetime.date.fromisocalendar(year, week, 1).isoformat()
    except ValueError:
        return ""


def _day(year: int, month: int, day: int) -> int | None:
    try:
        return datetime.date(year, month, day).toordinal() - _EPOCH
    except (ValueError, OverflowError):
        return None
