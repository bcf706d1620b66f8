"""Rowcast as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from rowcast.history.store import NoHistory
from rowcast.settings import Settings
from rowcast.tables.columns import Coded
from rowcast.tables.memory import table_of_frame
from rowcast.tables.table import Table
from rowcast.training.pipeline import train_model


class RowcastClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Starts from the shipped history and writes none, so that every fit is independent.

    `X` is an array of numbers, all of whose columns are used, or a DataFrame, which may hold text and dates and is
    screened for ids like any table. Both may have gaps. After `fit`, `model_` is the `rowcast.Model` (its classes are
    positions in `classes_`).
    """

    def __init__(self, method: str = "auto", budget: float | None = None, random_state: Any = 0) -> None:
        self.method = method
        self.budget = budget
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        table = self._table(X, reset=True)
        if y is None:
            raise ValueError("RowcastClassifier requires y to be passed, but the target y is None.")
        y = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=None, input_name="y")
        check_consistent_length(range(table.rows), y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        target = "class" + "_" * max(map(len, table.names))
        labels = Coded([str(code) for code in range(len(self.classes_))], codes)
        numbers = () if isinstance(X, pd.DataFrame) else table.names
        is_seed = isinstance(self.random_state, int | np.integer)
        settings = Settings.checked(
            method=self.method,
            budget=self.budget,
            seed=int(self.random_state if is_seed else check_random_state(self.random_state).randint(2**30)) % 2**30,
            types=dict.fromkeys(numbers, "number") | {target: "category"},
        )
        labelled = replace(table, names=[*table.names, target], columns=[*table.columns, labels])
        self.model_ = train_model(labelled, settings, NoHistory()).model
        self._names = table.names
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "model_")
        return self.model_.classify(replace(self._table(X, reset=False), names=self._names)).probabilities

    def predict(self, X: Any) -> np.ndarray:
        chosen = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def _table(self, X: Any, reset: bool) -> Table:
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, skip_check_array=True, reset=reset)
            return table_of_frame(X)
        return table_of_frame(
            pd.DataFrame(validate_data(self, X, dtype=np.float64, ensure_all_finite=False, reset=reset))
        )
