"""How to join and summarise related tables. It is plain data in the model, and holds none of their rows."""

from typing import Literal, NamedTuple

from pydantic import BaseModel

from rowcast.columns.base import AnyField

MAIN = "main"
AND = "\x1f"  # Between the columns of a key, or of a date, that has several.
Period = Literal["day", "week", "month", "quarter", "year"]
OfTimes = Literal[
    "count", "count_trend", "count_weekly", "days", "months", "hour", "weekend",
    "recency", "age", "gap", "longest_gap", "irregularity", "overdue",
]  # fmt: skip
OfNumbers = Literal[
    "sum", "sum_trend", "daily", "mean", "weighted", "typical", "fading_typical", "trend",
    "min", "max", "spread", "first", "last",
]  # fmt: skip
# A share is of all events, and a part is of all time. With no operand, these and a fading sum count the events.
Statistic = OfTimes | OfNumbers | Literal["share", "part", "fading", "distinct", "value"]


def key_columns(key: str) -> list[str]:
    return key.split(AND) if key else []


class Coverage(BaseModel):
    """How the training export lay around the as-of times, in seconds."""

    silence: float  # The longest that the whole table usually went without a row.
    depth: float  # How far back it reached.
    keys: int


class Join(BaseModel):
    """A lookup gives each of its parent's rows one row. Events are any number of rows, which are summarised."""

    table: str
    key: str  # Empty, like `parent_key`, for dated rows that bear on every main row, as the weather does.
    parent: int | None  # An earlier join, or None for the main table.
    parent_key: str
    role: Literal["lookup", "events"]
    time: str | None = None  # The column that dates its rows. If `fields` has no reader for it, it holds numbers.
    period: Period | None = None  # What a date there stands for, if it has no time of day.
    fields: dict[str, AnyField] = {}  # The readers of its numbers and dates.
    coverage: Coverage | None = None


class Operand(NamedTuple):
    join: int
    column: str


class Condition(BaseModel, frozen=True):
    """Which events count. It has one of the four tests."""

    operand: Operand
    category: str | None = None
    above: float | None = None
    below: float | None = None
    same_as: tuple[int | None, str] | None = None  # A column of one of the main table's lookups, or of itself.


class Summary(BaseModel):
    """One added column."""

    name: str
    join: int
    statistic: Statistic
    operands: list[Operand] = []  # Two are multiplied. A date counts as the days from it to the row's own time.
    where: Condition | None = None
    window: float | None = None  # Seconds before the as-of time, or a half-life. None for all earlier rows.

    @property
    def columns(self) -> list[Operand]:
        """All that it reads of related tables."""
        if not self.where:
            return self.operands
        join, name = self.where.same_as or (None, "")
        return [*self.operands, self.where.operand, *([] if join is None else [Operand(join, name)])]


class Recipe(BaseModel):
    as_of: AnyField | None = None
    step: float | None = None  # Where times are counted, as in "day 120", the seconds in one.
    joins: list[Join]
    summaries: list[Summary] = []

    def lineage(self, index: int | None) -> list[int]:
        """A join and those that lead to it, itself first."""
        return [] if index is None else [index, *self.lineage(self.joins[index].parent)]

    def anchor(self, index: int) -> int | None:
        """The nearest events above a join, or None if only lookups lie between it and the main table."""
        return next((at for at in self.lineage(index)[1:] if self.joins[at].role == "events"), None)

    def is_dated(self, index: int) -> bool:
        return any(self.joins[at].time for at in self.lineage(index))

    def used(self) -> list[int]:
        """The joins that some summary needs."""
        direct = {at for one in self.summaries for at in (one.join, *(operand.join for operand in one.columns))}
        return sorted({at for index in direct for at in self.lineage(index)})

    def main_columns(self) -> list[str]:
        keys = [
            name
            for at in self.used()
            if self.joins[at].parent is None
            for name in key_columns(self.joins[at].parent_key)
        ]
        compared = [one.where.same_as for one in self.summaries if one.where and one.where.same_as]
        keys += [name for join, name in compared if join is None]
        dated = self.as_of is not None and any(map(self.is_dated, self.used()))
        return list(dict.fromkeys([*keys, *([self.as_of.name] if self.as_of and dated else [])]))

    def tables(self) -> dict[str, list[str]]:
        """The columns that are needed of each related table."""
        needed: dict[str, list[str]] = {}
        for join in (self.joins[at] for at in self.used()):
            needed.setdefault(join.table, []).extend([*key_columns(join.key), *key_columns(join.time or "")])
            if join.parent is not None:
                needed[self.joins[join.parent].table].extend(key_columns(join.parent_key))
        for operand in (operand for one in self.summaries for operand in one.columns):
            needed[self.joins[operand.join].table].append(operand.column)
        return {table: list(dict.fromkeys(columns)) for table, columns in needed.items()}

    def only(self, names: set[str]) -> "Recipe":
        """With those summaries alone, and no reader that they do not need."""
        kept = self.model_copy(update={"summaries": [one for one in self.summaries if one.name in names]})
        needed = kept.tables()
        kept.joins = [
            join.model_copy(
                update={
                    "fields": {name: one for name, one in join.fields.items() if name in needed.get(join.table, ())}
                }
            )
            for join in self.joins
        ]
        return kept
