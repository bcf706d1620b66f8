"""A model's graph for many rows: its small trees are taken out and bit-sliced, and ONNX Runtime runs the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.utils import Extractor

from rowcast.features.base import Matrix
from rowcast.model.bit_sliced import BitSlicedTrees, Ensemble
from rowcast.model.runtime import CHUNK_ROWS, session_of

_MOST_SPLITS = 400  # In the average tree. Larger ones are as quick to walk.
_LEAST_TREES = 8  # For each output.
_SIDES = ("true", "false")
_ATTRIBUTES = {  # Those that `learners.trees` writes.
    *("n_targets", "aggregate_function", "tree_roots", "leaf_targetids", "leaf_weights"),
    *("nodes_featureids", "nodes_splits", "nodes_modes"),
    *(f"nodes_{side}{kind}" for side in _SIDES for kind in ("nodeids", "leafs")),
}


class _Part:
    """The operators that make one value from those that are known."""

    def __init__(self, extractor: Extractor, known: list[str], name: str) -> None:
        self._name = name
        self._session = (
            None if name in known else session_of(extractor.extract_model(known, [name]).SerializeToString())
        )

    def run(self, known: Mapping[str, Matrix]) -> Matrix:
        if self._session is None:
            return known[self._name]
        chunks = (
            {name: value[start : start + CHUNK_ROWS] for name, value in known.items()}
            for start in range(0, len(known["x"]), CHUNK_ROWS)
        )
        return np.concatenate([self._session.run(None, chunk)[0] for chunk in chunks])


@dataclass(frozen=True)
class SplitGraph:
    ensembles: Sequence[tuple[str, _Part, BitSlicedTrees]]  # The name of each one's sums, its input, and its trees.
    rest: _Part

    @classmethod
    def of(cls, graph: bytes) -> "SplitGraph | None":
        """None if the graph has no trees that would gain."""
        model = onnx.load_from_string(graph)
        found = [(node, trees) for node in model.graph.node if (trees := _small_trees(node))]
        if not found:
            return None
        cuts = {name for node, _ in found for name in (*node.input, *node.output)} - {"x"}
        model.graph.value_info.extend(
            helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None) for name in cuts
        )
        extractor, known, ensembles = Extractor(model), ["x"], []
        for node, trees in found:
            ensembles.append((node.output[0], _Part(extractor, known, node.input[0]), BitSlicedTrees(trees)))
            known.append(node.output[0])
        return cls(ensembles, _Part(extractor, known, model.graph.output[0].name))

    def run(self, matrix: Matrix) -> Matrix:
        known = {"x": matrix}
        for name, source, trees in self.ensembles:
            known[name] = trees.sums(source.run(known))
        return self.rest.run(known)


def _small_trees(node: onnx.NodeProto) -> Ensemble | None:
    if node.op_type != "TreeEnsemble" or {one.name for one in node.attribute} != _ATTRIBUTES:
        return None
    named = {one.name: one for one in node.attribute}
    trees, splits, width = len(named["tree_roots"].ints), len(named["nodes_featureids"].ints), named["n_targets"].i
    if splits > _MOST_SPLITS * trees or trees < _LEAST_TREES * width:
        return None

    def array(name: str) -> np.ndarray:
        return numpy_helper.to_array(named[name].t) if named[name].HasField("t") else np.array(named[name].ints)

    if array("nodes_modes").any() or named["aggregate_function"].i != 1:  # Not "at most", or not a sum.
        return None
    numbers, are_leaves = (np.stack([array(f"nodes_{side}{kind}") for side in _SIDES]) for kind in ("nodeids", "leafs"))
    roots, children = array("tree_roots"), np.where(are_leaves, ~numbers, numbers)
    # A foreign file may hold a loop, or branches that join. In trees, one way leads to each split.
    if np.bincount(np.concatenate([roots, children[children >= 0]])).max() > 1:
        return None
    leaves = roots.copy()
    while (inner := leaves >= 0).any():
        leaves[inner] = children[0, leaves[inner]]
    outputs, features = array("leaf_targetids")[~leaves], array("nodes_featureids")
    return Ensemble(roots, outputs, features, array("nodes_splits"), children, array("leaf_weights"), width)
