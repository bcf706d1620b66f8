"""Rows that lie in clumps or along trails, as loosely repeated measurements and a shuffled series do.

Three things must hold. The rows leave much of the space empty, which a rule about the label does not make them do.
Labels agree within a clump, but not in the region around it. And other clumps do not tell a clump's label.
"""

import numpy as np

from rowcast.preparing import groups
from rowcast.preparing.agreement import agreement, share_equal
from rowcast.preparing.space import Space, rewards_memory, squared_distances, to_others
from rowcast.tables.columns import Floats, Integers

_LEAST_ROWS, _SAMPLE_ROWS, _QUERIES, _CHUNK_ROWS = 200, 1500, 250, 5000
_LEAST_COLUMNS = 3  # On a map or along a curve, honest rows lie in clumps too.
_MEASURED = 0.1  # The chance of equal values, below which a column's ties make no clumps.
_CLUMPS, _LINKS = 16, 8
_NEAR_KAPPA, _REGION_SHARE, _GAIN = 0.4, 0.15, 0.3
_BEYOND_LINEAR = 0.05  # In accuracy. Among correlated columns, a plain rule also holds between near rows only.
_CROWDED = 0.8  # The distance to the nearest row, as a share of that among rows that are spread evenly.


def find_clumps(space: Space, y: Integers, known: Integers) -> Integers | None:
    """A clump for every row, if the rows beyond the `known` groups form some and their labels agree."""
    measured = np.array([column.field.is_quantity for column in space.columns]) & (space.match_rates < _MEASURED)
    # With many classes, each clump may be a class.
    if groups.count(known) < _LEAST_ROWS or measured.sum() < _LEAST_COLUMNS or 2 * groups.count(y) > _CLUMPS:
        return None
    rows = np.random.default_rng(0).permutation(groups.first_rows(known))[:_SAMPLE_ROWS]
    points, labels = space.points(rows)[:, measured], y[rows]
    distances = to_others(points, _QUERIES)
    if not (_only_nearest_agree(distances, labels) and _is_crowded(distances, points)):
        return None
    distances, alone = to_others(points, len(rows)), np.arange(len(rows))
    clumps, pairs = _single_linkage(distances), (alone, distances.argmin(axis=1))
    if share_equal(labels, pairs) < _linear_accuracy(points, labels) + _BEYOND_LINEAR:
        return None
    views = [measured.astype(float), np.ones(len(measured))]
    if not rewards_memory(clumps, pairs, alone, labels, space.take(rows), views, _GAIN):
        return None
    chunks = np.array_split(groups.first_rows(known), 1 + len(y) // _CHUNK_ROWS)
    nearest = [squared_distances(space.points(chunk)[:, measured], points).argmin(axis=1) for chunk in chunks]
    return groups.numbered(clumps[np.concatenate(nearest)][known])


def _only_nearest_agree(distances: Floats, y: Integers) -> bool:
    """A row's region is the second tenth of the rows, by their distance from it."""
    queries, tenth = np.arange(len(distances)), len(y) // 10
    near = agreement(y, (queries, distances.argmin(axis=1)))
    if not near.exceeds(_NEAR_KAPPA):
        return False
    region = np.argsort(distances, axis=1)[:, tenth : 2 * tenth]
    return agreement(y, (queries.repeat(tenth), region.ravel())).kappa < _REGION_SHARE * near.kappa


def _is_crowded(distances: Floats, points: Floats) -> bool:
    """Compared with the same rows shuffled along each principal axis, which keeps their spread and correlations."""
    axes = np.linalg.eigh(np.cov(points.T)).eigenvectors
    even = to_others(np.random.default_rng(0).permuted(points @ axes, axis=0), len(distances))
    return bool(np.median(distances.min(axis=1)) < _CROWDED**2 * np.median(even.min(axis=1)))


def _linear_accuracy(points: Floats, y: Integers) -> float:
    design = np.column_stack([points, np.ones(len(y))])
    weights = np.linalg.lstsq(design, np.eye(groups.count(y))[y])[0]
    return float(np.mean((design @ weights).argmax(axis=1) == y))


def _single_linkage(distances: Floats) -> Integers:
    """Each row is linked to its nearest, the shortest links first, until a clump has its share of the rows."""
    rows = len(distances)
    ones, others = np.arange(rows).repeat(_LINKS), np.argpartition(distances, _LINKS, axis=1)[:, :_LINKS].ravel()
    order = np.argsort(distances[ones, others], kind="stable")
    return groups.numbered(groups.kruskal(rows, (ones[order], others[order]), rows // _CLUMPS))
