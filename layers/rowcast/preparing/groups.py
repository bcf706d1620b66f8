"""Groups of rows: a number for each row, from 0 in the order of first appearance. A group stays in one fold."""

from collections.abc import Sequence

import numpy as np

from rowcast.tables.cells import key
from rowcast.tables.columns import Coded, Integers
from rowcast.tables.hashing import of_columns
from rowcast.tables.values import Values

Pairs = tuple[Integers, Integers]  # Of rows: the first of each pair, and the second.
LARGEST_SHARE = 0.2  # Of the rows. Folds cannot be made around a group that has more.
_MOST_PAIRS = 5000


def comparable(values: Values) -> np.ndarray:
    """The column as numbers that are equal where the cells mean the same, whatever their letter case or spacing."""
    if isinstance(values.data, Coded):
        return Coded.of(map(key, values.data.values)).codes[values.data.codes]
    return values.data


def key_groups(values: Values) -> Integers:
    """A row with no key stands alone."""
    return separated(numbered(comparable(values)), values.missing())


def copy_groups(inputs: Sequence[Values], y: Integers) -> Integers:
    """Rows with the same inputs are one group, unless the columns have so few values that rows coincide anyway.

    Then new rows will coincide with training rows just as often, and keeping them apart would understate the score.
    """
    rows, columns = len(y), list(map(comparable, inputs))
    same = numbered(of_columns(columns))
    repeats = rows - count(same)
    if repeats:
        random = np.random.default_rng(0)
        shuffled = of_columns([random.permutation(column) for column in columns])
        if 2 * (rows - len(np.unique(shuffled))) >= repeats or largest(same) > max(10, LARGEST_SHARE * rows):
            # Still, if every row occurs twice or some multiple of that, the file was pasted in twice.
            whole = numbered(of_columns([same, y]))
            counts = np.bincount(whole)
            copies = int(np.gcd.reduce(counts)) if len(counts) >= 8 and counts.min() <= 10 else 1
            return np.argsort(np.argsort(whole, kind="stable")) // copies if copies > 1 else np.arange(rows)
    return same


def count(groups: Integers) -> int:
    return int(groups.max()) + 1


def largest(groups: Integers) -> int:
    return int(np.bincount(groups).max())


def first_rows(groups: Integers) -> Integers:
    """Of each group."""
    first = np.empty(count(groups), dtype=np.intp)
    first[groups[::-1]] = np.arange(len(groups))[::-1]
    return first


def separated(groups: Integers, alone: np.ndarray) -> Integers:
    """With each row of the mask `alone` as a group of its own."""
    return numbered(np.where(alone, -1 - np.arange(len(groups)), groups)) if alone.any() else groups


def joined(groups: Integers, others: Integers) -> Integers:
    """Groups joined wherever the others bridge them, however long the chain."""
    return connected(count(groups), (groups, groups[first_rows(others)[others]]))[groups]


def connected(nodes: int, edges: Pairs) -> Integers:
    """The connected components of a graph, by hooking each root to a smaller one and shortening the paths."""
    root = np.arange(nodes)
    while not np.array_equal(one := root[edges[0]], other := root[edges[1]]):
        np.minimum.at(root, np.maximum(one, other), np.minimum(one, other))
        while not np.array_equal(root, higher := root[root]):
            root = higher
    return np.asarray(np.cumsum(root == np.arange(nodes))[root] - 1)


def kruskal(nodes: int, edges: Pairs, largest: int) -> Integers:
    """Each node's root, after joining along the edges in their order wherever the result is not too large."""
    parents, sizes = list(range(nodes)), [1] * nodes

    def root(node: int) -> int:
        while parents[node] != node:
            node = parents[node]
        return node

    for edge in zip(edges[0].tolist(), edges[1].tolist(), strict=True):
        small, large = sorted(map(root, edge), key=sizes.__getitem__)
        if small != large and sizes[small] + sizes[large] <= largest:
            parents[small] = large
            sizes[large] += sizes[small]
    return np.array(list(map(root, range(nodes))))


def pairs_within(labels: np.ndarray, about: int = _MOST_PAIRS) -> Pairs:
    """Rows with the same label, each paired with the next in a random order. Of a long table, a sample of groups."""
    rows = some_groups(labels, about)
    rows = rows[np.argsort(labels[rows], kind="stable")]
    together = labels[rows[1:]] == labels[rows[:-1]]
    return rows[1:][together], rows[:-1][together]


def some_groups(labels: np.ndarray, rows: int) -> Integers:
    """At most twice so many rows, in random order. A label's rows are taken together, so that repeats still show."""
    random, taken = np.random.default_rng(0), np.arange(len(labels))
    if len(labels) > 2 * rows:
        draws = of_columns([labels, labels]) >> np.uint64(40)
        whole = np.flatnonzero(draws < 2**24 * rows / len(labels))
        taken = whole if rows / 2 < len(whole) < 2 * rows else random.choice(len(labels), rows, replace=False)
    return random.permutation(taken)


def numbered(labels: np.ndarray) -> Integers:
    """Numbered from 0 in the order in which they first appear, so that spelling and column order do not matter."""
    _, first, codes = np.unique(labels, return_index=True, return_inverse=True)
    return np.asarray(np.argsort(np.argsort(first))[codes])
