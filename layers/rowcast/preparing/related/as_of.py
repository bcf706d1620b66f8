"""The as-of column, and what it means for the way in which related tables tell time."""

import re
from collections.abc import Sequence

from rowcast.columns.base import Field
from rowcast.errors import InputError, quoted
from rowcast.messages import Setting
from rowcast.preparing.related import times
from rowcast.preparing.related.joins import as_setting
from rowcast.preparing.related.profiles import Profile, bare
from rowcast.related.recipe import Recipe
from rowcast.tables.table import name_words

_AS_OF = re.compile(
    r"(as ?of|as at|snapshot|cut ?off|prediction|scoring|reference|observation|stichtag)( ?(date|time|day|at))?"
)


def as_of_column(main: Profile, given: str | None, target: str) -> str | None:
    """Only a name makes it evident: a table's one date may as well be the day on which the customer left."""
    if given is not None:
        return main.table.names[main.table.position(given)]
    evident = [name for name in main.dates if _AS_OF.fullmatch(" ".join(name_words(name))) and name != target]
    return evident[0] if len(evident) == 1 else None


def find_numbered_times(main: Profile, as_of: str, tables: Sequence[Profile]) -> float | None:
    """Dates the tables that have numbers for it. Where time is counted, returns the seconds in one step."""
    moments = None if any(one.dates for one in tables) else main.sampled_numbers().get(as_of)
    for table in (one for one in tables if not one.dates):
        if moments is None:
            table.numbered_time = times.calendar_parts(table.sampled_numbers())
        else:
            table.count_time(as_of, moments)
    return None if moments is None else times.step_of(as_of)


def as_of_reader(main: Profile, recipe: Recipe, name: str | None, target: str) -> Field | None:
    if name is not None:
        dates = main.date_field(name)
        if name == target or dates.values.missing().mean() > 0.5 or getattr(dates.field, "is_clock", False):
            raise InputError(f"Column {quoted(name)} holds no as-of dates. Name another with ", Setting("as_of"), ".")
        return bare(dates.field)
    if dated := next((join for join in recipe.joins if join.time), None):
        dates_here = [name for name in main.dates if name != target]
        raise InputError(
            f"{quoted(dated.table)} is dated by {quoted(dated.time)}, and rows from after a prediction would give its "
            "answer away. Say which column has the as-of time, when each prediction is made: ",
            *([] if dates_here else ["add one, and name it with "]),
            Setting("as_of", dates_here[0] if dates_here else None),
            ". If all its rows are known beforehand, use ",
            Setting("join", [as_setting(recipe, dated.model_copy(update={"time": None}))]),
            ".",
        )
    return None
