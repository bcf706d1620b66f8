"""Whether two columns hold the same keys, by their values and their names."""

import math

import numpy as np

from rowcast.preparing.keys import ID_WORDS, NUMBER_WORDS
from rowcast.preparing.related.profiles import Profile, is_named_as_id
from rowcast.related.keys import FIRST_TEXT, NONE, Keys
from rowcast.tables.table import name_key, name_words

_LONG_ROWS = 500_000  # In a longer table, reading a column of ids is only worth it if its name is promising.


def judge(parent: Profile, parent_key: str, table: Profile, key: str) -> tuple[bool, float] | None:
    """Whether two columns are surely one key, and how strongly; None if they are not."""
    is_its_id = is_named_as_id(key) or key == table.table.names[0]
    agreement = _name_agreement(parent.name, parent_key, table.name, key, is_its_id)
    if not agreement and any(_is_long_id(*side) for side in ((parent, parent_key), (table, key))):
        return None
    theirs, ours = parent.keys(parent_key), table.keys(key)
    places = theirs.places_in(ours)
    if not (shared := int(np.sum(places != NONE))):
        return None
    found = theirs.counts()[places != NONE].sum() / theirs.counts().sum()
    covered = ours.counts()[places[places != NONE]].sum() / ours.counts().sum()
    contained = max(found, covered)
    is_text = bool(theirs.values[places != NONE][shared // 2] >= FIRST_TEXT)
    are_ids = is_named_as_id(key) + is_named_as_id(parent_key)
    is_unique = table.is_unique(key) or len(theirs.values) >= 0.97 * theirs.counts().sum()
    # Whole numbers that fill their range would overlap by accident.
    is_sparse = all(len(one.values) < 0.3 * (float(one.values[-1]) - float(one.values[0])) for one in (ours, theirs))
    is_telling = is_text or (is_sparse and shared >= 10 and (are_ids > 0 or is_unique))
    if agreement:
        if contained < 0.05 or not (is_telling or are_ids or is_unique or shared >= 20):
            return None
        is_reference = agreement == 1 and is_unique and contained > 0.95 and shared >= 100
        is_sure = is_reference or ((is_telling or are_ids > 0) and (is_unique or shared >= 10))
    elif is_telling and contained >= 0.5 and shared >= (3 if is_unique else 10):
        is_sure = is_unique or shared >= 30
    elif contained >= 0.9 and is_unique and shared >= 10 and (are_ids == 2 or shared >= 0.5 * len(ours.values) >= 15):
        # Every table may number its own rows from 1. A column that refers to another's has only values of that.
        return False, 4 * covered + 2 * found + are_ids - 4 * (not meaning(key) and not meaning(parent_key))
    else:
        return None
    return bool(is_sure), 3 * agreement + 2 * is_unique + are_ids + 2 * found + 2 * contained + 2 * math.log10(shared)


def _name_agreement(parent: str, parent_key: str, table: str, key: str, is_its_id: bool) -> float:
    """A bare "id" means its own table's: customers.id is customer_id, and is not orders.id."""
    theirs, ours = meaning(parent_key) or meaning(parent), meaning(key) or meaning(table)
    if theirs == ours or (name_key(key) == name_key(parent_key) and meaning(key)):
        return 1
    are_ids = is_named_as_id(parent_key) and is_named_as_id(key)
    return 0.5 if (theirs & ours and are_ids) or (is_its_id and theirs == meaning(table)) else 0


def meaning(name: str) -> frozenset[str]:
    words = set(name_words(name)) - ID_WORDS - NUMBER_WORDS - {"code"}
    stems = (word.removesuffix("id") if len(word) > 5 else word for word in words)
    return frozenset(stem[:-3] + "y" if stem.endswith("ies") else stem.removesuffix("s") for stem in stems)


def _is_long_id(table: Profile, key: str) -> bool:
    sample = table.sample.columns[table.table.position(key)]
    return table.table.rows > _LONG_ROWS and table.kinds[key] != "number" and sample.different() > 0.999 * len(sample)


def decides(keys: Keys, owners: Keys) -> bool:
    """Whether the rows with one key nearly always have one owner, as an invoice's have."""
    owner_of = np.zeros(len(keys.values) + 1, dtype=owners.codes.dtype)
    owner_of[keys.codes] = owners.codes
    return bool(np.mean((owner_of[keys.codes] == owners.codes) | (keys.codes == NONE)) > 0.98)


def are_roles(table: Profile, one: str, other: str) -> bool:
    """Whether two columns of a table hold one kind of key, as a sender and a receiver do.

    Any column of small numbers lies among a table's ids, so with those the names must agree, or both be the same ids.
    """
    ours, theirs = table.keys(one), table.keys(other)
    if np.mean(ours.codes_in(theirs) == theirs.codes) > 0.9:
        return False  # One merely repeats the other.
    if ours.values[-1] >= FIRST_TEXT or meaning(one) & meaning(other):
        return True
    shared = np.sum(ours.places_in(theirs) != NONE)
    return is_named_as_id(one) and is_named_as_id(other) and shared > 0.9 * max(len(ours.values), len(theirs.values))
