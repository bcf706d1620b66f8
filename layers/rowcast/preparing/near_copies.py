"""Rows that are nearly the same: repeated measurements of one thing, or a record that was rounded or corrected.

Among independent rows the distances d to a row's nearest neighbours grow steadily: in m dimensions, whatever the
density, m k log(d[k+1] / d[k]) is exponentially distributed. Near-copies show as a jump after the last of them. Where
many rows have such a jump, rows that are closer than it are joined.
"""

import numpy as np

from rowcast.preparing import groups
from rowcast.preparing.agreement import chance_of_equal
from rowcast.preparing.space import Space, rewards_memory, squared_distances
from rowcast.tables.columns import Floats, Integers, Mask

_PATCH_ROWS, _QUERIES, _NEIGHBOURS = 2000, 250, 40
_REWEIGHINGS = 4
_SHARPENING = 1.15
_LEAST_ROWS, _LEAST_GROUPS = 60, 12
_JUMP = 3.0  # One independent row in twenty has a larger one.
_JUMPING_SHARE = 0.15
_SHARP_FALL, _CLUMPED = 0.4, 0.92
_LEAST_DIMENSION = 2.2  # In a plane, rows along a curve look clumped too.
_GAIN, _GAIN_OF_NEAREST = 0.27, 0.45  # In kappa. Near rows agree somewhat better than the next ones in any table.
_LEAF_ROWS, _TREES, _MOST_LINKS = 500, 3, 500_000


def find_near_copies(space: Space, y: Integers, known: Integers) -> Integers | None:
    """Groups of near-copies, if there are some beyond the `known` groups and their labels agree."""
    if len(y) < _LEAST_ROWS or len(space.arrays) < 2:
        return None
    patch = _patch(space)
    points = space.points(patch)
    queries = np.random.default_rng(0).permutation(len(patch))[:_QUERIES]
    related = np.equal.outer(known[patch[queries]], known[patch])
    weights = _weights(points, queries, related)
    neighbours, distances = _neighbours(_distances(points * weights, queries, related))
    alike = y[patch[neighbours]] == y[patch[queries], None]
    fall = _fall(alike, chance_of_equal(y))
    radius = _radius_of_jumps(distances) or (_radius_of_labels(distances, alike) if fall > _SHARP_FALL else None)
    if radius is None:
        return None
    # The patch is cheap to join, so it is asked first whether the whole table is worth it.
    near = _within(points * weights, radius)
    # A class may well be a tight cluster or two. Things that were measured again are many to a class.
    if np.count_nonzero(np.bincount(near) > 1) < max(_LEAST_GROUPS, 3 * groups.count(y)):
        return None
    pairs, least = groups.pairs_within(near), _GAIN
    if fall > _SHARP_FALL:  # A chain may then run through several things, so each row is paired with its nearest.
        grouped = np.flatnonzero(np.bincount(near)[near] > 1)
        squared = _distances(points * weights, grouped, np.equal.outer(known[patch[grouped]], known[patch]))
        pairs, least = (grouped, squared.argmin(axis=1)), _GAIN_OF_NEAREST
    if not rewards_memory(near, pairs, known[patch], y[patch], space.take(patch), [weights], least):
        return None
    return near if len(patch) == len(y) else _within(space.points(np.arange(len(y))) * weights, radius)


def _patch(space: Space) -> Integers:
    """The rows of one region. A random sample of a long table would hold a row, but seldom its copy as well."""
    rows, step = np.arange(space.rows), 0
    while len(rows) > _PATCH_ROWS:
        half = len(rows) // 2
        order = np.argpartition(space.arrays[step % min(4, len(space.arrays))][rows], half)
        rows, step = rows[order[half:] if step % 3 else order[:half]], step + 1
    return np.sort(rows)


def _distances(points: Floats, queries: Integers, related: np.ndarray) -> Floats:
    distances = squared_distances(points[queries], points)
    distances[related] = np.inf
    return distances


def _weights(points: Floats, queries: Integers, related: np.ndarray) -> Floats:
    """Heavier for the columns in which nearest neighbours differ least, so that those that vary freely hide no copy."""
    weights = np.ones(points.shape[1])
    for _ in range(_REWEIGHINGS):
        nearest = _distances(points * weights, queries, related).argmin(axis=1)
        spread = np.median(np.abs(points[queries] - points[nearest]), axis=0)
        weights = np.maximum(spread, 0.002) ** -_SHARPENING
    return np.asarray(weights / weights.max())


def _neighbours(squared: Floats) -> tuple[Integers, Floats]:
    """(queries, neighbours) each: their positions and their distances, the nearest first."""
    most = min(_NEIGHBOURS, squared.shape[1] // 8) + 1
    found = np.argpartition(squared, most, axis=1)[:, :most]
    found = np.take_along_axis(found, np.take_along_axis(squared, found, axis=1).argsort(axis=1), axis=1)
    return found, np.sqrt(np.take_along_axis(squared, found, axis=1).clip(1e-12, 1e12))


def _radius_of_jumps(nearest: Floats) -> float | None:
    """The distance that parts copies from other neighbours; None if too few rows have a jump."""
    k = np.arange(1, nearest.shape[1])
    growth = k * np.diff(np.log(nearest), axis=1)
    dimension = np.log(2) / max(1e-9, float(np.median(growth)))
    jumps = dimension * growth - np.log(k * (k + 1))  # So that all k together have one chance of being large.
    last, jumping = jumps.argmax(axis=1), np.flatnonzero(jumps.max(axis=1) > _JUMP)
    if len(jumping) < _JUMPING_SHARE * len(nearest):
        return None
    inside, outside = nearest[jumping, last[jumping]], nearest[jumping, last[jumping] + 1]
    return float(max(np.median(np.sqrt(inside * outside)), np.quantile(inside, 0.8)))


def _fall(alike: Mask, chance: float) -> float:
    """In kappa, how much more the nearest neighbour shares a row's label than the farther ones; 0 if they do too."""
    first, far = (
        (share - chance) / (1 - chance) for share in (alike[:, 0].mean(), alike[:, alike.shape[1] // 2 :].mean())
    )
    is_luck = first * np.sqrt(len(alike) * (1 - chance) / chance) < 4
    return 0 if is_luck or far > first / 3 else float(first - max(0, far))


def _radius_of_labels(nearest: Floats, alike: Mask) -> float | None:
    """For copies so loose that they touch others: the distance at which neighbours stop sharing the label.

    A finely patterned rule also holds for the nearest neighbours only, but it does not draw the rows into clumps.
    """
    last, middle = nearest.shape[1], nearest.shape[1] // 2
    first, far = alike[:, 0].mean(), alike[:, middle:].mean()
    dimension = np.log(last / middle) / max(1e-9, float(np.log(nearest[:, -1] / nearest[:, middle - 1]).mean()))
    room = np.median(last * (nearest[:, 0] / nearest[:, -1]) ** dimension) / np.log(2)  # 1 for independent rows.
    if room > _CLUMPED or dimension < _LEAST_DIMENSION:
        return None
    order = np.argsort(nearest, axis=None)
    return float(nearest.ravel()[order[np.cumsum(alike.ravel()[order] - (far + (first - far) / 4)).argmax()]])


def _within(points: Floats, radius: float) -> Integers:
    """Chains of rows closer than `radius`. One that is too long is cut at its weakest links."""
    random, found = np.random.default_rng(0), []
    for _ in range(1 if len(points) <= _PATCH_ROWS else _TREES):
        for leaf in _leaves(points, np.arange(len(points)), random):
            distances = squared_distances(points[leaf], points[leaf])
            one, other = np.nonzero(np.triu(distances < radius**2, 1))
            kept = slice(None, None, 1 + len(one) // (_NEIGHBOURS * len(leaf)))
            found.append((leaf[one[kept]], leaf[other[kept]], distances[one[kept], other[kept]]))
    ones, others, lengths = map(np.concatenate, zip(*found, strict=True))
    longest = int(np.clip(len(points) // 20, _NEIGHBOURS // 2, 500))
    chains = groups.connected(len(points), (ones, others))
    too_long = np.bincount(chains)[chains] > max(longest, _NEIGHBOURS)
    links = np.flatnonzero(too_long[ones])
    links = links[np.argsort(lengths[links], kind="stable")[:_MOST_LINKS]]
    parts = groups.kruskal(len(points), (ones[links], others[links]), longest)
    return groups.numbered(np.where(too_long, -1 - parts, chains))


def _leaves(points: Floats, rows: Integers, random: np.random.Generator) -> list[Integers]:
    """A random projection tree: rows that are very near each other nearly always end in one leaf."""
    if len(points) <= _PATCH_ROWS or len(rows) <= _LEAF_ROWS:
        return [rows]
    half = len(rows) // 2
    order = rows[np.argpartition(points[rows] @ random.normal(size=points.shape[1]), half)]
    return _leaves(points, order[:half], random) + _leaves(points, order[half:], random)
