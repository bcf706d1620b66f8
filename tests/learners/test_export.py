from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rowcast
from rowcast.columns.inference import type_table
from rowcast.history.candidates import EVERY
from rowcast.history.plans import Plan
from rowcast.learners.boosting import Boosting
from rowcast.learners.graph import Graph
from rowcast.learners.trees import Trees, sum_of_trees
from rowcast.model.runtime import Runtime
from rowcast.settings import Settings
from rowcast.tables.columns import Coded
from rowcast.tables.table import Table
from rowcast.tasks.log_loss import class_scores, log_probabilities
from rowcast.training.fitting.crossval import cross_validate
from rowcast.training.fitting.trials import dataset_for
from rowcast.training.pipeline import load_examples
from tests.samples import customers


@pytest.fixture(scope="module", params=[2, 4], ids=["two classes", "four classes"])
def examples(request):
    table = customers(240)
    table["shop"] = [f"shop {i % 9}" for i in range(240)]
    table.loc[::17, "visits"] = np.nan
    label = table.pop("churned") if request.param == 2 else pd.qcut(table.spend + 30 * table.visits.fillna(0), 4)
    return load_examples(table.assign(label=label.astype(str)), Settings()).examples


def exported(outcome, states, width):
    graph = Graph(width)
    scores = outcome.learner.export(graph, states)
    both_sides = class_scores(np.ones((1, outcome.scores.shape[1]), dtype=np.float32))
    return Runtime(graph.finish(graph.op("Softmax", graph.op("Mul", scores, both_sides)), both_sides.shape[1]))


@pytest.mark.parametrize("name", EVERY)
def test_the_exported_model_agrees_with_the_trained_one_on_every_row(examples, name):
    if name == "text":
        cells = Coded.of(f"parcel {row % 50} was {label} days late" for row, label in enumerate(examples.y + 2))
        (note,) = type_table(Table(["note"], [cells], len(cells)), {"note": "text"})
        examples = replace(examples, fields=[*examples.fields, note.field], values=[*examples.values, note.values])
    dataset = dataset_for(examples, Plan([name], examples.rows, 2, 2), 0)
    (outcome,) = cross_validate(dataset, [EVERY[name]], 2).outcomes
    fold = dataset.fold(0)
    stages = [stage for stage, _ in zip(outcome.learner.stages(fold), range(4), strict=False)]
    for stage in (stages[0], stages[-1]):
        answers = exported(outcome, [stage.state], fold.x.shape[1]).run(fold.valid)
        np.testing.assert_allclose(answers, np.exp(log_probabilities(stage.scores)), atol=3e-4)

    if outcome.candidate.family != "forest":
        alone = [
            np.log(exported(outcome, [state], fold.x.shape[1]).run(fold.valid) + 1e-30) for state in outcome.states
        ]
        together = exported(outcome, outcome.states, fold.x.shape[1]).run(fold.valid)
        np.testing.assert_allclose(together, np.exp(log_probabilities(np.mean(alone, axis=0))), atol=3e-4)


def test_boosting_prints_nothing_whichever_thread_runs_a_stage(examples, capfd):
    stages = Boosting(leaves=200).stages(dataset_for(examples, Plan(["boosting_deep"], examples.rows, 2, 2), 0).fold(0))
    for _ in range(2):
        with ThreadPoolExecutor(1) as fresh_thread:
            fresh_thread.submit(next, stages).result()
    assert capfd.readouterr() == ("", "")


def test_a_root_whose_leaf_and_branch_have_one_number_is_still_a_split():
    """ONNX Runtime 1.22 and 1.23 take such a root for a leaf, so the numbers must not meet."""
    graph = Graph(1)
    trees = Trees(*map(np.array, ([2], [0, 0], [0.5, -0.5], [1, ~0], [~1, ~2], [10.0, 20.0, 30.0])))
    built = graph.finish(sum_of_trees(graph, graph.x, trees, np.zeros(1, int), 1), 1)
    assert Runtime(built).run(np.array([[-1], [0], [1]], dtype=np.float32)).ravel().tolist() == [10, 30, 20]


def test_a_model_too_large_for_its_file_is_refused(monkeypatch):
    monkeypatch.setattr("rowcast.learners.graph._MOST_BYTES", 1000)
    with pytest.raises(rowcast.InputError, match="larger than a model file"):
        rowcast.train(customers(), model="knn")
