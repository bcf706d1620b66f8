"""How many cases each row stands for: by the column that the user named, or because the table is one of counts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from rowcast.columns.base import Field, Typed
from rowcast.errors import InputError, counted, quoted
from rowcast.messages import Message, Setting
from rowcast.preparing.target import LEAST_ROWS
from rowcast.tables.columns import Floats, Integers
from rowcast.tables.hashing import of_columns
from rowcast.tables.table import name_words

_COUNT_WORDS = frozenset({"count", "counts", "n", "freq", "frequency", "cases", "total", "number", "weight", "anzahl"})
_MOST_COLUMNS, _JUDGED_ROWS = 20, 5000
_BOTH_OUTCOMES = 0.1  # The least share of rows whose combination was already there, with another outcome.
_UNEVEN = 0.4  # The least deviation, over the mean, of counts that no name gives away.
_MEASURE_VARIETY = 12
_PIECES, _LEAST_PIECES_A_ROW = 20_000, 10


@dataclass(frozen=True)
class Weighting:
    field: Field
    weights: Floats  # As the column has them.
    is_named: bool  # By the user.
    are_counts: bool  # Whether the table has one row for each combination and outcome.
    derived: list[str]  # Other columns of such a table that describe the count, such as its share.

    @property
    def reasons(self) -> dict[str, str]:
        """Why these columns are no inputs."""
        derived = dict.fromkeys(self.derived, f"like {quoted(self.field.name)}, it describes many cases at once")
        return {self.field.name: "it says how many cases a row stands for", **derived}

    @property
    def warnings(self) -> list[str]:
        name = self.field.name
        found = f"Each row seems to stand for as many cases as {quoted(name)} says. If that is an input, train with "
        return [] if self.is_named else [Message(found, Setting("types", {name: "number"}), ".")]

    def cases(self, y: Integers) -> tuple[Integers, Floats]:
        """The rows to learn from, and their weights. A row of weight 0 is not among them.

        A count's cases are independent, so it is shared out at random over copies of its row, which may fall in any
        folds. Other weights are scaled to a mean of 1, since a survey's row for a thousand people is still one answer.
        """
        weights, rows = self.weights, np.flatnonzero(self.weights)
        if (len(rows) < LEAST_ROWS and not self.are_counts) or len(np.unique(y[rows])) < 2:
            raise InputError(
                f"Too few rows, or those of only one class, have a weight above zero in {quoted(self.field.name)}. "
                "Add rows, or mend the weights."
            )
        if not self.are_counts:
            return rows, weights[rows] / weights[rows].mean()
        counts, most = weights[rows].astype(np.int64), max(_LEAST_PIECES_A_ROW, _PIECES // len(rows))
        random = np.random.default_rng(0)
        pieces = [random.multinomial(n, np.full(most, 1 / most)) if n > most else np.ones(n) for n in counts.tolist()]
        rows, shares = np.repeat(rows, counts.clip(max=most)), np.concatenate(pieces).astype(np.float64)
        return rows[shares > 0], shares[shares > 0]


def checked_weights(field: Field, values: np.ndarray) -> Floats:
    if bad := int(np.count_nonzero(~(np.isfinite(values) & (values >= 0)))):
        raise InputError(
            f"Column {quoted(field.name)} has no number of 0 or more in {counted(bad, 'row')}, so it cannot be the ",
            Setting("weight"),
            ". Fill those cells in.",
        )
    return values.astype(np.float64)


def find_weighting(
    columns: Sequence[Typed], y: Integers, named: Sequence[str], kept: Collection[str]
) -> Weighting | None:
    """`named` has the user's column, if any. Those in `kept` are inputs, whatever they look like."""
    for column in sorted(columns, key=lambda one: not _is_named_a_count(one)):
        if column.name in named:
            weights = checked_weights(column.field, column.values.array)
            derived = _as_counts(column, columns, y, sure=True)
            return Weighting(column.field, weights, True, derived is not None, derived or [])
        if named or column.name in kept:
            continue
        if (derived := _as_counts(column, columns, y, _is_named_a_count(column))) is not None:
            return Weighting(column.field, column.values.array, False, True, derived)
    return None


def _is_named_a_count(column: Typed) -> bool:
    return bool(_COUNT_WORDS.intersection(name_words(column.name)))


def _as_counts(column: Typed, columns: Sequence[Typed], y: Integers, sure: bool) -> list[str] | None:
    """If the column counts the cases of each combination and outcome, the other columns that go with the count."""
    if column.field.kind != "number" or not 2 <= len(columns) <= _MOST_COLUMNS:
        return None
    counts = column.values.array[:_JUDGED_ROWS]
    if not _are_whole(counts) or (not sure and counts.std() <= _UNEVEN * counts.mean()):
        return None
    others = [one for one in columns if one is not column]
    if _lists_each_once(others, y, 3 if sure else 6):
        return [] if _are_whole(column.values.array) else None
    measures = [one.name for one in others if one.field.kind == "number" and one.field.variety > _MEASURE_VARIETY]
    others = [one for one in others if one.name not in measures]
    return (
        measures
        if sure and measures and others and _lists_each_once(others, y, 6) and _are_whole(column.values.array)
        else None
    )


def _are_whole(counts: np.ndarray) -> bool:
    return bool(np.all((counts >= 0) & (counts < 2**53) & (counts == np.floor(counts))))


def _lists_each_once(columns: Sequence[Typed], y: Integers, least_by_chance: int) -> bool:
    """Whether no combination and outcome repeats, though chance would repeat some, and combinations alone do."""

    def repeats(arrays: Sequence[np.ndarray]) -> int:
        return len(arrays[0]) - len(np.unique(of_columns(arrays)))

    arrays = [array[:_JUDGED_ROWS] for array in (*(one.values.array for one in columns), y)]
    if repeats(arrays[:-1]) < _BOTH_OUTCOMES * len(arrays[0]) or repeats(arrays):
        return False
    random = np.random.default_rng(0)
    return bool(
        np.mean([repeats([random.choice(one, len(one)) for one in arrays]) for _ in range(5)]) >= least_by_chance
    )
