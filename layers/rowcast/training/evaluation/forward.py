"""Forward validation, for a series: each stretch is scored by a model that saw only what came before it.

Holding out blocks is not enough where things drift slowly, since a model then fills a gap in from both its sides.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from rowcast.columns.base import Typed
from rowcast.preparing.examples import Examples
from rowcast.tasks.base import HeldOut
from rowcast.training.fitting.trials import Fitted

_ORIGINS = (0.4, 0.7, 1.0)  # Shares of the blocks: learn from those before one, and score those up to the next.


def score_forward(examples: Examples, time: Typed, refit: Callable[[Examples], Fitted]) -> HeldOut | None:
    """The groups of `examples` are blocks of time. None if the time budget cut a fit short."""
    blocks, block_of = np.unique(examples.groups, return_inverse=True)
    starts = np.full(len(blocks), np.inf)
    np.fmin.at(starts, block_of, time.values.array)
    place = np.argsort(np.argsort(starts, kind="stable"))[block_of]
    parts = []
    for origin, end in pairwise(round(share * len(blocks)) for share in _ORIGINS):
        earlier, later = (
            examples.take(np.flatnonzero(rows)) for rows in (place < origin, (place >= origin) & (place < end))
        )
        if origin < 2 or not later.rows or (fitted := refit(earlier)).cut_short:
            return None
        parts.append(fitted.scored_on(later))
    return HeldOut.joined(parts)
