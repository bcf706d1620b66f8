"""Members that are slow to answer and add next to nothing are left out of the blend."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rowcast.history.plans import Plan
from rowcast.training.fitting.blending import blend
from rowcast.training.fitting.trials import fit_plan
from tests.training.test_runs import examples_of

ROWS = 6000
PLAN = Plan(["linear_gentle", "forest_full"], ROWS, 5, 5, prunes=True)


def table(bend):
    random = np.random.default_rng(0)
    inputs = pd.DataFrame(random.normal(size=(ROWS, 4)), columns=list("abcd"))
    odds = inputs.a - inputs.b + bend * np.sign(inputs.c * inputs.d) + random.logistic(size=ROWS)
    return inputs.assign(label=np.where(odds > 0, "yes", "no"))


def kept(examples, plan=PLAN):
    return [one.candidate for one in fit_plan(examples, plan, 0).executions if one.weight]


def test_a_slow_member_stays_only_if_it_earns_its_time():
    plain = examples_of(table(0.15))
    assert kept(plain, replace(PLAN, prunes=False)) == PLAN.candidates
    assert kept(plain) == ["linear_gentle"]
    assert "forest_full" in kept(examples_of(table(1)))


def test_no_member_is_pruned_where_rows_come_in_groups_or_are_few():
    plain = examples_of(table(0.15))
    assert kept(replace(plain, groups=np.arange(ROWS) // 2)) == PLAN.candidates
    assert kept(plain, replace(PLAN, rows=4500)) == PLAN.candidates


@pytest.mark.parametrize("dear", [0, 1])
def test_of_two_alike_the_cheaper_stays_and_the_held_out_answers_are_its_own(dear):
    examples, random = examples_of(rows := table(0)), np.random.default_rng(1)
    loss, y, ones, bounds = examples.task.loss, (rows.label == "yes").to_numpy(int), np.ones(ROWS), np.arange(4) * 2000
    scores = [(rows.a - rows.b).to_numpy()[:, None] + random.normal(0, 0.3, (ROWS, 1)) for _ in range(2)]
    prior = loss.prior(y, ones)
    pruned = blend(loss, scores, y, ones, bounds, prior, price=lambda member: 0.05 if member == dear else 1e-5)
    alone = blend(loss, [scores[1 - dear]], y, ones, bounds, prior)
    assert pruned.weights[dear] == 0
    assert pruned.weights[1 - dear] == pytest.approx(alone.weights[0], abs=0.01)
    np.testing.assert_allclose(pruned.answers, alone.answers, atol=0.005)
