import math

import numpy as np
import onnx
import pandas as pd
import pytest

pytest.importorskip("torch", reason="needs the extra deep")

from rowcast.learners.graph import Graph
from rowcast.model.runtime import Runtime
from rowcast.settings import Settings
from rowcast.training.deep import descent
from rowcast.training.deep.device import tensors
from rowcast.training.deep.export import export
from rowcast.training.deep.inputs import cell_columns, deep_encoding
from rowcast.training.deep.members import Member
from rowcast.training.deep.networks import recipes
from rowcast.training.deep.pretraining import pretrain_belief
from rowcast.training.fitting.parts import for_training
from rowcast.training.pipeline import load_examples
from rowcast.training.structure import structure_of
from tests.deep.samples import pictures, recordings
from tests.samples import customers, noise


@pytest.fixture(autouse=True)
def _seeded(torch):
    torch.manual_seed(0)


def members_for(table, seconds, structure=None):
    settings = Settings(structure=structure)
    prepared = load_examples(table, settings)
    examples, found = prepared.examples, structure_of(prepared, settings)
    encoding = deep_encoding(examples, found)
    cells = cell_columns(examples, found, encoding) if found else None
    fold, _ = for_training(examples, encoding, 0)
    return {recipe.name: Member(recipe, fold, cells, seconds, 1) for recipe in recipes(cells)}, fold


@pytest.mark.parametrize(
    ("table", "structure", "count"),
    [
        (pd.concat([customers(70).iloc[:, :-1], pictures(70, 13, 21)], axis=1), None, 5),
        (recordings(70, steps=71), None, 5),
        (noise(70, 6), "sequence:2", 5),
        (noise(70, 6), "image:2x3", 5),
        (customers(70), None, 3),
    ],
)
def test_every_exported_member_agrees_with_pytorch_on_every_row(table, structure, count):
    members, fold = members_for(table, 0, structure)
    rows = tensors(fold.x, fold.y)
    assert len(members) == count
    for member in members.values():
        member.fit(rows, rows, math.inf, lambda _: None)
        graph = Graph(fold.x.shape[1])
        exported = graph.finish(export(member.network, graph), fold.classes)
        onnx.checker.check_model(exported, full_check=True)
        for part in (slice(None), slice(1)):
            scores = Runtime(exported).run(fold.x[part])
            np.testing.assert_allclose(scores, member.scores(rows)[part], atol=2e-4, err_msg=member.recipe.name)


@pytest.mark.parametrize("table", [pictures(40), recordings(40), customers(40)])
def test_no_member_leaves_a_tensor_on_the_cpu_when_it_trains_elsewhere(torch, table):
    """The "meta" device, which has shapes but no values, stands in for a GPU."""
    from torch.utils._python_dispatch import TorchDispatchMode
    from torch.utils._pytree import tree_leaves

    class OneDevice(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, args=(), kwargs=None):
            given = [one for one in tree_leaves([args, kwargs]) if isinstance(one, torch.Tensor) and one.dim()]
            assert len({one.device for one in given}) < 2 or function is torch.ops.aten.index.Tensor, function
            return function(*args, **kwargs or {})

    members, fold = members_for(table, 0)
    rows = descent.Rows(*(tensor.to("meta") for tensor in tensors(fold.x, fold.y, 1.0 + fold.y)))
    for member in members.values():
        network = member.network.to("meta").train()
        with OneDevice():
            network(rows.x[next(descent.batches(40, 16))]).sum().backward()
            assert descent.scores(network, rows.x).is_meta


def test_boltzmann_machine_learns_to_rebuild_its_input_without_labels(torch):
    members, fold = members_for(pictures(300), 0)
    network, x = members["dbn"].network, tensors(fold.x, fold.y).x

    def unexplained():
        with torch.no_grad():
            return float((network[:3](x) @ network[1].weight - x).var(0).sum() / x.var(0).sum())

    assert unexplained() > 0.3
    pretrain_belief(network, x, 200, 32, math.inf)
    assert unexplained() < 0.15


def test_training_stops_early_on_noise_and_keeps_its_best_weights(torch):
    members, fold = members_for(noise(300, 20), 100)
    member, reached = members["dnn"], []
    validation = tensors(fold.x[200:], fold.y[200:])
    member.fit(tensors(fold.x[:200], fold.y[:200]), validation, math.inf, reached.append)
    assert reached[-1] < 0.7 and member.parameters["epochs"] < 10
    assert torch.nn.functional.cross_entropy(descent.scores(member.network, validation.x), validation.y) < 0.75


def test_passed_deadline_ends_training_at_once():
    members, fold = members_for(customers(), 100)
    rows, reached = tensors(fold.x, fold.y), []
    members["dnn"].fit(rows, rows, 0, reached.append)
    assert members["dnn"].hurried and reached == [1]


def test_final_fit_that_is_out_of_time_leaves_the_network_that_was_scored():
    members, fold = members_for(customers(), 0.2)
    member, rows = members["dnn"], tensors(fold.x, fold.y)
    member.fit(rows, rows, math.inf, lambda _: None)
    scored = member.scores(rows)
    member.refit(fold, rows, 0, lambda _: None)
    assert member.hurried and np.array_equal(member.scores(rows), scored)


@pytest.mark.parametrize("name", ["dbn", "elm", "dnn"])
def test_networks_side_with_the_heavy_rows(name):
    table, heavy = noise(600, 2), np.arange(600) % 3 == 0
    members, fold = members_for(table.assign(label=(table.x0 > 0) == heavy), 3)
    rising = (fold.x[:, 0] > np.median(fold.x[:, 0])).astype(int)
    rows = tensors(fold.x, fold.y, np.where(fold.y == rising, 8.0, 1.0))
    members[name].fit(rows, rows, math.inf, lambda _: None)
    assert np.mean(fold.y == rising) < 0.4 < 0.65 < np.mean(members[name].scores(rows).argmax(axis=1) == rising)
