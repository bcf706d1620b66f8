"""Trials on a table find its neighbours in the history, whose replays choose what is trained."""

import numpy as np
import pytest

import rowcast
from rowcast.history import planning
from rowcast.history.portfolios import Neighbours
from rowcast.history.profiles import Run, Trials
from rowcast.history.replays import NAMES, Replays
from rowcast.history.store import NoHistory, shipped
from rowcast.settings import Settings
from rowcast.training.fitting.blending import blend
from rowcast.training.landmarking import with_trials
from rowcast.training.pipeline import load_examples
from rowcast.training.surveys.learning import learn_replay, loss_of
from tests.samples import noise

ROWS = 3000


def tried(label):
    table = noise(ROWS, 4)
    prepared = load_examples(table.assign(label=label(table)), Settings())
    return with_trials(prepared.traits, prepared.examples, Settings())


@pytest.fixture(scope="module")
def tables():
    luck = np.random.default_rng(5).normal(size=ROWS)
    return {
        "noisy": tried(lambda table: table.x0 + 2 * luck > 0),
        "intricate": tried(lambda table: np.sin(2 * table.x0) * table.x1 + table.x2 * table.x3 > 0),
        "amount": tried(lambda table: table.x0 * table.x1 + luck / 10),
    }


def planned(traits):
    return planning.plan(traits, Settings(), NoHistory(), planning.Identity(""), 2)


def test_trials_tell_two_tables_of_one_shape_apart(tables):
    noisy, intricate = tables["noisy"], tables["intricate"]
    assert noisy.position == intricate.position
    assert noisy.trials.straight == pytest.approx(noisy.trials.least, abs=0.01)
    assert intricate.trials.least < 0.7 * intricate.trials.straight
    assert planned(intricate).seconds > planned(noisy).seconds


@pytest.mark.parametrize(("rows", "width"), [(5000, 4), (14_000, 234), (200_000, 30)])
def test_a_long_table_gets_boosted_trees_though_they_lost_the_trials(tables, rows, width):
    trials = Trials(straight=0.915, curved=0.913, trees=0.929, kernel=0.897)
    traits = tables["noisy"].model_copy(update={"rows": rows, "width": width, "trials": trials})
    assert any(name.startswith("boosting") for name in planned(traits).candidates)


def test_amounts_have_amounts_for_neighbours(tables):
    for name, traits in tables.items():
        runs = Neighbours.of(traits, shipped().runs, shipped().replays).runs
        assert {run.traits.is_amount for run in runs} == {name == "amount"}


def test_every_shipped_survey_has_tried_every_candidate():
    assert all(set(replay.names) == set(NAMES) for replay in shipped().replays.values())


def members(traits):
    """Two that each know something of their own, a copy of the first, and one that knows nothing."""
    shared, own, other, luck, nothing = np.random.default_rng(0).normal(size=(5, ROWS, 1))
    first, second, y = shared + own, shared + other, (shared + (own + other) / 2 + 2 * luck)[:, 0]
    scores = dict(zip(NAMES, (first, second, first.copy(), nothing), strict=False))
    return scores, y if traits.is_amount else (y > 0).astype(int)


@pytest.mark.parametrize("name", ["noisy", "amount"])
def test_a_replay_gives_about_the_error_of_the_real_blend(tables, name):
    traits = tables[name]
    (scores, y), loss, ones = members(traits), loss_of(traits), np.ones(ROWS)
    replayed = Replays.of([learn_replay(traits, scores, y)], [1]).mean_errors([[0, 1], [0, 3]])
    real = []
    for pair in ([0, 1], [0, 3]):
        both = blend(loss, [scores[NAMES[i]] for i in pair], y, ones, np.array([0, 1500, ROWS]), loss.prior(y, ones))
        real.append(np.log(loss.by_row(both.answers, y).mean()) * (0.5 if traits.is_amount else 1))
    assert np.diff(replayed) == pytest.approx(np.diff(real), rel=0.3)


def test_a_portfolio_takes_what_adds_most_for_its_time(tables):
    traits = tables["noisy"]
    run = Run(id="a", kind="survey", table="", data_hash="", columns_hash="", traits=traits, executions=[])
    neighbours = Neighbours.of(traits, [run], {"a": learn_replay(traits, *members(traits))})
    cost = dict(zip(NAMES, (5, 2, 1, 0.1), strict=False))
    assert neighbours.portfolio(cost, usual=3, price=0.004) == [NAMES[2], NAMES[1]]
    assert neighbours.portfolio(cost, usual=3, room=2, price=0.004) == [NAMES[2]]


def test_a_minute_is_promised_a_gain_only_where_effort_has_paid():
    table, luck = noise(1000, 4), np.random.default_rng(5).normal(size=1000)
    noisy, intricate = table.x0 + 2 * luck, np.sin(2 * table.x0) * table.x1 + table.x2 * table.x3
    gains = [rowcast.train(table.assign(label=amounts)).report.expected_gain for amounts in (noisy, intricate)]
    assert gains[0] < 0.01 < 0.02 < gains[1] <= 0.15
