"""Choosing an encoding for the examples. Nothing here looks at which row has which label."""

from collections import Counter
from itertools import combinations

import numpy as np

from rowcast.learners.base import Columns
from rowcast.model.encoding import Encoding, Items, Matrix, Measure, Part
from rowcast.preparing.examples import Examples
from rowcast.tables.cells import key
from rowcast.tables.columns import Coded
from rowcast.tables.fields import Field, Values
from rowcast.tables.ordinals import MONTH_NUMBERS, WEEKDAY_NUMBERS
from rowcast.tables.scanner import BOOLEANS, GENDERS
from rowcast.tables.words import words_of

_SAMPLE_ROWS = 20_000
_DATE_PARTS: tuple[Part, ...] = ("season", "monthday", "weekday", "hour")
_PAIRED_DATES = 4
_CATEGORY_SLOTS, _WORD_SLOTS, _ALL_SLOTS = 60, 200, 500
_VOCABULARY = 30_000
_MANY_CATEGORIES = 6
_EVIDENCE_CLASSES, _TEXT_EVIDENCE_CLASSES = 5, 60


def auto_encoding(examples: Examples) -> Encoding:
    sample = examples.take(np.arange(0, examples.rows, max(1, examples.rows // _SAMPLE_ROWS)))
    measures: list[Measure] = []
    itemised = []
    for index, field in enumerate(examples.fields):
        if field.kind == "number":
            measures.append(Measure(field=index))
        elif field.kind == "date":
            # Trends are not carried beyond the dates that training saw.
            low, high = (field.quantiles or [0])[0], (field.quantiles or [0])[-1]
            measures += [Measure(field=index, low=low, high=high), *(Measure(field=index, part=p) for p in _DATE_PARTS)]
        elif field.kind == "category" and len(field.categories) <= 2:
            measures.append(Measure(field=index, part="lookup", lookup=[0.0, 1.0][: len(field.categories)]))
        else:
            itemised.append(index)
            if field.ranks:
                places = {rank: place for place, rank in enumerate(sorted({r for r in field.ranks if r is not None}))}
                lookup = [None if rank is None else float(places[rank]) for rank in field.ranks]
                measures.append(Measure(field=index, part="lookup", lookup=lookup))
    dated = [index for index, field in enumerate(examples.fields) if field.kind == "date"][:_PAIRED_DATES]
    measures += [Measure(field=later, since=earlier) for earlier, later in combinations(dated, 2)]
    scaled = [_scaled(measure, sample.values, examples.fields[measure.field]) for measure in measures]
    room = max(8, _ALL_SLOTS // max(1, len(itemised)))
    return Encoding(
        measures=[measure for measure in scaled if measure],
        items=[_items(index, examples, room) for index in itemised],
    )


def classic_encoding(examples: Examples) -> Encoding:
    """The paper's: every column is one unscaled number. A gap in a new row gets the column's typical value."""
    measures = []
    for index, field in enumerate(examples.fields):
        if field.kind == "category":
            keys = [key(name) for name in field.categories]
            known = (BOOLEANS, GENDERS, WEEKDAY_NUMBERS, MONTH_NUMBERS, {k: i for i, k in enumerate(sorted(keys))})
            numbers = next(numbers for numbers in known if numbers.keys() >= set(keys))
            lookup: list[float | None] = [numbers[name] for name in keys]
            measures.append(Measure(field=index, part="lookup", lookup=lookup, fill=lookup[0] or 0))
        else:
            quantiles = field.quantiles or [0.0] * 21
            low, high = quantiles[0], quantiles[-1]
            centre, scale = (low, 86_400.0) if field.kind == "date" else (0.0, 1.0)
            if len(set(quantiles)) == 2 and len(np.unique(examples.values[index].array)) == 2:
                centre, scale = low, high - low
            elif high - low < 1e-4 * abs(low):  # float32 could not tell these apart.
                centre, scale = low, scale if 1e-6 < high - low < 1e12 else (high - low) or 1
            elif high > low and not 1e-6 < (size := abs(quantiles[10]) or high - low) < 1e12:
                scale = min(size, 1e280)  # Nor could it hold these, or scikit-learn's trees tell them apart.
            limit = min(1e15 * scale, 1e300)
            fill = float(np.clip((quantiles[10] - centre) / scale, -1e15, 1e15))
            measures.append(
                Measure(field=index, low=centre - limit, high=centre + limit, centre=centre, scale=scale, fill=fill)
            )
    return Encoding(measures=measures, tames_outliers=False)


def column_roles(encoding: Encoding, matrix: Matrix) -> Columns:
    """Trees get little from a rare category's own column; smooth learners need no evidence where all have one."""
    sample = matrix[:: max(1, len(matrix) // 4000)]
    fixed = len(encoding.measures) + sum(measure.marks_gaps for measure in encoding.measures)
    for_trees, for_smooth = np.ones((2, matrix.shape[1]), dtype=bool)
    slot, evidence = fixed, encoding.evidence_start
    for items in encoding.items:
        slots = slice(slot, slot := slot + len(items.slots))
        if items.evidence:
            for_trees[slots] = sample[:, slots].mean(axis=0) >= (0.04 if items.vocabulary is None else 0.01)
        covered = items.vocabulary is None and sample[:, slots].sum() >= 0.97 * len(sample)
        for_smooth[evidence : (evidence := evidence + len(items.evidence))] = not covered
    ordered = np.sort(sample[:, : len(encoding.measures)], axis=0)
    varied = np.flatnonzero(np.count_nonzero(np.diff(ordered, axis=0), axis=0) > 1)
    return Columns(encoding.owners, np.flatnonzero(for_trees), np.flatnonzero(for_smooth), varied, sample)


def _scaled(measure: Measure, values: list[Values], field: Field) -> Measure | None:
    raw = measure.raw(values).astype(np.float64)
    finite = np.sort(np.clip(raw[np.isfinite(raw)], -1e300, 1e300))
    is_main = measure.part in ("value", "lookup") and measure.since is None
    if not is_main and (not len(finite) or finite[0] == finite[-1]):
        return None
    update: dict[str, float | bool] = {"marks_gaps": is_main and bool(np.isnan(raw).any() or field.filled < 0.999)}
    if len(finite):
        sizes = np.sort(np.abs(finite[finite != 0]))
        if len(sizes) > 10:
            small, usual, large = sizes[(np.array([0.1, 0.5, 0.99]) * len(sizes)).astype(int)]
            if large > 10 * usual or (usual > 1000 * small):  # Amounts and rates whose ratios matter.
                update["soften"] = soften = max(float(small if finite[0] >= 0 else usual), float(sizes[-1]) * 1e-300)
                finite = np.arcsinh(finite / soften)
        edge = len(finite) // 100
        trimmed = np.clip(finite, finite[edge], finite[-1 - edge])
        centre = float((trimmed / len(trimmed)).sum())
        spread = _spread(trimmed - centre) or 0.5 * float(finite[-1] - finite[0]) or 1.0
        quartiles = float(finite[len(finite) * 3 // 4] - finite[len(finite) // 4])
        if 0 < 30 * quartiles < spread:  # A few absurd values, such as 999999 for "unknown", must not set the scale.
            centre, spread = float(finite[len(finite) // 2]), 3 * quartiles
        if np.count_nonzero(np.diff(finite)) == 1:  # Yes or no: a rare yes must not become an outlier.
            spread = max(spread, 0.5 * float(finite[-1] - finite[0]))
        update |= {"centre": centre, "scale": spread}
    return measure.model_copy(update=update)


def _spread(deviations: np.ndarray) -> float:
    """The standard deviation, also of numbers whose squares float64 cannot hold."""
    largest = float(np.abs(deviations).max())
    return largest and largest * float((deviations / largest).std())


def evidence_classes(examples: Examples, most: int = _EVIDENCE_CLASSES) -> list[int]:
    commonest: list[int] = np.argsort(np.negative(examples.target.counts), kind="stable").tolist()
    return [1] if examples.classes == 2 else commonest[:most]


def _items(index: int, examples: Examples, room: int) -> Items:
    field, data = examples.fields[index], examples.values[index].data
    blanks = round((1 - field.filled) * examples.rows)
    if isinstance(data, Coded):
        uses = Counter(word for cell in data.values[: 5 * _SAMPLE_ROWS] for word in words_of(cell))
        vocabulary = [word for word, count in uses.most_common(_VOCABULARY) if count > 1]
        slots = [*range(min(len(vocabulary), _WORD_SLOTS, room, examples.rows // 4)), len(vocabulary)]
        evidence = evidence_classes(examples, _TEXT_EVIDENCE_CLASSES)
        return Items(field=index, count=len(vocabulary), vocabulary=vocabulary, slots=slots, evidence=evidence)
    count = len(field.categories)
    least = 1 if count < _MANY_CATEGORIES else 3
    slots = [code for code, uses in enumerate(field.counts[: min(_CATEGORY_SLOTS, room)]) if uses >= least]
    evidence = evidence_classes(examples) if count >= _MANY_CATEGORIES else []
    return Items(field=index, count=count, slots=slots + [count] * (blanks > 0), evidence=evidence)
