"""Columns that together say whose row it is, where no key does: a customer's age, income and score in every order.

Rows that share one varied column by accident share the others no more than any two rows do. Rows of one customer, or
two exports of one row, share several. So the search starts from each varied column, and adds the column on which the
rows that still match agree most.
"""

from typing import NamedTuple

import numpy as np

from rowcast.preparing import groups
from rowcast.preparing.agreement import agreement
from rowcast.preparing.space import Space, rewards_memory
from rowcast.tables.columns import Integers
from rowcast.tables.hashing import of_columns

_STARTS, _STEPS = 6, 8
_SEARCHED_ROWS = 2000
_RARE = 0.05  # The chance of matching, below which a match means something.
_LEAST_GROUPS, _LARGEST_GROUP, _LEAST_SHARE = 20, 100, 0.04
_LEAST_KAPPA = 0.2
_ALONE_KAPPA, _ALONE_ROWS = 0.6, 12  # A single column must show more: it may be a price list, or a numbered category.


class Fingerprint(NamedTuple):
    columns: list[str]
    groups: Integers


def find_fingerprint(space: Space, y: Integers, known: Integers) -> Fingerprint | None:
    """The one that joins most rows, beyond the `known` groups."""
    found = []
    starts = np.flatnonzero(space.match_rates[:_STARTS] < 0.3).tolist()
    for columns in dict.fromkeys(_grown(start, space, y) for start in starts):
        if not columns:
            continue
        same = groups.numbered(of_columns([space.arrays[column] for column in columns]))
        sizes = np.bincount(same)
        # A combination that very many rows share, such as all zeros, is nobody's own.
        same = groups.separated(same, sizes[same] > min(_LARGEST_GROUP, len(y) / 10))
        if _identifies(columns, same, space, y, known):
            found.append(Fingerprint([space.columns[column].name for column in columns], same))
    return min(found, key=lambda one: groups.count(one.groups), default=None)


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
    return rewards_memory(same, known, y, space, views)
