"""Choosing the examples' features. Nothing here looks at which row has which label."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from rowcast.columns.base import Slot
from rowcast.columns.category import CategoryField
from rowcast.columns.inference import anonymised
from rowcast.columns.quantity import QuantityField
from rowcast.features.base import Feature, Matrix, SupervisedFeature
from rowcast.features.encoding import Encoding
from rowcast.features.text import TextScores
from rowcast.features.trend import Trend, counts_periods
from rowcast.learners.base import Columns
from rowcast.preparing.examples import Examples
from rowcast.tables.columns import Coded, Integers
from rowcast.tasks.regression import Regression
from rowcast.training.text.sizing import text_features

_SAMPLE_ROWS = 20_000
_ONE_HOT_COLUMNS = 500  # Over all inputs.


def auto_encoding(examples: Examples) -> Encoding:
    return with_text_scores(plain_encoding(examples), examples)


def with_text_scores(encoding: Encoding, examples: Examples) -> Encoding:
    """They are costly to fit, so searches for other features go first."""
    return Encoding(features=[*encoding.features, *texts]) if (texts := text_features(examples)) else encoding


def plain_encoding(examples: Examples) -> Encoding:
    """What each column's kind gives it, and what the features propose for the table as a whole."""
    step = examples.rows // _SAMPLE_ROWS
    sample = (examples.take(np.arange(0, examples.rows, step)) if step > 1 else examples).values
    itemised = sum(bool(one.bag) or field.cardinality > 2 for field, one in zip(examples.fields, sample, strict=True))
    room = max(8, _ONE_HOT_COLUMNS // max(1, itemised))
    features: list[Feature] = []
    for index, field in enumerate(examples.fields):
        slot = Slot(index, sample, examples.rows, room, partial(examples.task.target_encoding, index))
        features += field.features(slot)
    kinds = [field.kind for field in examples.fields]
    for _, feature in sorted(Feature.kinds().items()):
        features += feature.propose(kinds, sample)
    return side_by_side([*features, *_trends(examples)])


def _trends(examples: Examples) -> list[Trend]:
    if not isinstance(task := examples.task, Regression):
        return []
    return [
        Trend.over(index, field.quantiles, examples.values[index].array)
        for index, field in enumerate(examples.fields)
        if isinstance(field, QuantityField)
        and field.variety > 2
        and (field.kind == "date" or field.name == task.clock or counts_periods(field.name))
    ]


def side_by_side(features: Sequence[Feature]) -> Encoding:
    """Alike beside alike, since those are written together."""
    ordered = sorted(features, key=lambda one: (not one.is_continuous, isinstance(one, SupervisedFeature)))
    return Encoding(features=[feature for feature in ordered if feature.width])


def for_classic(examples: Examples) -> tuple[Examples, Encoding]:
    """The paper's encoding: every column is one unscaled number, so every text is a category."""
    fields, values, features = list(examples.fields), list(examples.values), []
    for index, given in enumerate(examples.values):
        if not (feature := fields[index].classic_feature(index, given)):
            assert isinstance(given.data, Coded)
            typed = anonymised(CategoryField.of(fields[index].name, given.data).typed(given.data))
            fields[index], values[index] = typed.field, typed.values
            feature = typed.field.classic_feature(index, typed.values)
        features.append(feature)
    return replace(examples, fields=fields, values=values), Encoding.model_validate({"features": features})


def column_roles(encoding: Encoding, matrix: Matrix) -> Columns:
    sample = matrix[:: max(1, len(matrix) // 4000)]
    for_trees, for_smooth, continuous = np.ones((3, matrix.shape[1]), dtype=bool)
    for feature, columns in zip(encoding.features, encoding.spans, strict=True):
        for_trees[columns], for_smooth[columns] = feature.for_trees(sample[:, columns]), feature.for_smooth()
        continuous[columns] = feature.is_continuous
    continuous[continuous] = np.count_nonzero(np.diff(np.sort(sample[:, continuous], axis=0), axis=0), axis=0) > 1
    scores, trends = _columns_of(encoding, TextScores), _columns_of(encoding, Trend)
    trees, smooth, curved = map(np.flatnonzero, (for_trees, for_smooth, continuous))
    return Columns(encoding.inputs[:, 0], trees, smooth, curved, sample, scores, trends)


def _columns_of(encoding: Encoding, kind: type[Feature]) -> Integers:
    spans = [encoding.spans[index] for index, _ in encoding.of_type(kind)]
    return np.concatenate([np.arange(0), *(np.arange(span.start, span.stop) for span in spans)])
