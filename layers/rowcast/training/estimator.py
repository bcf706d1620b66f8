"""Rowcast as a scikit-learn classifier."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data

from rowcast import limits
from rowcast.columns.category import CategoryField
from rowcast.columns.inference import type_table
from rowcast.errors import LimitError
from rowcast.history.store import NoHistory
from rowcast.settings import Settings
from rowcast.tables.cells import written
from rowcast.tables.columns import Coded, Integers
from rowcast.tables.memory import ArrowFrame, table_of_frame
from rowcast.tables.reading import read_table
from rowcast.tables.table import Table
from rowcast.training.pipeline import train_model

_SPARSE_CELLS = 500_000_000  # Written out, that is 4 GB.


class RowcastClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Starts from the shipped history and writes none, so that every fit is independent.

    `X` is an array of numbers, all of whose columns are used, a sparse matrix, or a DataFrame of pandas or polars,
    which may hold text and dates and is screened for ids like any table. All may have gaps. After `fit`, `model_` is
    the `rowcast.Model`, whose classes are those of `classes_` as text.
    """

    def __init__(self, method: str = "auto", budget: float | None = None, random_state: Any = 0) -> None:
        self.method = method
        self.budget = budget
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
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
        labels = _labels(self.classes_, codes)
        numbers = () if _is_frame(X) else table.names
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
        self._order = [self.model_.classes.index(written(label)) for label in labels.values]
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "model_")
        table = replace(self._table(X, reset=False), names=self._names)
        return self.model_.classify(table).probabilities[:, self._order]

    def predict(self, X: Any) -> np.ndarray:
        chosen = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[chosen])

    def _table(self, X: Any, reset: bool) -> Table:
        if _is_frame(X):
            validate_data(self, X, skip_check_array=True, reset=reset)
            return read_table(X)
        matrix = validate_data(self, X, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False, reset=reset)
        if issparse(matrix):
            limits.check_columns(matrix.shape[1])
            if (cells := matrix.shape[0] * matrix.shape[1]) > _SPARSE_CELLS:
                raise LimitError(
                    f"The sparse matrix has {cells:,} cells with its zeros, and the limit is {_SPARSE_CELLS:,}. Give "
                    "the DataFrame itself, whose categories and text need no encoding."
                )
            matrix = matrix.toarray(order="F")
        return table_of_frame(pd.DataFrame(matrix, copy=False))


def _is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame | ArrowFrame) and hasattr(X, "columns")


def _labels(classes: np.ndarray, codes: Integers) -> Coded:
    """The classes by their own names; numbered too if a table would merge two ("a" and "A") or take one for a blank."""
    names = [str(name) for name in classes.tolist()]
    named = Coded(list(names), codes)
    (typed,) = type_table(Table(["class"], [named], len(codes)), {"class": "category"})
    if isinstance(typed.field, CategoryField) and sorted(typed.field.categories) == sorted(names):
        return named
    return Coded(
        [f"{''.join(filter(str.isalnum, name))} (class {code})".strip() for code, name in enumerate(names)], codes
    )
