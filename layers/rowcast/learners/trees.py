"""Decision trees as arrays, and as one ONNX TreeEnsemble operator."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rowcast.learners.graph import INT64, ML, Graph
from rowcast.tables.columns import Floats, Integers


class Trees(NamedTuple):
    """Several trees, end to end. A child is a split's position, or ~position for a leaf, within its own tree."""

    splits: Integers  # How many each tree has; it has one leaf more.
    features: Integers
    thresholds: Floats  # A row goes left if its value is at most this.
    left: Integers
    right: Integers
    leaves: Floats  # (leaves,) or (leaves, classes)

    @classmethod
    def joined(cls, parts: Sequence["Trees"]) -> "Trees":
        return cls(*(np.concatenate(arrays) for arrays in zip(*parts, strict=True)))

    @classmethod
    def of_sklearn(cls, tree: Any, columns: Integers, leaf_values: Floats) -> "Trees":
        """`leaf_values` has a row for every node of the scikit-learn tree."""
        is_leaf = tree.children_left < 0
        number = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(~is_leaf) - 1)
        left, right = number[tree.children_left[~is_leaf]], number[tree.children_right[~is_leaf]]
        features, thresholds = columns[tree.feature[~is_leaf]], tree.threshold[~is_leaf]
        return cls(np.array([len(left)]), features, thresholds, left, right, leaf_values[is_leaf])


def sum_of_trees(graph: Graph, x: str, trees: Trees, outputs: Integers, width: int) -> str:
    """Tree t adds its leaf's value to column `outputs[t]` of a result that is `width` wide."""
    leaf_counts = trees.splits + 1
    lone = trees.splits == 0
    if lone.any():  # The operator has no tree without a split, so such a tree gets one whose sides are the same leaf.
        at = (np.cumsum(trees.splits) - trees.splits)[lone]
        filled = [np.insert(array, at, value) for array, value in zip(trees[1:5], (0, 0, -1, -1), strict=True)]
        trees = Trees(trees.splits + lone, filled[0], filled[1], filled[2], filled[3], trees.leaves)
    roots = np.cumsum(trees.splits) - trees.splits
    first_split = np.repeat(roots, trees.splits)
    # Some releases of ONNX Runtime take a root for a leaf if its two children, a leaf and a split, have one number.
    # Unused leaves at the start put each tree's leaves past its splits.
    unused = int(trees.splits.max())
    first_leaf = np.repeat(unused + np.cumsum(leaf_counts) - leaf_counts, trees.splits)
    # The largest float32 not above each threshold sends every float32 value the same way as the threshold does.
    nearest = np.clip(trees.thresholds, -3e38, 3e38).astype(np.float32)
    thresholds = np.where(nearest > trees.thresholds, np.nextafter(nearest, np.float32(-np.inf)), nearest)
    sides = {}
    for side, child in (("true", trees.left), ("false", trees.right)):
        sides[f"nodes_{side}nodeids"] = np.where(child < 0, first_leaf + ~child, first_split + child).astype(np.int64)
        sides[f"nodes_{side}leafs"] = (child < 0).astype(np.int64)
    return graph.op(
        "TreeEnsemble",
        x,
        domain=ML,
        n_targets=width,
        aggregate_function=1,  # Sum.
        tree_roots=roots.astype(np.int64),
        nodes_featureids=trees.features.astype(np.int64),
        nodes_splits=thresholds,
        nodes_modes=np.zeros(len(thresholds), dtype=np.uint8),  # At most.
        leaf_targetids=np.pad(np.repeat(outputs, leaf_counts), (unused, 0)).astype(np.int64),
        leaf_weights=np.pad(trees.leaves, (unused, 0)).astype(np.float32),
        **sides,
    )


def mean_of_leaves(graph: Graph, trees: Trees) -> str:
    """The mean over the trees of their leaves' rows of class shares, or of one amount."""
    count, classes = len(trees.splits), trees.leaves.shape[1]
    if classes <= 2:
        last = sum_of_trees(graph, graph.x, trees._replace(leaves=trees.leaves[:, -1] / count), np.zeros(count, int), 1)
        return (
            last if classes == 1 else graph.op("Relu", graph.op("Add", graph.op("Mul", last, [-1.0, 1.0]), [1.0, 0.0]))
        )
    # A leaf of the operator holds one number, so it holds the leaf's position, and the shares are looked up.
    positions = trees._replace(leaves=np.arange(len(trees.leaves), dtype=np.float32))
    found = graph.op("Cast", sum_of_trees(graph, graph.x, positions, np.arange(count), count), to=INT64)
    shares = graph.op("Gather", trees.leaves.astype(np.float32), found, axis=0)
    return graph.op("ReduceMean", shares, [1], keepdims=0)
