import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rowcast.history import planning
from rowcast.history.candidates import EVERY
from rowcast.history.plans import Plan
from rowcast.history.store import NoHistory
from rowcast.settings import Settings
from rowcast.training.fitting import trials
from rowcast.training.fitting.contest import Picks, contest
from rowcast.training.fitting.dataset import Dataset
from rowcast.training.fitting.features import for_classic
from rowcast.training.fitting.trials import fit_plan
from rowcast.training.pipeline import load_examples

BAYES, TREE, NEIGHBOURS = "classic_naive_bayes_gaussian", "classic_decision_tree_gini_best", "classic_knn_11_uniform"


def chequered(rows=400):
    x, y = np.random.default_rng(99).uniform(-1, 1, (2, rows)).round(3)
    return load_examples(pd.DataFrame({"x": x, "y": y, "colour": np.where(x * y > 0, "black", "white")}), Settings())


@pytest.mark.parametrize("trial_rows", [400, 200])
def test_a_rival_that_does_better_is_trained_on_all_rows_in_place_of_the_historys_choice(trial_rows):
    fitted = fit_plan(chequered().examples, Plan([BAYES], 400, 5, 5, rivals=[NEIGHBOURS], trial_rows=trial_rows), 0)
    assert [one.candidate for one in fitted.executions] == [NEIGHBOURS]
    assert len(fitted.scored) == 400
    assert (fitted.answers.argmax(axis=1) == fitted.held_out.y).mean() > 0.9


def test_a_folds_own_labels_have_no_say_in_the_model_that_scores_it():
    examples, fold_of = chequered(100).examples, np.arange(100) % 5

    def picks(y):
        dataset = Dataset(*for_classic(replace(examples, y=y)), fold_of, 0)
        return contest(dataset, [BAYES, TREE, NEIGHBOURS], 100, math.inf, lambda _: None).by_fold

    noise, *others = np.random.default_rng(0).integers(0, 2, (5, 100))
    by_labels = [picks(np.where(fold_of == 0, other, noise)) for other in others]
    assert len({picked[0] for picked in by_labels}) == 1
    assert len({tuple(picked) for picked in by_labels}) > 1


def test_each_fold_is_scored_by_its_own_pick(monkeypatch):
    examples = chequered().examples
    monkeypatch.setattr(trials, "contest", lambda *_: Picks(NEIGHBOURS, [BAYES, *[NEIGHBOURS] * 4]))
    fitted = fit_plan(examples, Plan([BAYES], 400, 5, 5, rivals=[NEIGHBOURS], trial_rows=400), 0)
    bayes, neighbours = (fit_plan(examples, Plan([name], 400, 5, 5), 0) for name in (BAYES, NEIGHBOURS))
    np.testing.assert_allclose(fitted.answers, np.vstack([bayes.answers[:80], neighbours.answers[80:]]))
    assert fitted.graph == neighbours.graph


def test_only_a_plan_without_a_named_model_has_rivals_and_a_large_table_tries_them_on_a_sample():
    prepared = chequered()
    traits = prepared.traits.model_copy(update={"rows": 50_000})

    def planned(**settings):
        return planning.plan(traits, Settings(**settings), NoHistory(), prepared.identity, 2)

    plan = planned(method="classic")
    assert len({EVERY[name].family for name in plan.candidates + plan.rivals}) == 5
    assert plan.trial_rows <= plan.rows / 2
    assert planned(model="svm").rivals == []
    assert planned(method="classic", budget=5).seconds <= 3
