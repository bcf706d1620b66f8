"""How the probability moves with each leading column. It is read off held-out answers, at no further cost."""

from collections.abc import Sequence

import numpy as np

from rowcast.errors import quoted
from rowcast.model.decisions.figures import Effect, EffectPoint
from rowcast.model.decisions.words import percent
from rowcast.model.report import ColumnUse
from rowcast.tables.columns import Floats
from rowcast.training.evaluation.segments import BLANK, OTHERS, Segments, segments
from rowcast.training.fitting.trials import Fitted

_COLUMNS, _LEAST_IMPORTANCE = 6, 0.02
_BANDS, _CATEGORIES, _ROWS_A_BAND = 8, 8, 25
_ROWS = 20_000
_CLEAR_TURN = 0.1  # Of the whole rise or fall.


def effects(fitted: Fitted, uses: Sequence[ColumnUse], outcome: str | None) -> list[Effect]:
    """Without an `outcome`, each is of the class whose probability moves most."""
    some = slice(None, None, 1 + len(fitted.scored) // _ROWS)
    examples, rows, answers = fitted.examples, fitted.scored[some], fitted.answers[some]
    labels = examples.labels if outcome is None else [outcome]
    answers = answers[:, list(map(examples.labels.index, labels))]
    position = {field.name: index for index, field in enumerate(examples.fields)}
    bands, found = int(np.clip(len(rows) // _ROWS_A_BAND, 2, _BANDS)), []
    for index in (position[use.name] for use in uses[:_COLUMNS] if use.importance >= _LEAST_IMPORTANCE):
        field = examples.fields[index]
        parts = segments(field, examples.values[index].take(rows), bands, _CATEGORIES)
        if parts and len(parts.names) > 1:
            found.append(_effect(field.name, parts, answers, examples.weights[rows], labels))
    return found


def _effect(column: str, parts: Segments, answers: Floats, weights: Floats, labels: Sequence[str]) -> Effect:
    members = np.equal.outer(np.arange(len(parts.names)), parts.of_row)
    means = (members * weights) @ answers / (members @ weights)[:, None]
    moving = int(np.ptp(means, axis=0).argmax())
    points = [
        EffectPoint(value=name, rows=rows, probability=round(mean, 4))
        for name, rows, mean in zip(parts.names, members.sum(axis=1).tolist(), means[:, moving].tolist(), strict=True)
    ]
    points = points if parts.ordered else sorted(points, key=lambda point: -point.probability)
    summary = f"The chance of {quoted(labels[moving])} {_course(column, points, parts.ordered)}."
    return Effect(column=column, label=labels[moving], ordered=parts.ordered, points=points, summary=summary)


def _course(column: str, points: Sequence[EffectPoint], ordered: bool) -> str:
    low, high = (extreme(points, key=lambda point: point.probability) for extreme in (min, max))
    span, line = high.probability - low.probability, [one for one in points if one.value not in (BLANK, OTHERS)]
    if ordered and len(line) > 1:
        steps = np.diff([point.probability for point in line])
        rise, fall = steps.clip(0).sum(), -steps.clip(max=0).sum()
        if min(rise, fall) < _CLEAR_TURN * max(rise, fall) and abs(rise - fall) > span / 2:
            start, end = (f"{percent(point.probability)} ({point.value})" for point in (line[0], line[-1]))
            return f"{'rises' if rise > fall else 'falls'} with {column}, from {start} to {end}"
    return (
        f"is highest, {percent(high.probability)}, where {column} is {high.value}, "
        f"and lowest, {percent(low.probability)}, where it is {low.value}"
    )
