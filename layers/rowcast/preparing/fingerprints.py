"""Columns that together say whose row it is, where no key does: a customer's age, income and score in every order.

Rows that share one varied column by accident share the others no more than any two rows do. Rows of one customer, or
two exports of one row, share several. So the search starts from each varied column, and adds the column on which the
rows that still match agree most.
"""

from typing import NamedTuple

import numpy as np

from rowcast.preparing import groups
from rowcast.preparing.agreement import agreement, chance_of_equal
from rowcast.preparing.space import Space, rewards_memory
from rowcast.tables.columns import Floats, Integers
from rowcast.tables.hashing import of_columns

_STARTS, _STEPS = 3, 8
_SEARCHED_ROWS = 2000
_RARE = 0.05  # The chance of matching, below which a match means something.
_LEAST_GROUPS, _LARGEST_GROUP, _LEAST_SHARE = 20, 100, 0.04
_LEAST_KAPPA = 0.2
_EDITED_SHARE = 0.6
_COARSE, _MOSTLY_ONE = 0.2, 0.6  # Chances of matching: in a column with a handful of values, and with a usual one.
_ACCIDENTS = 0.5  # The other rows that a row may match by chance.
_UNEVEN, _COMMON = 1.6, 0.03  # A typical row's group, over the mean group and over the table.
_ALONE_KAPPA, _ALONE_ROWS = 0.6, 12  # A single column must show more: it may be a price list, or a numbered category.


class Fingerprint(NamedTuple):
    columns: list[str]
    groups: Integers
    marks_kinds: bool  # Rather than single things. New rows will then be of the same kinds.


def find_fingerprint(space: Space, y: Integers, known: Integers) -> Fingerprint | None:
    """The one that joins most rows, beyond the `known` groups."""
    found = []
    for columns in dict.fromkeys([*(_grown(start, space, y) for start in _starts(space, y)), _coarse(space)]):
        if not columns:
            continue
        alike = groups.numbered(of_columns([space.arrays[column] for column in columns]))
        if _identifies(columns, same := _without_crowds(alike), space, y, known):
            names = [space.columns[column].name for column in columns]
            found.append(Fingerprint(names, same, _are_kinds(alike, space.match_rates[list(columns)])))
    return min(found, key=lambda one: (one.marks_kinds, groups.count(one.groups)), default=None)


def find_edited_copies(space: Space, y: Integers, known: Integers) -> Integers | None:
    """Rows that match in most of what is telling, but not always in the same columns: one was corrected or blanked."""
    surprises = -np.log(space.match_rates)
    least = max(_EDITED_SHARE * surprises.sum(), 2 * np.log(len(y)))  # The second: no pair matches so by accident.
    if least >= surprises.sum():
        return None

    def matches(about: int) -> groups.Pairs:
        candidates = [groups.pairs_within(array, about) for array in space.arrays[:_STARTS]]
        one, other = map(np.concatenate, zip(*candidates, strict=True))
        shared = sum(s * (array[one] == array[other]) for s, array in zip(surprises, space.arrays, strict=True))
        close = (shared > least) & (known[one] != known[other])
        return one[close], other[close]

    if not agreement(y, matches(_SEARCHED_ROWS)).exceeds(_ALONE_KAPPA):
        return None
    same = _without_crowds(groups.connected(len(y), matches(len(y))))
    return same if _identifies(tuple(range(len(space.arrays))), same, space, y, known) else None


def _starts(space: Space, y: Integers) -> list[int]:
    """The most varied columns that repeat much, and those whose repeats most clearly share a label."""
    varied = np.flatnonzero(space.match_rates < 0.3).tolist()
    pairs = {column: groups.pairs_within(space.arrays[column], _SEARCHED_ROWS) for column in varied}
    chance = chance_of_equal(y)
    telling = sorted(varied, key=lambda column: -agreement(y, pairs[column], chance).z)
    repeating = [column for column in varied if len(pairs[column][0]) > 0.4 * min(len(y), _SEARCHED_ROWS)]
    return list(dict.fromkeys([*telling[:_STARTS], *repeating[:_STARTS]]))


def _coarse(space: Space) -> tuple[int, ...]:
    """No search can start from a detail that a third of the rows share. All such together may still be telling."""
    columns = np.flatnonzero((space.match_rates > _COARSE) & (space.match_rates < _MOSTLY_ONE))
    return tuple(columns.tolist()) if space.match_rates[columns].prod() * space.rows < _ACCIDENTS else ()


def _without_crowds(same: Integers) -> Integers:
    """A combination that very many rows share, such as all zeros, is nobody's own."""
    return groups.separated(same, np.bincount(same)[same] > min(_LARGEST_GROUP, len(same) / 10))


def _are_kinds(alike: Integers, match_rates: Floats) -> bool:
    """A few options that go together, as a product's do, give some very common combinations and many rare ones.

    Customers have a finer detail among theirs, or a small part of the table each, or about equal parts.
    """
    sizes = np.bincount(alike)
    typical = sizes[alike].mean()
    return bool(match_rates.min() > _COARSE and typical > max(_UNEVEN * sizes.mean(), _COMMON * len(alike)))


def _grown(start: int, space: Space, y: Integers) -> tuple[int, ...]:
    """The columns that go with `start`, or none if the rows that share them have no label in common."""
    rows = groups.some_groups(space.arrays[start], _SEARCHED_ROWS)
    cells = np.nan_to_num(np.array([array[rows] for array in space.arrays], dtype=np.float64), nan=-np.inf)
    match_rates, taken = space.match_rates.clip(max=0.999), [start]
    implied = 1.0  # The chance of matching by accident on the columns that matching rows did share.
    pairs = first_pairs = groups.pairs_within(cells[start])
    while len(taken) < _STEPS and len(pairs[0]) >= _LEAST_GROUPS:
        excess = (cells[:, pairs[0]] == cells[:, pairs[1]]).mean(axis=1) - match_rates
        significant = excess > 4 * np.sqrt((match_rates * (1 - match_rates) + 1 / len(pairs[0])) / len(pairs[0]))
        significant[taken] = False
        kappas = np.where(significant, excess / (1 - match_rates), 0)
        best = int(kappas.argmax())
        if kappas[best] <= (0.9 if implied < _RARE else 0):
            break
        added = np.flatnonzero(kappas >= min(0.98, kappas[best]))
        implied *= float(np.prod(match_rates[added])) if kappas[best] > 0.5 else 1
        taken += added.tolist()
        pairs = groups.pairs_within(of_columns(list(cells[taken])))
    if implied < _RARE and agreement(y[rows], pairs).exceeds(_LEAST_KAPPA):
        return tuple(sorted(taken))
    is_measure = space.columns[start].field.is_quantity and match_rates[start] < _RARE
    return (start,) if is_measure and agreement(y[rows], first_pairs).exceeds(_ALONE_KAPPA) else ()


def _identifies(columns: tuple[int, ...], same: Integers, space: Space, y: Integers, known: Integers) -> bool:
    alone, repeated = len(columns) == 1, np.count_nonzero(np.bincount(same) > 1)
    if repeated < max(_LEAST_GROUPS, 3 * groups.count(y)) or (alone and len(y) > _ALONE_ROWS * groups.count(same)):
        return False
    if groups.count(known) - groups.count(groups.joined(known, same)) < _LEAST_SHARE * len(y):
        return False
    own = np.isin(np.arange(len(space.arrays)), columns).astype(float)
    views = [own, np.ones(len(own))]
    return rewards_memory(
        same, groups.pairs_within(same), known, y, space, views, _ALONE_KAPPA if alone else _LEAST_KAPPA
    )
