"""Rowcast as a scikit-learn regressor."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from rowcast.model.amounts.answers import Estimates
from rowcast.tables.columns import Numeric
from rowcast.training.estimator import RowcastEstimator


class RowcastRegressor(RegressorMixin, RowcastEstimator):  # type: ignore[misc]
    """Predicts an amount. `X` is as for `RowcastClassifier`, and after `fit`, `model_` is the `rowcast.Model`.

    Args:
        budget: The most seconds that a fit may take.
        random_state: A seed, a `numpy.random.RandomState`, or None for another model each time.

    >>> import pandas as pd
    >>> birds = pd.read_csv(PENGUINS).dropna()
    >>> X, y = birds.drop(columns="body_mass_g"), birds.body_mass_g
    >>> rowcast.RowcastRegressor().fit(X, y).score(X, y) > 0.85
    True
    """

    def __init__(self, budget: float | None = None, random_state: Any = 0) -> None:
        self.budget = budget
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`sample_weight` says how many cases each row stands for."""
        table = self._table(X, reset=True)
        amounts = self._target(y, table, np.float64)
        if table.rows == 1:
            raise ValueError("RowcastRegressor cannot learn from 1 sample.")
        self._train(X, table, Numeric(amounts), amounts, sample_weight, "auto")
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._estimates(X).bounded.value

    def predict_interval(self, X: Any) -> np.ndarray:
        """(rows, 2): the ends of the range that holds nine cases in ten."""
        _, low, high = self._estimates(X).bounded
        return np.column_stack([low, high])

    def _estimates(self, X: Any) -> Estimates:
        estimates = self._answers(X)
        assert isinstance(estimates, Estimates)
        return estimates
