"""Which summaries become columns: the most promising, whatever the labels, and any others that clearly help."""

from collections.abc import Callable, Collection, Iterator, Sequence

import numpy as np

from rowcast.preparing.examples import Examples
from rowcast.preparing.related.candidates import Proposer
from rowcast.preparing.related.menus import SPARE
from rowcast.preparing.related.profiles import sampled
from rowcast.related.joining import Indexed
from rowcast.related.recipe import Summary
from rowcast.related.summarising import Batch
from rowcast.tables.columns import Column, Floats, Integers, Numeric
from rowcast.tables.table import Table, name_key

Offer = Callable[[Integers], Iterator[tuple[str, Floats]]]  # Named columns, for those rows of the table.
Search = Callable[[Examples, Offer], list[str]]  # The names of those that add to what the examples say.

_LEAST_COLUMNS, _MOST_COLUMNS = 24, 130
_ALIKE = 0.98  # The rank correlation from which a summary adds nothing to an earlier one.
_MOST_OFFERED = 2000
_MOST_WORK = 3e8  # Events read in making what is offered, which takes a few seconds.
_REREADING = 0.1  # The work of adding an event to one more window, against that of reading it.
_SUBSET = 0.25  # Of the events, the share that a condition is taken to leave.


class Choice:
    def __init__(self, batch: Batch, proposer: Proposer, is_classic: bool) -> None:
        self._batch, self._is_classic, main = batch, is_classic, batch.main.table
        found = [one for index in range(len(batch.linked.recipe.joins)) for one in proposer.candidates(index)]
        room = int(np.clip(np.sqrt(main.rows), _LEAST_COLUMNS, _MOST_COLUMNS))
        room += sum(one.summary.statistic == "value" and one.rank < 2 for one in found) // 2
        named: dict[str, Summary] = {}
        promising: list[Summary] = []
        for rank, summary in sorted(found, key=lambda one: one.rank):
            if main.matches(summary.name):
                summary.name += " (related)"
            is_wanted = len(named) < 1.5 * _LEAST_COLUMNS or rank <= np.log10(main.rows) - 1
            if named.setdefault(name_key(summary.name), summary) is summary and is_wanted and rank < SPARE:
                promising.append(summary)
        self.summaries: list[Summary] = []
        self._columns: list[Column] = []
        self._take_different(promising, room)
        taken = {one.name for one in self.summaries}
        self._spare = [one for one in named.values() if one.name not in taken and one.statistic != "value"]

    def widened(self) -> Table:
        return self._batch.widened(self.summaries, self._columns)

    def drop_comparisons(self, refused: Collection[str]) -> bool:
        """A column that is no input, as a copy of the label is not, must not get in by "the same status" either.

        Returns whether any summary was dropped.
        """
        barred: set[tuple[int | None, str]] = {(None, name) for name in refused}
        barred |= {one.operands[0] for one in self.summaries if one.statistic == "value" and one.name in refused}

        def is_fair(summary: Summary) -> bool:
            return not summary.where or summary.where.same_as not in barred

        before, self._spare = len(self._columns), list(filter(is_fair, self._spare))
        self._columns = [column for one, column in zip(self.summaries, self._columns, strict=True) if is_fair(one)]
        self.summaries = list(filter(is_fair, self.summaries))
        return len(self._columns) < before

    def extend(self, search: Search, examples: Examples, excluded: Collection[str]) -> bool:
        """Whether the search added any."""
        barred = set(map(name_key, excluded))
        spare = {one.name: one for one in self._spare if name_key(one.name) not in barred}
        helpful = [spare[name] for name in search(examples, lambda rows: self._offered(list(spare.values()), rows))]
        before = len(self.summaries)
        for summary, column in zip(helpful, self._batch.columns(helpful), strict=True):
            if self._is_usable(column):
                self.summaries.append(summary)
                self._columns.append(column)
        return len(self.summaries) > before

    def _take_different(self, summaries: Sequence[Summary], room: int) -> None:
        """As many as there is room for, less those that are constant or say what an earlier one does."""
        rows = sampled(np.arange(self._batch.main.table.rows), 3000)
        ranks, waiting = np.zeros((0, len(rows))), summaries[: 2 * room]
        while waiting and (left := room - len(self.summaries)):
            some, waiting = waiting[: left + room // 5], waiting[left + room // 5 :]
            for summary, column in zip(some, self._batch.columns(some), strict=True):
                if len(self.summaries) == room or not self._is_usable(column):
                    continue
                if isinstance(column, Numeric):
                    own = _standard_ranks(column.values[rows])
                    if summary.statistic != "value" and np.abs(ranks @ own).max(initial=0) > _ALIKE:
                        continue
                    ranks = np.vstack([ranks, own])
                self.summaries.append(summary)
                self._columns.append(column)

    def _is_usable(self, column: Column) -> bool:
        """The classic method would drop every row that has no such figure."""
        return column.different() > 1 and not (self._is_classic and "" in column.coded().values)

    def _offered(self, summaries: Sequence[Summary], rows: Integers) -> Iterator[tuple[str, Floats]]:
        """The first of them, as far as a fixed amount of work goes."""
        linked, summaries = self._batch.linked, summaries[:_MOST_OFFERED]
        batch = Batch(linked, Indexed(self._batch.main.table.take(rows)), linked.recipe.as_of is not None)
        work = np.cumsum([self._work(batch, one, rows) for one in summaries])
        for summary, column in batch.each(summaries[: int(work.searchsorted(_MOST_WORK))]):
            assert isinstance(column, Numeric)
            yield summary.name, column.values

    def _work(self, batch: Batch, summary: Summary, rows: Integers) -> float:
        events = len(batch.history(summary.join).timeline.rows)
        reread = self._batch.history(summary.join).count(summary.window)[rows].sum() if summary.operands else 0
        return float(len(rows) + (events + _REREADING * reread) * (_SUBSET if summary.where else 1))


def _standard_ranks(values: Floats) -> Floats:
    ranks = np.searchsorted(np.sort(values), values).astype(np.float64)
    return np.asarray((ranks - ranks.mean()) / (np.linalg.norm(ranks - ranks.mean()) or 1))
