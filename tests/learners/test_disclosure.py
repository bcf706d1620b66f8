"""What the holder of a model file can read of single training rows."""

from pathlib import Path
from unittest import mock

import numpy as np
import onnx
import pandas as pd
import pytest
from onnx.numpy_helper import to_array

import rowcast
from rowcast.history.plans import Plan
from rowcast.learners.base import Columns, Fold
from rowcast.learners.binning import Bins
from rowcast.learners.landmarks import crowds
from rowcast.model.runtime import Runtime
from rowcast.settings import Settings
from rowcast.tasks.log_loss import LogLoss
from rowcast.training.fitting.trials import dataset_for, fit_plan
from rowcast.training.pipeline import load_examples
from tests.stored.model_1_rows_maker import patients

INPUTS = ["pressure", "sugar", "weight"]


class Holder:
    """Reads a graph's constants."""

    def __init__(self, graph):
        graph = onnx.load_from_string(graph).graph
        self.nodes = graph.node
        self.constants = {one.name: to_array(one).astype(float) for one in graph.initializer}
        self.makers = {node.output[0]: node for node in graph.node}

    def before(self, node):
        return self.makers.get(node.input[0], onnx.NodeProto())

    def operand(self, node):
        return self.constants[node.input[1]]

    def landmarks(self):
        """Each kernel's points, with their placing undone: (points, the matrix's first three columns)."""
        found = [np.empty((0, 3))]
        for node in self.nodes:
            if node.op_type == "MatMul" and self.before(node).op_type == "Pad":
                points, step = -self.operand(node)[:, :-2].mT / 2, self.before(self.before(self.before(node)))
                if step.op_type == "MatMul":
                    points, step = points @ np.linalg.pinv(self.operand(step)), self.before(step)
                points = points / self.operand(step) + self.operand(self.before(step))
                found.append(np.concatenate(points)[:, :3])
        return np.concatenate(found)

    def knots(self):
        """The ends of the ramps."""
        ramps = [self.before(node) for node in self.nodes if node.op_type == "Clip"]
        ramps = [node for node in ramps if node.op_type == "Mul"]
        return np.concatenate([self.operand(self.before(node)) + 0.5 / self.operand(node) for node in ramps])

    def thresholds(self, column):
        found = []
        for node in (node for node in self.nodes if node.op_type == "TreeEnsemble"):
            parts = {one.name: one for one in node.attribute}
            found.append(to_array(parts["nodes_splits"].t)[np.equal(parts["nodes_featureids"].ints, column)])
        return np.unique(np.concatenate(found))


def encoded(model, table):
    with mock.patch.object(Runtime, "run", autospec=True, side_effect=Runtime.run) as run:
        model.predict(table)
    return run.call_args_list[0].args[1]


def recovered(model):
    """Rows in their own units. The holder learns the encoding by asking the model about a grid of values."""
    grid = np.linspace(0, 250, 5000)
    scale = encoded(model, pd.DataFrame(dict.fromkeys(INPUTS, grid)))
    points = Holder(model.contents.graph).landmarks()
    return np.column_stack([np.interp(points[:, i], scale[:, i], grid) for i in range(3)])


def matches(rows, points, within):
    """How many of the rows are among the points."""
    rows, points = (np.reshape(one, (len(one), -1)) for one in (rows, points))
    return int((np.abs(rows[:, None] - points).max(axis=2) < within).any(axis=1).sum())


@pytest.fixture(scope="module")
def old():
    return rowcast.load(Path(__file__).parents[1] / "stored" / "model-1-rows.rowcast")


@pytest.fixture(scope="module")
def new():
    return rowcast.train(patients())


def test_rows_come_back_from_a_default_model_of_the_first_release_and_not_from_a_new_one(old, new):
    rows = patients()[INPUTS].to_numpy()
    assert matches(rows, recovered(old), 0.02) == len(rows)
    assert len(recovered(new)) and matches(rows, recovered(new), 0.02) == 0
    assert old.manifest.contains_training_rows and not new.manifest.contains_training_rows
    assert not any("file holds" in warning for warning in new.report.warnings)


def test_knots_and_thresholds_no_longer_come_from_single_values(old):
    def given_away(graph, matrix):
        holder, values = Holder(graph), np.sort(matrix[:, 0])
        halfway = (values[1:] + values[:-1]) / 2
        return matches(values, holder.knots(), 1e-6), matches(halfway, holder.thresholds(0), 1e-6)

    examples = load_examples(patients(), Settings()).examples
    plan = Plan(["linear_curved", "boosting_stumps", "forest_bagged"], examples.rows, 5, 5)
    assert min(given_away(old.contents.graph, encoded(old, patients()))) > 3
    assert given_away(fit_plan(examples, plan, 0).graph, dataset_for(examples, plan, 0).matrix) == (0, 0)


@pytest.mark.parametrize(
    "table",
    [
        patients(12),
        pd.concat([patients(30)] * 6),
        patients(80).assign(weight=lambda table: table.weight.mask(table.index == 3, 9000)),
        patients(80).assign(zone=["rare"] + ["north", "south"] * 39 + ["rarer"]),
        patients(80).assign(pressure=np.arange(80) % 2, sugar=np.arange(80) % 3, weight=np.arange(80) % 5),
    ],
    ids=["tiny", "copies", "outlier", "rare categories", "few values"],
)
def test_no_landmark_is_a_row_on_awkward_tables(table):
    examples = load_examples(table, Settings(target="outcome")).examples
    for name in ("kernel_large", "kernel_ramped"):
        plan = Plan([name], examples.rows, 5, 5)
        landmarks = Holder(fit_plan(examples, plan, 0).graph).landmarks()
        assert len(landmarks) and matches(dataset_for(examples, plan, 0).matrix[:, :3], landmarks, 2e-3) == 0


def test_a_crowd_is_five_different_rows_of_five_groups():
    random = np.random.default_rng(0)
    x = random.normal(size=(150, 2)).astype(np.float32)[random.integers(0, 150, 400)]
    groups, every = random.geometric(0.15, 400), np.arange(2)
    found = crowds(Fold(x, groups % 2, x, LogLoss(2), Columns(every, every, every, every, x), 0, groups=groups))
    assert len(found) > 5 and len(np.unique(x[found.ravel()], axis=0)) == found.size
    assert all(len(set(groups[crowd])) == 5 for crowd in found)


@pytest.mark.parametrize(
    ("values", "levels"),
    [([0] * 20 + [1] * 5 + [77], [0, 1]), ([0] * 9 + [1, 2, 3, 4, 90], [0, 20]), ([3, 5, 9], [0])],
)
def test_a_level_is_a_common_value_or_the_mean_of_five_rare_ones(values, levels):
    assert Bins.of(np.array(values, dtype=np.float32)[:, None], np.arange(1)).levels[0].tolist() == levels


@pytest.mark.parametrize(
    ("model", "holds"),
    [("knn", "the training rows"), ("svm", "many of the"), ("decision_tree", "rules"), ("naive_bayes", "the average")],
)
def test_the_report_says_what_a_classic_models_file_holds(model, holds):
    warnings = rowcast.train(patients(), model=model).report.warnings
    assert any(warning.startswith(f"This model's file holds {holds}") for warning in warnings)


def test_the_mean_of_a_class_of_one_row_counts_as_a_training_row():
    table = patients()
    table.loc[0, "outcome"] = "unsure"
    assert rowcast.train(table, model="naive_bayes").manifest.contains_training_rows
