"""Which columns matter: how far the finished model's answers move when one column at a time is shuffled."""

import numpy as np

from rowcast.model.report import ColumnUse
from rowcast.model.runtime import Runtime
from rowcast.training.fitting import Fitted
from rowcast.training.folds import sample_rows

_ANSWERS = 1500  # About how many rows are predicted, over all columns.
_COLUMNS = 60


def column_uses(fitted: Fitted, runtime: Runtime) -> list[ColumnUse]:
    examples, encoding = fitted.examples, fitted.encoding
    fields = len(examples.fields)
    sample = examples.take(sample_rows(examples.y, 2000 if fields > _COLUMNS else 200, 0))
    matrix = encoding.matrix(sample.values, fitted.evidence, sample.rows)
    tried = np.arange(fields)
    if fields > _COLUMNS:  # Those whose mean differs most between the classes; the rest are reported as 0.
        members = np.equal.outer(np.unique(sample.y), sample.y).astype(np.float32)
        centred = matrix.astype(np.float64) - matrix.mean(axis=0)
        between = (np.square(members @ centred) / members.sum(axis=1, keepdims=True)).sum(axis=0)
        strength = np.bincount(encoding.owners, between / (np.square(centred).sum(axis=0) + 1e-12), fields)
        tried = np.argsort(-strength, kind="stable")[:_COLUMNS]
    random = np.random.default_rng(0)
    # Rare classes are drawn more often, or a column that only tells them apart would seem not to matter.
    odds = np.bincount(sample.y)[sample.y] ** -0.5
    matrix = matrix[random.choice(len(matrix), min(len(matrix), _ANSWERS // len(tried)), False, odds / odds.sum())]
    shuffled = np.tile(matrix, (len(tried) + 1, 1, 1))
    for index, field in enumerate(tried.tolist(), 1):
        columns = encoding.owners == field
        shuffled[index][:, columns] = np.roll(matrix[:, columns], 1 + index % max(1, len(matrix) - 1), axis=0)
    answers = runtime.run(shuffled.reshape(-1, matrix.shape[1])).reshape(len(shuffled), -1)
    moves = np.zeros(fields)
    moves[tried] = np.abs(answers[1:] - answers[0]).sum(axis=1)
    shares = (moves / max(moves.sum(), 1e-3)).round(4)
    order = np.argsort(-shares, kind="stable").tolist()
    return [ColumnUse(name=examples.fields[i].name, kind=examples.fields[i].kind, importance=shares[i]) for i in order]
