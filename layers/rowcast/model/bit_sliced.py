"""The sum of many small trees for many rows at once, with one bit for each row.

A processor that walks a row down a tree guesses wrong at about every other split, and that is most of the cost. Here
nothing branches. Each node has the set of rows that reach it, as bits, and a split cuts that set in two with an AND
and an XOR. The work grows with a tree's leaves where a walk's grows with its depth, so it pays only for small trees.

Leaves are added in the trees' order and in float32, as ONNX Runtime adds them, so the two agree to the last bit.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rowcast.features.base import Matrix
from rowcast.tables.columns import Integers

_BLOCK_TREES, _BLOCK_SPLITS = 64, 4096  # Taken together, so that their sets stay in the processor's cache.
_COMPARED_TOGETHER = 64

Sets = NDArray[np.uint8]  # The last axis has a bit for each row.


class Ensemble(NamedTuple):
    """A child is the position of a split among all splits, or ~position of a leaf among all leaves."""

    roots: Integers
    outputs: Integers  # The column of the result to which each tree adds.
    features: Integers
    thresholds: Matrix
    children: Integers  # (2, splits): for the rows whose value is at most the threshold, and for the others.
    leaf_values: Matrix
    width: int  # Of the result.


class BitSlicedTrees:
    def __init__(self, trees: Ensemble) -> None:
        # Many splits ask the same question. Complex numbers sort by feature, and then by threshold.
        questions, question_of = np.unique(trees.features + 1j * trees.thresholds.astype(float), return_inverse=True)
        self._features, self._thresholds = questions.real.astype(np.intp), questions.imag.astype(np.float32)[:, None]
        edges = {*np.flatnonzero(np.diff(self._features)) + 1, *range(0, len(questions), _COMPARED_TOGETHER)}
        self._spans = list(pairwise([*sorted(edges), len(questions)]))
        step = int(np.clip(_BLOCK_SPLITS * len(trees.roots) // len(trees.features), 1, _BLOCK_TREES))
        self._blocks = [
            [_Block.of(trees, roots[start : start + step], question_of) for start in range(0, len(roots), step)]
            for roots in (trees.roots[trees.outputs == output] for output in range(trees.width))
        ]

    def sums(self, x: Matrix) -> Matrix:
        """(rows, width), for x of (rows, features)."""
        answers, totals = self._answers(x), np.zeros((len(self._blocks), len(x)), dtype=np.float32)
        for total, blocks in zip(totals, self._blocks, strict=True):
            for block in blocks:
                values = block.values(answers, len(x))
                values[0] += total
                values.sum(axis=0, out=total)
        return np.ascontiguousarray(totals.T)

    def _answers(self, x: Matrix) -> Sets:
        """For each question, the rows that go left."""
        columns = np.ascontiguousarray(x.T)
        answers = np.empty((len(self._features), -(-len(x) // 8)), dtype=np.uint8)
        for start, end in self._spans:
            is_left = columns[self._features[start]] <= self._thresholds[start:end]
            answers[start:end] = np.packbits(is_left, axis=1, bitorder="little")
        return answers


@dataclass(frozen=True)
class _Block:
    """Some trees. Their nodes have slots: one that no row reaches, the roots, and then level by level."""

    levels: list[tuple[Integers, Integers]]  # The slots of a level's splits, and their questions.
    leaf_slots: Integers  # (leaves, trees), filled up with the empty slot.
    leaf_values: Matrix  # (trees, leaves)

    @classmethod
    def of(cls, trees: Ensemble, roots: Integers, question_of: Integers) -> "_Block":
        levels: list[tuple[Integers, Integers]] = []
        nodes, owners, first = [roots], [np.arange(len(roots))], 1
        while len(at := np.flatnonzero(nodes[-1] >= 0)):
            levels.append((first + at, question_of[nodes[-1][at]]))
            first += len(nodes[-1])
            nodes.append(trees.children[:, nodes[-1][at]].ravel())
            owners.append(np.tile(owners[-1][at], 2))
        node, owner = np.concatenate(nodes), np.concatenate(owners)
        leaves = np.flatnonzero(node < 0)
        leaves = leaves[np.argsort(owner[leaves], kind="stable")]
        tree = owner[leaves]
        number = np.arange(len(leaves)) - tree.searchsorted(tree)
        slots = np.zeros((number.max() + 1, len(roots)), dtype=np.intp)
        values = np.zeros(slots.T.shape, dtype=np.float32)
        slots[number, tree], values[tree, number] = 1 + leaves, trees.leaf_values[~node[leaves]]
        return cls(levels, slots, values)

    def values(self, answers: Sets, rows: int) -> Matrix:
        """Of the leaves that the rows reach: (trees, rows)."""
        numbers = _numbers(self._reached(answers).take(self.leaf_slots, axis=0), rows)
        small = np.min_scalar_type(self.leaf_values.size)
        firsts = np.arange(0, self.leaf_values.size, len(self.leaf_slots), dtype=small)
        return np.asarray(self.leaf_values.take(numbers + firsts[:, None], mode="clip"))  # The mode spares a check.

    def _reached(self, answers: Sets) -> Sets:
        """The rows that reach each slot."""
        end = 1 + len(self.leaf_values)
        reached = np.empty((self.leaf_slots.max() + 1, answers.shape[1]), dtype=np.uint8)
        reached[0], reached[1:end] = 0, 0xFF
        for slots, questions in self.levels:
            arriving, start, end = reached.take(slots, axis=0), end, end + 2 * len(slots)
            left, right = reached[start:end].reshape(2, len(slots), -1)
            np.bitwise_and(arriving, answers.take(questions, axis=0), out=left)
            np.bitwise_xor(arriving, left, out=right)
        return reached


def _numbers(leaves: Sets, rows: int) -> Integers:
    """The number of each row's leaf in each tree, a bit at a time, from sets of (leaves, trees). They are used up."""
    numbers = np.zeros((leaves.shape[1], rows), dtype=np.min_scalar_type(len(leaves) - 1))
    for bit in reversed(range((len(leaves) - 1).bit_length())):
        leaves, with_bit = leaves[: 1 << bit], leaves[1 << bit :]
        numbers += numbers
        numbers |= np.unpackbits(np.bitwise_or.reduce(with_bit), axis=1, count=rows, bitorder="little")
        leaves[: len(with_bit)] |= with_bit
    return numbers
