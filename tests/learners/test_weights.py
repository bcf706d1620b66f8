"""A row of weight 2 counts as two rows."""

from dataclasses import replace
from itertools import islice

import numpy as np
import pytest

from rowcast.history.candidates import EVERY
from rowcast.history.plans import Plan
from rowcast.learners.base import Columns, Fold
from rowcast.learners.boosting import Boosting
from rowcast.learners.forest import Forest
from rowcast.learners.registry import LEARNERS
from rowcast.settings import Settings
from rowcast.tasks.log_loss import LogLoss, log_probabilities
from rowcast.training.fitting.blending import blend
from rowcast.training.fitting.crossval import cross_validate
from rowcast.training.fitting.trials import dataset_for
from rowcast.training.pipeline import load_examples
from rowcast.training.selection.partitions import search_partition
from tests.samples import noise

ROWS = 240


def learner(name):
    return LEARNERS[EVERY[name].family](**EVERY[name].parameters)


def two_kinds_of_row(classes):
    """In heavy rows the class rises with column 0. In the others, which are more, it falls."""
    random = np.random.default_rng(0)
    x = random.integers(-3, 4, (ROWS, 3)).astype(np.float32) / 2
    heavy = np.arange(ROWS) % 3 == 0
    rising = np.digitize(x[:, 0], [0.1] if classes == 2 else [-0.6, 0.6])
    y, every = np.where(heavy, rising, classes - 1 - rising), np.arange(3)
    fold = Fold(
        x, y, x[:60], LogLoss(classes), Columns(every, every, every, every, x), 0, weights=np.where(heavy, 8, 1)
    )
    return fold, rising[:60]


def repeated(fold):
    rows = np.repeat(np.arange(ROWS), fold.weights.astype(int))
    return Fold(fold.x[rows], fold.y[rows], fold.valid, fold.loss, fold.columns, 0)


def answers(learner, fold):
    """At an early stage: later ones learn the few rows by heart."""
    *_, last = islice(learner.stages(fold), 3)
    return np.exp(log_probabilities(last.scores))


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize(
    "exact",
    [
        learner("linear_curved"),
        Boosting(leaves=3, rounds=20, least_rows=1, column_share=1),
        Forest(trees=3, least_rows=1),
        learner("classic_knn_11_distance"),
        learner("classic_decision_tree_gini_best"),
        learner("classic_naive_bayes_gaussian"),
        learner("classic_neural_network_20x2"),
        learner("classic_svm_rbf_1"),
    ],
    ids=lambda one: one.family.name,
)
def test_a_weight_acts_as_repeating_the_row(exact, classes):
    fold, _ = two_kinds_of_row(classes)
    np.testing.assert_allclose(answers(exact, fold), answers(exact, repeated(fold)), atol=0.02)


@pytest.mark.parametrize(
    "name",
    [
        "kernel_small",
        "kernel_learned_gaussian",
        "network_tiny",
        "network_rotated",
        "batch_ensemble",
        "forest_bagged",
        "boosting_paired",
    ],
)
def test_learners_that_draw_rows_at_random_side_with_the_heavy_ones(name):
    fold, rising = two_kinds_of_row(2)
    unweighted = Fold(fold.x, fold.y, fold.valid, fold.loss, fold.columns, 0)
    with_weights, without = (
        np.mean(answers(learner(name), one).argmax(axis=1) == rising) for one in (fold, unweighted)
    )
    assert without < 0.45 and with_weights > 0.6


@pytest.mark.parametrize("classes", [2, 3])
def test_the_blend_counts_a_weight_as_repeated_rows(classes):
    fold, _ = two_kinds_of_row(classes)
    rising = fold.x[:, :1] * np.linspace(-1, 1, classes)
    scores, prior, counts = [rising, -rising], np.zeros(fold.outputs), fold.weights.astype(int)
    weighted = blend(fold.loss, scores, fold.y, fold.weights, np.array([0, ROWS // 2, ROWS]), prior)
    copies = [np.repeat(one, counts, axis=0) for one in scores]
    copied = blend(
        fold.loss,
        copies,
        repeated(fold).y,
        np.ones(counts.sum()),
        np.array([0, counts.sum() // 2, counts.sum()]),
        prior,
    )
    np.testing.assert_allclose(weighted.weights, copied.weights, atol=1e-5)
    np.testing.assert_allclose(np.repeat(weighted.answers, counts, axis=0), copied.answers, atol=1e-5)
    assert weighted.weights[0] > weighted.weights[1]


def test_selection_keeps_the_column_that_tells_in_the_heavy_rows():
    x = np.random.default_rng(0).normal(size=(600, 4)).astype(np.float32)
    heavy = np.arange(600) % 2 == 0
    y = np.where(heavy, x[:, 0] > 0, x[:, 1] > 0).astype(int)
    for weights, wanted in ((np.where(heavy, 1.98, 0.02), [0]), (np.where(heavy, 0.02, 1.98), [1])):
        verdict = search_partition(x, y, np.arange(4), 4, 0, weights=weights.astype(np.float32))
        assert np.flatnonzero(verdict.gains > 50).tolist() == wanted


def test_stopping_heeds_the_weights_of_the_held_out_rows(monkeypatch):
    """The learner is the same both times: it sees no weights, and grows ever surer of what most rows say."""
    table, heavy = noise(ROWS, 1), np.arange(ROWS) % 8 == 0
    examples = load_examples(table.assign(label=(table.x0 > 0) ^ heavy), Settings()).examples

    def sureness(weights):
        dataset = dataset_for(replace(examples, weights=weights), Plan(["linear_straight"], ROWS, 3, 3), 0)
        folds = [replace(dataset.fold(index), weights=np.ones(0)) for index in range(3)]
        monkeypatch.setattr(dataset, "fold", folds.__getitem__)
        return np.abs(cross_validate(dataset, [EVERY["linear_straight"]], 3).outcomes[0].scores).mean()

    assert sureness(np.where(heavy, 7.0, 1.0)) < 0.5 * sureness(np.ones(ROWS))
