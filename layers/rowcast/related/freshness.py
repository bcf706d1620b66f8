"""Whether an export covers the time before the as-of dates as training's did. If not, everyone would look lapsed."""

from collections.abc import Iterator

import numpy as np

from rowcast.errors import counted, listed, quoted
from rowcast.related.keys import NONE
from rowcast.related.recipe import Coverage, key_columns
from rowcast.related.summarising import Batch
from rowcast.tables.parsing.dates import DAY, iso_text

HOUR = 3600
_SHORTER = 0.75
_FEW_KEYS = 20  # The rows of so few owners were picked for them, and are no export of the whole table.


def coverage_of(batch: Batch, join: int) -> Coverage | None:
    history = batch.history(join)
    times, as_of = np.unique(history.events.times), history.as_of[~np.isnan(history.as_of)]
    if not history.is_dated or len(times) < 2:
        return None
    silence = float(np.quantile(np.diff(times), 0.99))
    every = batch.linked.events(join).times
    every = np.unique(every[~np.isnan(every)])
    waited = as_of - every[(every.searchsorted(as_of) - 1).clip(0)]
    return Coverage(
        silence=HOUR * np.ceil(max(silence, float(np.quantile(waited, 0.95))) / HOUR),
        depth=DAY * np.floor(max(0, float(np.quantile(as_of, 0.1)) - times[0]) / DAY),
        keys=len(np.unique(history.timeline.codes)),
    )


def warnings_on(batch: Batch) -> Iterator[str]:
    """They name nothing that differs between the parts of one file, so that each is said once."""
    recipe, as_of = batch.linked.recipe, batch.view.times
    if recipe.as_of and np.isnan(as_of).any():
        yield f"Some rows have no date in {quoted(recipe.as_of.name)}, so dated tables say nothing about them."
    for index in recipe.used():
        join, name = recipe.joins[index], quoted(recipe.joins[index].table)
        if not batch.linked.table(index).table.rows:
            yield f"{name} has no rows, so every row is answered as having none there."
            continue
        alike = [batch.linked.times(at) for at in recipe.used() if recipe.joins[at].table == join.table]
        if join.time and (undated := int(np.all([np.isnan(times) for times in alike], axis=0).sum())):
            columns = listed(key_columns(join.time), "or")
            yield f"Left out {counted(undated, 'row')} of {name}, with no date in {columns}."
        if (
            join.key
            and recipe.anchor(index) is None
            and len(as_of) >= _FEW_KEYS
            and (batch.view.codes(index) == NONE).all()
        ):
            yield f"No {quoted(join.parent_key)} of these rows is in {name}. If some should be, check that export."
        if join.coverage and np.isfinite(as_of).any():
            yield from _on_coverage(batch, index, join.coverage)


def _on_coverage(batch: Batch, index: int, before: Coverage) -> Iterator[str]:
    recipe, (_, times, root) = batch.linked.recipe, batch.linked.events(index)
    keys, name = len(batch.linked.keys(root).values), quoted(recipe.joins[index].table)
    if keys < min(_FEW_KEYS, before.keys) or np.isnan(times).all():
        return
    as_of, first, last = batch.view.times[~np.isnan(batch.view.times)], float(np.nanmin(times)), float(np.nanmax(times))
    slack = 2 * before.silence * max(1, before.keys / keys)
    if np.mean(as_of - last > slack) > 0.1:
        yield (
            f"{name} is staler than in training: it ends on {_day(last, recipe.step)}, well before the as-of time, so "
            "rows will look more lapsed than they are. Export it again."
        )
    windows = [one.window or np.inf for one in recipe.summaries if one.join == index and one.statistic != "value"]
    needed = min(before.depth, max(windows, default=0))
    if needed and np.median(as_of) - first < _SHORTER * needed - slack:
        yield (
            f"{name} is shorter than in training: it starts on {_day(first, recipe.step)}, so counts and sums will be "
            f"too low. Export at least the {counted(int(np.ceil(needed / DAY)), 'day')} before the as-of time."
        )


def _day(seconds: float, step: float | None) -> str:
    return f"{seconds // step:.0f}" if step else iso_text(np.floor(seconds))[:10]
