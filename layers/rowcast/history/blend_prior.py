"""What is expected of a blend's weights before any row is seen: about equal shares of about 1."""

import numpy as np

from rowcast.tables.columns import Floats

_SPREAD = 0.2  # A weight is expected within this of an equal share ...
_SUM_SPREAD = 0.5  # ... apart from a shift of all, which moves their sum by about this.


def blend_precision(members: int) -> Floats:
    """The inverse of the weights' covariance."""
    return np.asarray((np.eye(members) - 1 / (members + (members * _SPREAD / _SUM_SPREAD) ** 2)) / _SPREAD**2)
