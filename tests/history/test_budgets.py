import numpy as np
import pytest

from rowcast.history import planning
from rowcast.history.candidates import EVERY, LONG
from rowcast.history.plans import Plan
from rowcast.history.store import NoHistory
from rowcast.settings import Settings
from rowcast.training.fitting import trials
from rowcast.training.pipeline import load_examples
from tests.samples import customers


@pytest.fixture(scope="module")
def prepared():
    return load_examples(customers(150), Settings())


def planned(prepared, rows, classes=2, budget=None):
    traits = prepared.traits.model_copy(update={"rows": rows, "classes": classes})
    return planning.plan(traits, Settings(budget=budget), NoHistory(), prepared.identity, 2)


@pytest.mark.parametrize(("rows", "classes"), [(1500, 2), (8000, 3), (15_000, 26), (60_000, 2), (200_000, 2)])
def test_an_ample_budget_keeps_all_of_the_default_plan_and_adds_to_it(prepared, rows, classes):
    usual = planned(prepared, rows, classes)
    for budget in (60, 600):
        plan = planned(prepared, rows, classes, budget)
        assert set(plan.candidates) >= set(usual.candidates)
        assert plan.fitted_folds >= usual.fitted_folds
        assert plan.search_effort > usual.search_effort >= 1
        assert plan.seconds <= 0.65 * budget
    assert plan.lengthened(plan.candidates)
    assert not usual.lengthened(usual.candidates)


def test_a_tiny_table_gets_no_long_forms_and_a_tight_budget_no_search(prepared):
    assert not planned(prepared, 200, budget=600).long_forms
    assert planned(prepared, 5000, budget=1).search_effort == 0


@pytest.mark.parametrize(
    ("seconds", "bought"),
    [
        (1, []),
        (3, ["network_tiny_long"]),
        (5, ["boosting_quick_long"]),
        (8, ["boosting_quick_long", "network_tiny_long"]),
        (13, ["boosting_quick_longer", "network_tiny_long"]),
    ],
)
def test_spare_time_lengthens_the_leading_members_first(seconds, bought):
    forms = {"boosting_quick_longer": 9, "boosting_quick_long": 4, "network_tiny_longer": 9, "network_tiny_long": 3}
    plan = Plan([], 1000, 5, 5, long_forms=forms, spare_seconds=seconds)
    assert plan.lengthened(["linear_gentle", "boosting_quick", "network_tiny"]) == bought


def test_the_ensemble_is_bought_whoever_leads_but_leaves_time_for_the_leader(prepared):
    plan = planned(prepared, 1500, budget=60)
    assert plan.lengthened([]) == ["batch_ensemble"]
    assert "forest_full_long" in plan.long_forms
    assert not {"batch_ensemble", "forest_full_long"} & planned(prepared, 60_000, budget=60).long_forms.keys()


def test_a_budget_keeps_every_fold_of_the_members_that_answer_quickly(prepared):
    plan, names = planned(prepared, 1500, budget=60), ["network_tiny", "network_tiny_longer", "boosting_quick"]
    assert [plan.folds_kept_of(EVERY[name]) for name in names] == [10, 5, 5]
    assert planned(prepared, 1500).folds_kept_of(EVERY["network_tiny"]) == 5


def test_long_forms_wait_for_the_others_and_answer_as_they_were_scored(prepared, monkeypatch):
    batches, cross_validate = [], trials.cross_validate

    def recorded(dataset, candidates, *rest):
        batches.append([one.name for one in candidates])
        return cross_validate(dataset, candidates, *rest)

    monkeypatch.setattr(trials, "cross_validate", recorded)
    plan = Plan(["network_tiny"], 150, 3, 3, long_forms={"network_tiny_longer": 1}, spare_seconds=1)
    fitted = trials.fit_plan(prepared.examples, plan, 0)
    assert batches == [["network_tiny"], ["network_tiny_longer"]]
    assert LONG["network_tiny_longer"].candidate.bags > 1
    answers = fitted.scored_on(prepared.examples).answers[fitted.scored]
    assert np.corrcoef(answers[:, 0], fitted.answers[:, 0])[0, 1] > 0.8
