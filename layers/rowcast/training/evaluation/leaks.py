"""Inputs that all but give the answer away. A leak and a true rule look the same, so both scores are reported."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from rowcast.errors import listed, quoted
from rowcast.messages import Message, Setting
from rowcast.model.report import ColumnUse
from rowcast.preparing.agreement import disorder
from rowcast.preparing.examples import Examples
from rowcast.preparing.screening import only_class
from rowcast.tables.columns import Coded, Integers, Mask
from rowcast.tables.values import Values
from rowcast.training.fitting.folds import sample_rows

_LEAST_ROWS, _SAMPLE_ROWS, _COLUMNS, _DATES, _AMOUNTS = 30, 3000, 100, 5, 8
# The disorder below which one column nearly decides the class. Kinds of things often differ plainly in one measure.
_DECISIVE, _DECISIVE_OF_MANY = 0.15, 0.05
_LEANED_ON = 0.1  # The least importance, together, of columns that are worth a doubt.
_MARKED_BY_ONE, _MARKED_BY_ALL, _MARKED_BY_DATE = 0.08, 0.3, 0.5  # Shares of a class.
_SPELLED = 0.8  # The share of a class that a code must mark, to be one of a set that spells the label.
_FEW_VALUES = 12


def suspects(examples: Examples, uses: list[ColumnUse], is_nearly_perfect: bool) -> list[str]:
    """The most important first. `uses` are in that order too."""
    if examples.rows < _LEAST_ROWS:
        return []
    position = {field.name: index for index, field in enumerate(examples.fields)}
    tried = [use.name for use in uses[:_COLUMNS]]
    sample = examples.only([position[name] for name in tried]).take(sample_rows(examples.strata, _SAMPLE_ROWS, 0))
    found = {*_decisive(sample), *_markers(sample), *_late_dates(sample)}
    found |= set(_equal_amounts(sample.only([index for index, name in enumerate(tried) if name not in found])))
    if sum(use.importance for use in uses if use.name in found) < _LEANED_ON:
        found = set()
    if not found and is_nearly_perfect:
        found = _few_that_do_it_all(uses, sample)
    return [name for name in tried if name in found]


def warning(names: list[str], excluded: list[str]) -> str:
    one = len(names) == 1
    what = f"Column {quoted(names[0])} alone nearly decides" if one else f"Columns {listed(names)} nearly decide"
    return Message(
        f"{what} the answer, for all rows or for many. If {'it is' if one else 'they are'} only known after the "
        "outcome, the score is too good to be true: train again with ",
        Setting("exclude", [*excluded, *names]),
        ".",
    )


def _plain(values: Values) -> np.ndarray:
    return values.missing() if isinstance(values.data, Coded) else values.array


def _decisive(sample: Examples) -> Iterator[str]:
    for field, values in zip(sample.fields, sample.values, strict=True):
        if disorder(_plain(values), sample.strata) < (_DECISIVE if sample.stratum_count == 2 else _DECISIVE_OF_MANY):
            yield field.name


def _markers(sample: Examples) -> list[str]:
    """Columns that leave their usual value, or are blank or zero, for one class only: a refund, a one-hot label."""
    y, totals = sample.strata, np.bincount(sample.strata, minlength=sample.stratum_count)
    events: dict[str, Mask] = {}
    codes: dict[str, Mask] = {}
    for field, values in zip(sample.fields, sample.values, strict=True):
        for rows in _marks(values):
            label = only_class(rows, y, totals)
            if label is not None and rows.sum() >= _MARKED_BY_ONE * totals[label]:
                is_code = (
                    sample.stratum_count > 2 and 0 < field.variety <= _FEW_VALUES and not values.missing()[~rows].all()
                )
                kind = codes if is_code else events
                kind[field.name] = kind.get(field.name, rows) | rows

    def marked(kind: dict[str, Mask]) -> Integers:
        return np.bincount(y[np.any([np.zeros(len(y)), *kind.values()], axis=0)], minlength=len(totals))

    of_a_class, of_the_rest = (
        marked(events) / np.maximum(1, totals),
        marked(events).sum() / (len(y) - totals.max() or 1),
    )
    names = list(events) if min(of_a_class.max(), of_the_rest) >= _MARKED_BY_ALL else []
    # Among many classes one often has a trait of its own, as birds have feathers. Codes count only as a whole set.
    unspelled = np.count_nonzero((marked(codes) < _SPELLED * totals) & (totals >= _LEAST_ROWS / 3))
    return (
        names + list(codes)
        if unspelled <= 1 and sample.stratum_count - 1 <= len(codes) <= sample.stratum_count
        else names
    )


def _marks(values: Values) -> Iterator[Mask]:
    data, missing = _plain(values), values.missing()
    if missing.any():
        yield from (missing, ~missing)
    different, counts = np.unique(data[~missing], return_counts=True)
    if len(counts) > 1 and counts.max() > 0.05 * len(data):
        usual = data == different[counts.argmax()]
        yield ~usual & ~missing
        if counts.max() > 5 * np.sort(counts)[-2] or len(counts) == 2:  # A stand-in for "none", and no mere mode.
            yield usual


def _late_dates(sample: Examples) -> Iterator[str]:
    """Dates, or gaps between two, past some point of which there is one class only: the outcome has happened."""
    given = zip(sample.fields, sample.values, strict=True)
    dates = [(field.name, values.array) for field, values in given if field.kind == "date"][:_DATES]
    alone = {name for name, moments in dates if _has_pure_end(moments, sample.strata)}
    yield from alone
    for (one, moments), (other, others) in combinations([date for date in dates if date[0] not in alone], 2):
        if _has_pure_end(moments - others, sample.strata):
            yield one if np.nanmean(moments - others) > 0 else other


def _equal_amounts(sample: Examples) -> Iterator[str]:
    """Pairs that are equal, or differ, for most of one class and for no other: what was paid and what was due."""
    y, totals = sample.strata, np.bincount(sample.strata)
    given = zip(sample.fields, sample.values, strict=True)
    amounts = [(one.name, values.array) for one, values in given if one.kind == "number" and one.variety > _FEW_VALUES]
    for (one, values), (other, others) in combinations(amounts[:_AMOUNTS], 2):
        for rows in ((values == others) & (values != 0), (values < others) | (values > others)):
            label = only_class(rows, y, totals)
            if label is not None and rows.sum() >= _MARKED_BY_DATE * totals[label]:
                yield from (one, other)


def _has_pure_end(moments: np.ndarray, y: Integers) -> bool:
    totals = np.bincount(y)
    for signed in (moments, -moments):
        ordered = np.sort(signed[np.isfinite(signed)])[::-1]
        for label in np.flatnonzero(totals).tolist()[:10]:
            rows = int(_MARKED_BY_DATE * totals[label])
            if rows < len(ordered) and only_class(signed >= ordered[rows], y, totals) == label:
                return bool(totals[label] <= 0.7 * len(y) or rows > 0.6 * len(y))
    return False


def _few_that_do_it_all(uses: list[ColumnUse], sample: Examples) -> set[str]:
    """Two amounts, as in `paid == total`, or a few codes that spell the label together. A leak makes no mistakes."""
    needed = 1 + int(np.searchsorted(np.cumsum([use.importance for use in uses]), 0.9))
    coded = all(len(np.unique(values.array)) <= _FEW_VALUES for values in sample.values[:needed])
    most = min(max(4, sample.stratum_count) if coded else 2, 2 * len(uses) / 3)
    dated = any(use.kind == "date" for use in uses[:needed])  # A rule that changed is the latest period's to tell.
    return {use.name for use in uses[:needed]} if needed <= most and not dated else set()
