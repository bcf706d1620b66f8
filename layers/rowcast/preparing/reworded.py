"""Texts that are versions of one another: a ticket sent again, a review edited, one sentence put in several ways.

Two texts are compared by MinHash: the share of their hashes that are equal estimates the share of their words that
they have in common, with rare words counting for more.
"""

import numpy as np

from rowcast.columns.base import Typed
from rowcast.preparing import groups
from rowcast.preparing.agreement import share_equal
from rowcast.preparing.space import gain_over
from rowcast.tables.columns import Coded, Integers
from rowcast.tables.parsing.words import words_of

_HASHES, _FIRST_WORDS = 48, 100
_SIMILAR = 0.25, 0.45  # The second is for texts that are much alike in any case.
_LARGEST_GROUP, _LEAST_GROUPS = 30, 12
_COMPARED_ROWS, _QUERIES = 3000, 400
_GAIN, _GAIN_OF_TABLE = 0.35, 0.08  # In kappa: for the rows that have a version, and spread over all rows.


def find_reworded(column: Typed, y: Integers, known: Integers) -> Integers | None:
    """Groups of versions beyond the `known` groups, if they tell the label better than the most similar other text."""
    hashes = _min_hashes(column.column.coded())
    shared, one, other = _similar_pairs(hashes, known)
    for least in _SIMILAR:
        close = shared >= least * _HASHES
        same = groups.numbered(groups.kruskal(len(y), (one[close], other[close]), _LARGEST_GROUP))
        if _rewards_memory(same, hashes, y, known):
            return same
    return None


def _rewards_memory(same: Integers, hashes: Integers, y: Integers, known: Integers) -> bool:
    # Texts of one class are alike too, but a class has only a few ways of putting things.
    if np.count_nonzero(np.bincount(same) > 1) < max(_LEAST_GROUPS, 3 * groups.count(y)):
        return False
    rows, grouped = groups.some_groups(same, _COMPARED_ROWS), np.bincount(same)[same] > 1
    queries = rows[grouped[rows]][:_QUERIES]
    shared = sum(np.equal.outer(one[queries], one[rows]).astype(np.int8) for one in hashes)
    shared = np.where(np.equal.outer(known[queries], known[rows]), -1, shared)
    strangers = rows[np.where(np.equal.outer(same[queries], same[rows]), -1, shared).argmax(axis=1)]
    gain = gain_over(y, (queries, rows[shared.argmax(axis=1)]), share_equal(y, (queries, strangers)))
    return gain > _GAIN and bool(gain * grouped.mean() > _GAIN_OF_TABLE)


def _min_hashes(cells: Coded) -> Integers:
    """(hashes, rows): each time, the word that comes first in a random race which rare words tend to win."""
    # A text with no words gets one of its own, so that it is like no other.
    texts = [words_of(cell)[:_FIRST_WORDS] or [f" {index}"] for index, cell in enumerate(cells.values)]
    words = Coded.of(word for text in texts for word in text).codes
    starts = np.cumsum([0, *map(len, texts[:-1])])
    rarity = np.log((1 + len(texts)) / np.bincount(words))
    random = np.random.default_rng(0)
    places = (np.argsort(np.argsort(random.exponential(1 / rarity))).astype(np.int32) for _ in range(_HASHES))
    return np.array([np.minimum.reduceat(place[words], starts)[cells.codes] for place in places])


def _similar_pairs(hashes: Integers, known: Integers) -> Integers:
    """(3, pairs): the hashes shared, the most first, and the two rows. Only rows that share one are compared."""
    rows, found = len(known), []
    for values in hashes:
        one, other = groups.pairs_within(values, rows)
        shared = np.count_nonzero(hashes[:, one] == hashes[:, other], axis=0)
        close = (shared >= min(_SIMILAR) * _HASHES) & (known[one] != known[other])
        found.append(np.array([shared[close], one[close], other[close]]))
    return np.unique(np.hstack(found), axis=1)[:, ::-1]
