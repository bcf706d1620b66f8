"""95% intervals for shares and for their ratios."""

import math

from rowcast.model.decisions.figures import Rate

Z = 1.96


def wilson(share: float, rows: float) -> Rate:
    ratio = Z**2 / rows
    half = math.sqrt(ratio * max(0, share * (1 - share)) + ratio**2 / 4)
    low, high = ((share + ratio / 2 + sign * half) / (1 + ratio) for sign in (-1, 1))
    return Rate(value=share, low=max(0.0, min(low, share)), high=min(1.0, max(high, share)))


def ratio_of(share: float, rows: float, reference: float, reference_rows: float) -> Rate | None:
    """Katz's interval, on the logarithm. Half a row is added to each count, so that a share of 0 has one too."""
    if not reference:
        return None
    hits, reference_hits = share * rows + 0.5, reference * reference_rows + 0.5
    spread = math.sqrt(max(0, 1 / hits - 1 / (rows + 0.5) + 1 / reference_hits - 1 / (reference_rows + 0.5)))
    centre, ratio = hits / (rows + 0.5) / (reference_hits / (reference_rows + 0.5)), share / reference
    low, high = (centre * math.exp(sign * Z * spread) for sign in (-1, 1))
    return Rate(value=ratio, low=min(low, ratio), high=max(high, ratio))
