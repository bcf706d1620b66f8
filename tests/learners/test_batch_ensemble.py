import numpy as np
import pytest

from rowcast.learners.base import Columns, Fold
from rowcast.learners.batch_ensemble import BatchEnsemble
from rowcast.learners.optimisers import Muon
from rowcast.tasks.log_loss import LogLoss
from rowcast.tasks.squared_loss import SquaredLoss


def fold_of(x, y, loss, valid):
    every = np.arange(x.shape[1])
    return Fold(x, y, valid, loss, Columns(every, every, every, every, x), 0)


@pytest.mark.parametrize("loss", [LogLoss(2), LogLoss(3), SquaredLoss()], ids=["two", "three", "amount"])
def test_it_learns_a_pattern_that_no_column_shows_alone(loss):
    x = np.random.default_rng(0).normal(size=(1000, 5)).astype(np.float32)
    product = x[:, 0] * x[:, 1]
    y = product if loss.width == 1 else np.digitize(product, [0] if loss.width == 2 else [-0.2, 0.2])
    fold, ones = fold_of(x[:700], y[:700], loss, x[700:]), np.ones(300)
    learned, _ = BatchEnsemble(ramps=8).while_improving(fold, y[700:], ones)
    assert learned < 0.4 * loss.total(np.tile(fold.prior, (300, 1)), y[700:], ones)


def test_the_gradients_are_those_of_the_members_mean_loss():
    random, loss = np.random.default_rng(0), LogLoss(3)
    x, y = random.normal(size=(30, 4)), np.arange(30) % 3
    learner = BatchEnsemble(members=1, hidden=6)
    weights = learner._initial(fold_of(x, y, loss, x), np.arange(4), random)
    weights = weights._make(one.astype(np.float64) for one in weights)
    row_weights = random.uniform(0.5, 2, 30)
    slopes = weights.gradients(loss, x[None], loss.targets(y)[None], row_weights[None, :, None], [1, 1])
    before = loss.total(weights.scores(x), y, row_weights)
    for own, slope in zip(weights, slopes, strict=True):
        move = 1e-6 * random.normal(size=own.shape)
        own += move
        assert (loss.total(weights.scores(x), y, row_weights) - before) / 30 == pytest.approx(
            (move * slope).sum(), rel=0.01
        )
        own -= move


def test_muon_moves_about_as_far_along_faint_directions_as_along_strong_ones():
    weights = np.zeros((6, 3), dtype=np.float32)
    Muon(weights).step(np.eye(6, 3, dtype=np.float32) * np.float32([1, 0.2, 0.03]), 1)
    assert 0.5 < np.diag(weights).max() / np.diag(weights).min() <= 1
    assert (np.diag(weights) < 0).all()
