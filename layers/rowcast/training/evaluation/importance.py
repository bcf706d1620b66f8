"""Which columns matter: how far the finished model's answers move when one column at a time is shuffled."""

import numpy as np

from rowcast.features.constructed import constructed_in
from rowcast.features.encoding import Encoding
from rowcast.model.report import ColumnUse, ConstructedFeature
from rowcast.preparing.examples import Examples
from rowcast.training.fitting.folds import sample_rows
from rowcast.training.fitting.trials import Fitted

_ANSWERS = 1500  # About how many rows are predicted, over all columns.
_COLUMNS = 60


def column_uses(fitted: Fitted) -> list[ColumnUse]:
    """The values are shuffled and encoded again, so a feature of two columns counts for both."""
    examples, fields = fitted.examples, len(fitted.examples.fields)
    sample = examples.take(sample_rows(examples.strata, 2000 if fields > _COLUMNS else 200, 0))
    tried = _promising(sample, fitted.encoding) if fields > _COLUMNS else list(range(fields))
    # Rare classes are drawn more often, or a column that only tells them apart would seem not to matter.
    odds = np.bincount(sample.strata)[sample.strata] ** -0.5
    count = min(sample.rows, _ANSWERS // len(tried))
    rows = np.random.default_rng(0).choice(sample.rows, count, False, odds / odds.sum())
    unshuffled = np.tile(rows, (len(tried) + 1, 1))
    values = [given.take(unshuffled.ravel()) for given in sample.values]
    for turn, index in enumerate(tried, 1):
        shuffled = unshuffled.copy()
        shuffled[turn] = np.roll(rows, 1 + turn % max(1, count - 1))
        values[index] = sample.values[index].take(shuffled.ravel())
    answers = fitted.predictor.probabilities(values)[:, : examples.classes].reshape(len(unshuffled), -1)
    moves = np.zeros(fields)
    moves[tried] = np.abs(answers[1:] - answers[0]).sum(axis=1)
    shares = (moves / max(moves.sum(), 1e-3)).round(4)
    order = np.argsort(-shares, kind="stable").tolist()
    return [ColumnUse(name=examples.fields[i].name, kind=examples.fields[i].kind, importance=shares[i]) for i in order]


def constructed_features(fitted: Fitted) -> list[ConstructedFeature]:
    names = [field.name for field in fitted.examples.fields]
    return [
        ConstructedFeature(name=feature.in_words(names), columns=[names[index] for index in feature.inputs])
        for feature in constructed_in(fitted.encoding)
    ]


def _promising(sample: Examples, encoding: Encoding) -> list[int]:
    """The inputs of constructed features, and those whose means differ most by class. The rest are reported as 0."""
    matrix = encoding.matrix(sample.values)
    members = np.equal.outer(np.unique(sample.strata), sample.strata).astype(np.float32)
    centred = matrix.astype(np.float64) - matrix.mean(axis=0)
    between = (np.square(members @ centred) / members.sum(axis=1, keepdims=True)).sum(axis=0)
    explained = between / (np.square(centred).sum(axis=0) + 1e-12)
    strength = np.sum([np.bincount(inputs, explained, len(sample.fields)) for inputs in encoding.inputs.T], axis=0)
    strength[[index for feature in constructed_in(encoding) for index in feature.inputs]] = np.inf
    return list(np.argsort(-strength, kind="stable")[:_COLUMNS].tolist())
