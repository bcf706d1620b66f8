from pathlib import Path

import numpy as np
import onnx
import pytest

import rowcast
from rowcast.learners.graph import Graph
from rowcast.learners.trees import Trees, sum_of_trees
from rowcast.model.runtime import Runtime, session_of
from rowcast.model.split_graph import SplitGraph

CUTS = np.array([-np.inf, -1, -0.0, 0.1, 0.5, 2, np.inf])


def grown(random, splits, width):
    """One tree of any shape: each new split takes the place of a leaf."""
    children = np.zeros((2, splits), dtype=int)
    places = [(0, 0), (1, 0)] if splits else []
    for split in range(1, splits):
        children[places.pop(random.integers(len(places)))] = split
        places += [(0, split), (1, split)]
    for leaf, place in enumerate(places):
        children[place] = ~leaf
    features, thresholds = random.integers(width, size=splits), random.choice(CUTS, splits)
    return Trees(np.array([splits]), features, thresholds, *children, random.normal(size=splits + 1))


def add_trees(graph, random, sizes, outputs):
    trees = Trees.joined([grown(random, splits, graph.width) for splits in sizes])
    return sum_of_trees(graph, graph.x, trees, np.arange(len(sizes)) % outputs, outputs)


def awkward_rows(random, rows, width):
    return random.choice([*CUTS, *np.nextafter(CUTS.astype(np.float32), 9), np.nan], (rows, width)).astype(np.float32)


def walked(graph, x):
    return session_of(graph).run(None, {"x": x})[0]


@pytest.mark.parametrize("outputs", [1, 3])
@pytest.mark.parametrize("rows", [2, 1003])
@pytest.mark.parametrize("sizes", [[0] * 24, [1, 2, 0] * 70, [47, 5, 255, 256, 600, 0] * 4], ids=len)
def test_bit_sliced_trees_agree_with_walked_ones_to_the_last_bit(sizes, rows, outputs):
    random, graph = np.random.default_rng(0), Graph(30)
    built, x = graph.finish(add_trees(graph, random, sizes, outputs), outputs), awkward_rows(random, rows, 30)
    np.testing.assert_array_equal(SplitGraph.of(built).run(x), walked(built, x))


def test_trees_may_read_what_other_trees_gave():
    random, graph = np.random.default_rng(1), Graph(2)
    first = graph.op("Neg", add_trees(graph, random, [5] * 9, 1))
    second = add_trees(graph.with_column(first), random, [9] * 9, 1)
    built, x = graph.finish(graph.op("Concat", first, second, axis=1), 2), awkward_rows(random, 700, 2)
    split = SplitGraph.of(built)
    assert len(split.ensembles) == 2
    np.testing.assert_array_equal(split.run(x), walked(built, x))


def test_large_trees_and_branches_that_join_are_left_to_be_walked():
    random, graph = np.random.default_rng(2), Graph(3)
    assert SplitGraph.of(graph.finish(add_trees(graph, random, [500] * 8, 1), 1)) is None
    graph = Graph(3)
    model = onnx.load_from_string(graph.finish(add_trees(graph, random, [4] * 8, 1), 1))
    next(one for one in model.graph.node[0].attribute if one.name == "tree_roots").ints[1] = 0
    assert SplitGraph.of(model.SerializeToString()) is None


def test_only_many_rows_are_worth_splitting_a_graph(monkeypatch):
    random, graph, calls = np.random.default_rng(3), Graph(3), []
    built, x = graph.finish(add_trees(graph, random, [6] * 20, 1), 1), awkward_rows(random, 6000, 3)
    run = SplitGraph.run
    monkeypatch.setattr(SplitGraph, "run", lambda self, matrix: calls.append(len(matrix)) or run(self, matrix))
    runtime = Runtime(built)
    for rows in (6000, 6000, 100):
        np.testing.assert_array_equal(runtime.run(x[:rows]), walked(built, x[:rows]))
    assert sum(calls) == 6000


def test_a_stored_model_answers_many_rows_as_it_answers_few():
    model = rowcast.load(Path(__file__).parents[1] / "stored" / "model-1.rowcast")
    x = np.random.default_rng(4).normal(size=(300, model.manifest.encoding.width)).astype(np.float32)
    np.testing.assert_array_equal(SplitGraph.of(model.contents.graph).run(x), walked(model.contents.graph, x))
