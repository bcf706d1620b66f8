"""What to tell about one row's answer: the values that pushed it, and the values unlike any in training."""

import math
from collections.abc import Sequence

import numpy as np

from rowcast.columns.base import Field
from rowcast.features.text import TextScores
from rowcast.model.predictions import REASONS, Predictions, Reason, Unusual
from rowcast.model.predictor import Predictor, ordinary_places, replaced
from rowcast.tables.cells import written
from rowcast.tables.columns import Coded, Column, Floats, Integers
from rowcast.tables.values import Values

COLUMNS_TRIED = 12
_STAND_INS = 3
_WORDS, _LEAST_WORD_SHARE = 4, 0.3  # The share is of the strongest word's push.
_SHOWN_CHARACTERS = 80


def stand_ins(field: Field) -> Values:
    return field.ordinary(ordinary_places(_STAND_INS))


def reasons(
    predictor: Predictor, tried: Sequence[int], columns: Sequence[Column], values: Sequence[Values], plain: Predictions
) -> list[list[Reason]]:
    """By how far a probability falls with ordinary values in one of the `tried` inputs.

    That is the flagged outcome's, or else each row's answer's. A flagged row gets only adverse values.
    """
    answers = plain.probabilities
    chosen = plain.chosen if plain.outcome is None else np.full(len(answers), plain.outcome)
    effects = effects_of(predictor, tried, values, answers, chosen)
    if plain.flags is not None:
        effects[plain.flags[:, None] & (effects.round(4) <= 0)] = np.nan
    return reasons_from(effects, predictor, tried, columns, answers, chosen)


def effects_of(
    predictor: Predictor, tried: Sequence[int], values: Sequence[Values], answers: Floats, chosen: Integers
) -> Floats:
    """(rows, tried): how far each row's `chosen` output falls with ordinary values in that input."""
    ordinary = [stand_ins(predictor.fields[index]) for index in tried]
    effects = np.empty((len(answers), len(tried)))
    for rows in predictor.batches(np.arange(len(answers)), len(tried) * _STAND_INS):
        own, batch = answers[rows, chosen[rows]], [given.take(rows) for given in values]
        alike = np.stack([_first_alike(batch[index], others) for index, others in zip(tried, ordinary, strict=True)], 1)
        row, turn, stand_in = np.nonzero(alike == np.arange(_STAND_INS))
        changed = [given.take(row) for given in batch]
        for place, index in enumerate(tried):
            changed[index] = replaced(changed[index], turn == place, ordinary[place], stand_in)
        falls = np.zeros((len(rows), len(tried), _STAND_INS + 1))  # The last is for the row's own value.
        falls[row, turn, stand_in] = own[row] - predictor.probabilities(changed)[np.arange(len(row)), chosen[rows[row]]]
        effects[rows] = np.take_along_axis(falls, alike, axis=2).mean(axis=2)
    return effects


def _first_alike(given: Values, ordinary: Values) -> Integers:
    """(rows, stand-ins): the first stand-in with the same value, or -1 for the row's own. It is scored only once."""
    both = Values.joined([given, ordinary])
    if both.parts is not None or (both.bag and not isinstance(both.data, Coded)):  # Its array does not tell all.
        return np.tile(np.arange(_STAND_INS), (given.rows, 1))
    own, others = np.split(both.array, [given.rows])
    _, first, kind = np.unique(others, return_index=True, return_inverse=True)
    return np.where(own[:, None] == others, -1, first[kind])


def reasons_from(
    effects: Floats,
    predictor: Predictor,
    tried: Sequence[int],
    columns: Sequence[Column],
    answers: Floats,
    chosen: Integers,
    decimals: int = 4,
) -> list[list[Reason]]:
    fields = [predictor.fields[index] for index in tried]
    found = _strongest(effects, fields, [columns[index] for index in tried], decimals)
    for _, feature in predictor.encoding.of_type(TextScores):
        for index in feature.inputs:
            for own, cell, label, answer in zip(found, columns[index].coded().cells(), chosen, answers, strict=True):
                for reason in (one for one in own if one["column"] == predictor.fields[index].name):
                    direction = _towards(label, answer) * (-1 if reason["effect"] < 0 else 1)
                    _name_words(reason, feature.word_scores(index, cell, direction))
    return found


def _towards(chosen: int, answer: Floats) -> Floats:
    """The change of scores that favours the chosen class over its likelier rivals."""
    if len(answer) <= 2:
        return np.array([1.0 if chosen == len(answer) - 1 else -1.0])
    is_chosen = np.arange(len(answer)) == chosen
    rivals = np.sqrt(answer) * ~is_chosen
    return np.asarray(is_chosen - rivals / rivals.sum())


def _name_words(reason: Reason, pushes: dict[str, float]) -> None:
    """Puts in a text's place the words that pushed the same way as the whole."""
    ranked = sorted(pushes, key=lambda word: -pushes[word])[:_WORDS]
    if words := [word for word in ranked if pushes[word] > max(0, _LEAST_WORD_SHARE * pushes[ranked[0]])]:
        reason["words"] = [word[:_SHOWN_CHARACTERS] for word in words]
        reason["value"] = ", ".join(words)[:_SHOWN_CHARACTERS]


def _strongest(effect: Floats, fields: Sequence[Field], columns: Sequence[Column], decimals: int) -> list[list[Reason]]:
    """For each row, the fields with the largest effect either way. NaN is no reason."""
    cells = [column.coded().cells() for column in columns]
    order = np.argsort(-np.abs(effect), axis=1, kind="stable")[:, :REASONS].tolist()
    return [
        [
            {"column": fields[i].name, "value": written(cells[i][row])[:_SHOWN_CHARACTERS], "effect": sizes[i]}
            for i in order[row]
            if not math.isnan(sizes[i])
        ]
        for row, sizes in enumerate(effect.round(decimals).tolist())
    ]


def unusual_values(
    fields: Sequence[Field], columns: Sequence[Column], values: Sequence[Values]
) -> dict[int, list[Unusual]]:
    """By row."""
    found: dict[int, list[Unusual]] = {}
    for field, column, read in zip(fields, columns, values, strict=True):
        for mask, note in field.unusual(read):
            if len(rows := mask.nonzero()[0]):
                for row, cell in zip(rows.tolist(), column.take(rows).coded().cells(), strict=True):
                    value = written(cell)[:_SHOWN_CHARACTERS]
                    found.setdefault(row, []).append({"column": field.name, "value": value, "note": note})
    return found
