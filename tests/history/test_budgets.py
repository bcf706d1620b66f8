import pytest

from rowcast.history import planning
from rowcast.history.candidates import LONG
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
        assert set(plan.candidates) > set(usual.candidates)
        assert plan.fitted_folds >= usual.fitted_folds
        assert plan.search_effort > usual.search_effort == 1
        assert plan.seconds <= 0.65 * budget
    assert set(plan.candidates) & set(LONG)
    assert not set(usual.candidates) & set(LONG)


def test_a_small_table_gets_no_long_candidates_and_a_tight_budget_no_search(prepared):
    assert not set(planned(prepared, 500, budget=600).candidates) & set(LONG)
    assert planned(prepared, 5000, budget=1).search_effort == 0


def test_long_candidates_wait_for_the_others(prepared, monkeypatch):
    batches, cross_validate = [], trials.cross_validate

    def recorded(dataset, candidates, *rest):
        batches.append([one.name for one in candidates])
        return cross_validate(dataset, candidates, *rest)

    monkeypatch.setattr(trials, "cross_validate", recorded)
    fitted = trials.fit_plan(prepared.examples, planning.Plan(["boosting_long", "linear_gentle"], 150, 3, 3), 0)
    assert batches == [["linear_gentle"], ["boosting_long"]]
    assert len(fitted.executions) == 2
