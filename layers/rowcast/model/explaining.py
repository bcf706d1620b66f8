"""What to tell about one row's answer: the values that pushed it, and the values unlike any in training."""

from collections.abc import Callable, Sequence

import numpy as np

from rowcast.model.encoding import Matrix
from rowcast.model.predictions import Reason, Unusual
from rowcast.tables.cells import written
from rowcast.tables.columns import Coded, Column, Floats, Integers
from rowcast.tables.fields import Field, Values

REASONS = 3
COLUMNS_TRIED = 12
STAND_INS = 3
_SHOWN_CHARACTERS = 80
_NOTES = {
    "number": "could not be read as a number, so it counts as blank",
    "date": "could not be read as a date, so it counts as blank",
    "category": "was never seen in training, so it counts as blank",
}


def stand_ins(field: Field) -> Values:
    """Three ordinary values of a field: those at one, three and five sixths of the training rows."""
    places = (2 * np.arange(STAND_INS) + 1) / (2 * STAND_INS)
    if field.kind == "text":
        return Values(Coded.of([""] * STAND_INS))
    if field.kind == "category":
        codes = np.searchsorted(np.cumsum(field.counts), places * sum(field.counts))
        if len(field.counts) > 1 and codes[-1] == 0:
            codes[-1] = 1  # With nothing else to compare, the commonest value could never be a reason.
        return Values(codes)
    return Values(np.array(field.quantiles or [np.nan] * 21)[(places * 20).round().astype(int)])


def effects(
    run: Callable[[Matrix], Floats], matrix: Matrix, chosen: Integers, ordinary: Matrix, swaps: Sequence[Integers]
) -> Floats:
    """The probability of each row's answer with ordinary values in each set of columns: (rows, sets)."""
    step = max(1, 4_000_000 // (len(swaps) * STAND_INS * matrix.shape[1]))
    results = []
    for start in range(0, len(matrix), step):
        rows = matrix[start : start + step]
        changed = np.broadcast_to(rows, (len(swaps), STAND_INS, *rows.shape)).copy()
        for index, columns in enumerate(swaps):
            changed[index][:, :, columns] = ordinary[:, None, columns]
        probabilities = run(changed.reshape(-1, matrix.shape[1])).reshape(len(swaps), STAND_INS, len(rows), -1)
        results.append(probabilities[:, :, np.arange(len(rows)), chosen[start : start + step]].mean(axis=1).T)
    return np.concatenate(results)


def strongest(effect: Floats, fields: Sequence[Field], columns: Sequence[Column]) -> list[list[Reason]]:
    """For each row, the fields with the largest effect either way."""
    cells = [column.coded().cells() for column in columns]
    order = np.argsort(-np.abs(effect), axis=1, kind="stable")[:, :REASONS].tolist()
    return [
        [
            {"column": fields[i].name, "value": written(cells[i][row])[:_SHOWN_CHARACTERS], "effect": sizes[i]}
            for i in order[row]
        ]
        for row, sizes in enumerate(effect.round(4).tolist())
    ]


def unusual_values(
    fields: Sequence[Field], columns: Sequence[Column], values: Sequence[Values]
) -> dict[int, list[Unusual]]:
    """By row. A date later than any in training is what new rows are expected to have, and is not listed."""
    found: dict[int, list[Unusual]] = {}
    for field, column, read in zip(fields, columns, values, strict=True):
        checks = [] if read.unreadable is None else [(read.unreadable, _NOTES[field.kind])]
        if field.kind == "number" and field.quantiles:
            low, high = field.quantiles[0], field.quantiles[-1]
            margin = high / 10 - low / 10
            outside = (read.array < np.float64(low - margin)) | (read.array > np.float64(high + margin))
            if outside.any():
                checks.append((outside, f"is outside the training range, {field.shown(low)} to {field.shown(high)}"))
        for mask, note in checks:
            rows = np.flatnonzero(mask)
            for row, cell in zip(rows.tolist(), column.take(rows).coded().cells(), strict=True):
                value = written(cell)[:_SHOWN_CHARACTERS]
                found.setdefault(row, []).append({"column": field.name, "value": value, "note": note})
    return found
