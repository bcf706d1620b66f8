"""Points for a kernel to measure distances to, which are spread like the training rows but are none of them.

They are drawn from a normal distribution. Its mean and covariance are not the rows' own, which on a wide table would
span exactly those rows, but come from means of five different rows of five different groups.
"""

import numpy as np

from rowcast.features.base import Matrix
from rowcast.learners.base import CROWD, Fold
from rowcast.tables.columns import Integers

_SAMPLE_ROWS = 4000
_SHRINKAGE = 0.05  # The share of each column's variance that is drawn apart from the other columns.


def draw_landmarks(fold: Fold, count: int) -> Matrix:
    """(count, columns of the matrix)"""
    means = fold.shared("crowd means", lambda: fold.x[crowds(fold)].mean(axis=1))
    # The seed is in the model file. Whoever could repeat the draws could undo them, so the rows have a say too.
    random = np.random.default_rng([fold.seed, *np.argsort(fold.x[:20].sum(axis=1), kind="stable").tolist()])
    apart = random.standard_normal((count, fold.x.shape[1]), dtype=np.float32)
    if len(means) < 2:  # Too few rows to say anything safely, but the matrix is standardised.
        return apart
    centre = means.mean(axis=0)
    deviations = (means - centre) * (CROWD / (len(means) - 1)) ** 0.5
    together = random.standard_normal((count, len(means)), dtype=np.float32) @ deviations
    apart *= np.linalg.norm(deviations, axis=0)
    return np.asarray(centre + (1 - _SHRINKAGE) ** 0.5 * together + _SHRINKAGE**0.5 * apart)


def crowds(fold: Fold) -> Integers:
    """Rows of the fold, (crowds, 5). No row or copy of it is there twice, and a crowd has no two of one group."""
    x = np.ascontiguousarray(fold.x[:_SAMPLE_ROWS])
    rows = np.sort(np.unique(x.view(f"V{x[0].nbytes}"), return_index=True)[1])
    # The first row of every group goes into the first round, the second into the second, and so on.
    by_group = rows[np.argsort(fold.groups[rows], kind="stable")]
    groups = fold.groups[by_group]
    rounds = np.arange(len(rows)) - groups.searchsorted(groups)
    order = np.lexsort((by_group, rounds))
    rows, rounds = by_group[order], rounds[order]
    place = np.arange(len(rows)) - rounds.searchsorted(rounds)
    return np.asarray(rows[place < np.bincount(rounds)[rounds] // CROWD * CROWD].reshape(-1, CROWD))
