"""Neither the clock nor a user's own history makes a model worse."""

import itertools
import time

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.history import planning
from rowcast.history.candidates import CLASSIC, EVERY
from rowcast.history.plans import Plan
from rowcast.history.profiles import EVERY_RUN
from rowcast.history.store import LocalHistory, NoHistory, shipped
from rowcast.settings import Settings
from rowcast.training import methods
from rowcast.training.fitting.trials import fit_plan
from rowcast.training.pipeline import load_examples, train_model
from tests.samples import customers


def products(rows=250, seed=0):
    """Only the product of two columns tells, so the quick linear models find nothing."""
    a, b, noise = np.random.default_rng(seed).normal(size=(3, rows))
    return pd.DataFrame({"a": a, "b": b, "label": np.where(3 * a * b + noise > 0, "yes", "no")})


def stall(monkeypatch):
    """An hour passes whenever anyone looks at the clock."""
    monkeypatch.setattr(time, "monotonic", itertools.count(time.monotonic(), 3600).__next__)


def trained(table, history=None, **settings):
    return train_model(table, Settings(**settings), history or NoHistory())


@pytest.fixture(scope="module")
def fresh():
    return trained(products())


@pytest.mark.parametrize("settings", [{"select_features": True}, {"model": "svm"}, {"method": "deep"}], ids=str)
def test_without_a_budget_a_stalled_run_gives_the_same_model_and_report(monkeypatch, settings):
    if settings.get("method") == "deep":
        pytest.importorskip("torch", reason="needs the extra deep")
        monkeypatch.setattr("rowcast.training.deep.planning.DEFAULT_BUDGET", 0.5)
    table = customers(150)
    calm = trained(table, time="joined", **settings).model
    stall(monkeypatch)
    stalled = trained(table, time="joined", **settings).model
    assert stalled.contents.graph == calm.contents.graph
    assert stalled.report.latest_period
    assert stalled.report.model_dump(exclude={"resources"}) == calm.report.model_dump(exclude={"resources"})


def test_a_selection_that_the_clock_stopped_marks_the_fit_as_cut_short(monkeypatch):
    monkeypatch.setattr(methods, "_SELECTION_SHARE", 0)
    settings = Settings(budget=0.3, select_features=True)
    prepared = load_examples(customers(), settings)
    fitter = methods.Fitter(prepared, settings, NoHistory(), None)
    assert fitter.fit(prepared.examples, 0.3, time.monotonic() + 3600).fitted.cut_short


def test_stalled_and_tiny_runs_leave_later_ones_as_in_a_fresh_home(fresh, monkeypatch):
    with monkeypatch.context() as patch:
        stall(patch)
        assert "stopped early" in " ".join(rowcast.train(products(), budget=5).report.warnings)
    rowcast.train(products(seed=1), budget=0.2)
    assert len(LocalHistory().runs(EVERY_RUN, 5)) == 2
    assert rowcast.train(products()).contents.graph == fresh.model.contents.graph


@pytest.mark.parametrize("kind", ["auto", "explore", "survey"])
def test_a_stored_portfolio_of_poor_or_unsafe_models_changes_nothing(fresh, kind):
    poor = fresh.run.executions[0].model_copy(update={"candidate": "linear_straight"})
    portfolio = ["linear_straight", "knn_near", "svm_rbf", "no_longer_known"]
    LocalHistory().add(fresh.run.model_copy(update={"kind": kind, "executions": [poor], "portfolio": portfolio}))
    assert trained(products(), LocalHistory()).model.contents.graph == fresh.model.contents.graph


def test_what_exploring_found_challenges_the_usual_plan(fresh):
    prepared = load_examples(products(seed=1), Settings())
    LocalHistory().add(fresh.run.model_copy(update={"kind": "explore", "portfolio": ["knn_near", "boosting_quick"]}))
    usual, informed = (
        planning.plan(prepared.traits, Settings(), history, prepared.identity, 2)
        for history in (NoHistory(), LocalHistory())
    )
    assert (informed.candidates, informed.challengers) == (usual.candidates, ["boosting_quick"])


@pytest.mark.parametrize(
    ("poor", "good", "together"),
    [
        ("linear_straight", "boosting_quick", ["linear_straight", "boosting_quick"]),
        ("classic_svm_linear_1", "classic_svm_rbf_1", ["classic_svm_rbf_1"]),
    ],
)
def test_a_challenger_is_used_only_if_it_clearly_wins(poor, good, together):
    examples = load_examples(products(), Settings()).examples

    def members(candidate, challenger):
        fitted = fit_plan(examples, Plan([candidate], examples.rows, 3, 3, challengers=[challenger]), 0)
        return [one.candidate for one in fitted.executions]

    assert (members(poor, good), members(good, poor)) == (together, [good])


def test_a_classic_run_does_not_steer_the_next_but_a_survey_may_challenge(fresh):
    prepared, settings = load_examples(products(), Settings()), Settings(method="classic")

    def planned():
        return planning.plan(prepared.traits, settings, LocalHistory(), prepared.identity, 2)

    usual = planned()
    survey = next(run for run in shipped().runs if run.kind == "classic")
    other = next(name for name in CLASSIC if EVERY[name].family != EVERY[usual.candidates[0]].family)
    perfect = next(one for one in survey.executions if one.candidate == other).model_copy(update={"accuracy": 1.01})
    LocalHistory().add(fresh.run.model_copy(update={"kind": "classic", "executions": [perfect]}))
    assert planned() == usual
    LocalHistory().add(fresh.run.model_copy(update={"kind": "classic", "executions": [perfect, *survey.executions]}))
    assert (planned().candidates, planned().challengers) == (usual.candidates, [other])


def test_slow_earlier_runs_change_the_time_shown_and_not_the_plan(fresh):
    before = rowcast.suggest(products()).auto
    for index in range(5):
        LocalHistory().add(fresh.run.model_copy(update={"id": str(index), "seconds": 100 * fresh.run.expected_seconds}))
    after = rowcast.suggest(products()).auto
    assert after.candidates == before.candidates and after.expected_seconds > 50 * before.expected_seconds
