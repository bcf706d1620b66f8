import numpy as np
import pytest

from rowcast.learners.graph import Graph
from rowcast.model.runtime import Runtime
from rowcast.training.deep.combining import Answers, Calibration, Cascade, Vote, tuned_rule


def two_classes(*probabilities):
    """Each argument is one member's chance of the second class, row by row."""
    return np.stack([1 - np.array(probabilities), np.array(probabilities)], axis=2)


def test_cascade_takes_the_first_confident_member_or_else_the_last():
    members = two_classes([0.95, 0.6, 0.6], [0.01, 0.1, 0.7], [0.5, 0.5, 0.45])
    assert Cascade(np.array([0.9, 0.8, 0])).combine(members)[:, 1].tolist() == [0.95, 0.1, 0.45]


def test_vote_takes_the_majority_or_else_the_weighted_mean():
    members = two_classes([0.6, 0.9], [0.6, 0.2], [0.0, 0.6])
    assert Vote(np.array([0.4, 0.4, 0.2]), 0.7).combine(members)[:, 1] == pytest.approx([0.6, 0.56])


@pytest.mark.parametrize(
    "rule",
    [
        Cascade(np.array([0.8, np.inf, 0.6, 0])),
        Vote(np.array([0.4, 0.3, 0.2, 0.1]), 0.65, 1.4),
        Vote(np.ones(1), 0.999),
    ],
)
def test_exported_rule_agrees_on_every_row(rule):
    count = len(rule.weights if isinstance(rule, Vote) else rule.thresholds)
    scores = np.random.default_rng(0).normal(size=(500, count, 3)).astype(np.float32)
    graph, calibration = Graph(3 * count), Calibration(1.5, 0.01)
    names = [calibration.export(graph, graph.columns(3 * member + np.arange(3)), 3) for member in range(count)]
    exported = Runtime(graph.finish(rule.export(graph, names), 3)).run(scores.reshape(500, -1))
    members = np.stack([calibration.apply(scores[:, member]) for member in range(count)])
    np.testing.assert_allclose(exported, rule.combine(members), atol=1e-5)


def test_search_finds_the_cascade_where_a_member_is_right_only_when_sure():
    random = np.random.default_rng(0)
    y, sure = random.integers(0, 2, 600), random.random(600) < 0.5
    first, second = np.where(sure, 0.01 + 0.98 * y, 0.8 - 0.6 * y), np.where(sure, 0.9 - 0.8 * y, 0.1 + 0.8 * y)
    rule, judged = tuned_rule(Answers(two_classes(first, second), y, np.ones(len(y))), 0)
    assert rule.name == "cascade" and 0.8 < rule.thresholds[0] <= 0.99
    assert judged["cascade"] < judged["vote"]


def test_search_gives_a_useless_member_no_weight():
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 1000)
    useful = [1 / (1 + np.exp(-2 * (2 * y - 1 + random.normal(size=1000)))) for _ in range(2)]
    rule, _ = tuned_rule(Answers(two_classes(useful[0], random.random(1000), useful[1]), y, np.ones(1000)), 0)
    assert rule.name == "vote" and rule.weights[1] < 0.1 < min(rule.weights[::2])
