"""Which outcome belongs to which answer.

An id has one answer a month from each version: the last before its outcome came in. If it is asked again after that,
and gets another answer, it is a new case. A second outcome with no answer in between corrects the first.
"""

from dataclasses import dataclass

import numpy as np

from rowcast.service.health.ledger import Entries
from rowcast.tables import hashing
from rowcast.tables.columns import Integers, Mask
from rowcast.tables.hashing import Hashes


@dataclass(frozen=True)
class Matched:
    answers: Entries
    outcomes: Entries  # One for each answer. Its label is NO_LABEL where none is in.

    def take(self, rows: Integers | Mask) -> "Matched":
        return Matched(self.answers[rows], self.outcomes[rows])


def months(days: np.ndarray) -> Integers:
    """Since 1970."""
    return days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)


def matched(answers: Entries, outcomes: Entries) -> Matched:
    """Of one version's answers."""
    cases, times = (np.concatenate([of(answers), of(outcomes)]) for of in (_case, lambda entries: entries["time"]))
    order = np.lexsort((times, cases))  # Stable, so at one instant the answer comes first.
    cases, is_outcome = cases[order], order >= len(answers)
    ends_run = np.append((cases[1:] != cases[:-1]) | (is_outcome[1:] != is_outcome[:-1]), True)
    ends = np.flatnonzero(ends_run)
    own = np.flatnonzero(~is_outcome[ends])
    last_answer, next_end = ends[own], ends[(own + 1).clip(max=len(ends) - 1)]
    is_settled = is_outcome[next_end] & (cases[next_end] == cases[last_answer])
    kept = answers[order[last_answer]]
    settling = np.zeros(len(kept), outcomes.dtype)
    settling[is_settled] = outcomes[order[next_end[is_settled]] - len(answers)]
    # The very same answer again, as from a file that is sent twice, is the same case.
    same = hashing.of_columns([_case(kept), *kept["answer"].T])
    best_first = np.lexsort((kept["time"], is_settled))[::-1]
    once = best_first[np.unique(same[best_first], return_index=True)[1]]
    return Matched(kept, settling).take(once)


def latest_answers(answered: Hashes, days: Integers, ids: Hashes, until: Integers) -> Integers:
    """For each id, the place of its last answer up to that day, or -1. `answered` is in the order of receipt."""
    _, number = np.unique(np.concatenate([answered, ids]), return_inverse=True)
    keys = number.astype(np.int64) << 32
    own, wanted = keys[: len(answered)] + days, keys[len(answered) :] + until
    order = np.argsort(own, kind="stable")
    place = np.searchsorted(own[order], wanted, side="right") - 1
    found = order[place.clip(0)]
    return np.where((place >= 0) & (answered[found] == ids), found, -1)


def _case(entries: Entries) -> Hashes:
    return hashing.mixed(entries["id"], months(entries["day"]))
