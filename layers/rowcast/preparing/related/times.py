"""Times that are not plain dates: numbers that spell or count them, and dates that stand for a longer period."""

from collections.abc import Mapping

import numpy as np

from rowcast.preparing.keys import NUMBER_WORDS
from rowcast.related.clocks import INSTANT, MONTHS, PARTS, end_of
from rowcast.related.recipe import AND, Period
from rowcast.tables.columns import Floats
from rowcast.tables.parsing.dates import DAY
from rowcast.tables.table import name_key, name_words

_STEPS = {"year": 365 * DAY, "quarter": 91 * DAY, "month": 30 * DAY, "week": 7 * DAY, "day": DAY, "hour": 3600}
_UNITLESS = {"date", "time", "timestamp", "period", "step"}
_FILLERS = {*NUMBER_WORDS, "id", "fiscal", "calendar"}
_LEAST_PERIODS = 3


def spells_dates(numbers: Floats) -> bool:
    """As 20240601 does."""
    if not len(numbers) or np.any((numbers < 19_500_101) | (numbers > 20_991_231) | (numbers % 1 > 0)):
        return False
    months, days = numbers // 100 % 100, numbers % 100
    return len(np.unique(numbers // 100)) > 1 and bool(
        np.all((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31))
    )


def is_unix_time(numbers: Floats) -> bool:
    """Seconds or milliseconds since 1970, in the years 2001 to 2039."""
    return len(numbers) > 0 and any(1e9 * unit <= numbers.min() <= numbers.max() < 2.2e9 * unit for unit in (1, 1000))


def period_of(name: str, times: Floats, may_be_long: bool) -> Period | None:
    """What each of these dates stands for, if they have no time of day. Firsts of months are those months."""
    times = times[~np.isnan(times)]
    if not len(times) or np.mean(times % DAY == 0) <= 0.5:
        return None
    different, words = np.unique(times), set(name_words(name))
    if may_be_long and len(different) >= _LEAST_PERIODS and not words & {"end", "ending", "ended", "effective"}:
        for period in MONTHS:
            if np.all(np.round(end_of(different - DAY, period) + INSTANT) == different):
                return period
        if "week" in words and not np.any(np.diff(different) % (7 * DAY)):
            return "week"
    return "day"


def calendar_parts(numbers: Mapping[str, Floats]) -> str | None:
    """The columns, among these, that hold a year and perhaps its month and day."""
    bare = {" ".join(word for word in name_words(name) if word not in _FILLERS): name for name in numbers}
    found = []
    for part, (least, most) in zip(PARTS, [(1900, 2100), (1, 12), (1, 31)], strict=True):
        if part not in bare or not least <= numbers[bare[part]].min() <= numbers[bare[part]].max() <= most:
            break
        found.append(bare[part])
    return AND.join(found) or None


def step_of(as_of: str) -> float:
    """The seconds that one step of a counted time stands for."""
    return next((_STEPS[word] for word in name_words(as_of) if word in _STEPS), DAY)


def counting_columns(numbers: Mapping[str, Floats], as_of: str, moments: Floats) -> list[str]:
    """The columns, among these, that count time as the as-of column does."""
    units = set(name_words(as_of)) & set(_STEPS) or set(_STEPS)

    def fits(name: str) -> bool:
        words, values = set(name_words(name)) - _FILLERS, numbers[name]
        is_named = name_key(name) == name_key(as_of) or bool(words & {*units, "date"}) or {*words} <= _UNITLESS
        slack = np.ptp(values)
        is_near = values.min() - slack <= np.nanmedian(moments) <= values.max() + slack
        return bool(words and is_named and is_near and not words & {"of", "per"} - set(name_words(as_of)))

    return list(filter(fits, numbers))
