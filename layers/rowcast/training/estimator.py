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
from rowcast.errors import LimitError
from rowcast.history.store import NoHistory
from rowcast.model.predictions import Answers, Predictions
from rowcast.preparing.target import classes_of
from rowcast.settings import Settings
from rowcast.tables.cells import written
from rowcast.tables.columns import Coded, Column, Floats, Integers, Numeric, Targets
from rowcast.tables.formats.memory import ArrowFrame, table_of_frame
from rowcast.tables.hashing import of_texts
from rowcast.tables.reading import read_table
from rowcast.tables.table import Table
from rowcast.training.pipeline import train_model

_FEW_CASES = 100  # Also too few to be taken for a series, so their order says nothing.
_SPARSE_CELLS = 500_000_000  # Written out, that is 4 GB.


class RowcastEstimator(BaseEstimator):  # type: ignore[misc]
    """What the classifier and the regressor share."""

    budget: float | None
    random_state: Any

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _target(self, y: Any, table: Table, dtype: type | None) -> np.ndarray:
        if y is None:
            raise ValueError(f"{type(self).__name__} requires y to be passed, but the target y is None.")
        checked: np.ndarray = check_array(column_or_1d(y, warn=True), ensure_2d=False, dtype=dtype, input_name="y")
        check_consistent_length(range(table.rows), checked)
        return checked

    def _train(self, X: Any, table: Table, labels: Column, y: Targets, sample_weight: Any, method: str) -> None:
        """`labels` are `y` as a column: numbers for an amount, and otherwise classes."""
        kind, stem = ("number", "amount") if isinstance(labels, Numeric) else ("category", "class")
        target = stem + "_" * max(map(len, table.names))
        rows, weights = _weighed(table, y, sample_weight)
        table = table if np.array_equal(rows, np.arange(table.rows)) else table.take(rows)
        added = {target: Coded(labels.values, labels.codes[rows]) if isinstance(labels, Coded) else labels.take(rows)}
        if weights is not None:
            added[f"{target} weight"] = Numeric(weights)
        numbers = () if _is_frame(X) else table.names
        is_seed = isinstance(self.random_state, int | np.integer)
        settings = Settings.checked(
            method=method,
            budget=self.budget,
            seed=int(self.random_state if is_seed else check_random_state(self.random_state).randint(2**30)) % 2**30,
            types=dict.fromkeys(numbers, "number") | {target: kind},
            target=target,
            weight=None if weights is None else f"{target} weight",
        )
        labelled = replace(table, names=[*table.names, *added], columns=[*table.columns, *added.values()])
        self.model_ = train_model(labelled, settings, NoHistory()).model
        self._names = table.names

    def _answers(self, X: Any) -> Answers:
        check_is_fitted(self, "model_")
        return self.model_.classify(replace(self._table(X, reset=False), names=self._names))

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


class RowcastClassifier(ClassifierMixin, RowcastEstimator):  # type: ignore[misc]
    """Starts from the shipped history and writes none, so that every fit is independent.

    `X` is an array of numbers, all of whose columns are used, a sparse matrix, or a DataFrame of pandas or polars,
    which may hold text and dates and is screened for ids like any table. All may have gaps. After `fit`, `model_` is
    the `rowcast.Model`, whose classes are those of `classes_` as text.

    Args:
        method: "auto", "classic" or "deep".
        budget: The most seconds that a fit may take.
        random_state: A seed, a `numpy.random.RandomState`, or None for another model each time.

    >>> import pandas as pd
    >>> birds = pd.read_csv(PENGUINS)
    >>> X, y = birds.drop(columns="species"), birds.species
    >>> rowcast.RowcastClassifier().fit(X, y).score(X, y) > 0.95
    True
    """

    def __init__(self, method: str = "auto", budget: float | None = None, random_state: Any = 0) -> None:
        self.method = method
        self.budget = budget
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """`sample_weight` says how many cases each row stands for."""
        table = self._table(X, reset=True)
        y = self._target(y, table, None)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        labels = _labels(self.classes_, codes)
        self._train(X, table, labels, codes, sample_weight, self.method)
        self._columns = [labels.values.index(label) for label in self.model_.classes]  # A class may have no weight.
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        answers = self._answers(X)
        assert isinstance(answers, Predictions)
        probabilities = np.zeros((len(answers.probabilities), len(self.classes_)))
        probabilities[:, self._columns] = answers.probabilities
        return probabilities

    def predict(self, X: Any) -> np.ndarray:
        chosen = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[chosen])


def _weighed(table: Table, y: Targets, sample_weight: Any) -> tuple[Integers, Floats | None]:
    """The rows to fit on, and their weights unless all are 1.

    With few cases, which fold a row falls in sways the model. So a whole weight is then given as so many rows, in an
    order that does not depend on the caller's, and it counts exactly as repeating the row would.
    """
    given = np.ones(len(y)) if sample_weight is None else sample_weight
    weights = check_array(
        given, ensure_2d=False, dtype=np.float64, ensure_non_negative=True, input_name="sample_weight"
    )
    if weights.shape != y.shape or not weights.any():
        raise ValueError(f"sample_weight must have shape {y.shape}, and a weight above zero.")
    if weights.sum() >= _FEW_CASES or np.any(weights % 1):
        return np.arange(len(y)), None if sample_weight is None else weights
    cells = [list(map(written, column.coded().cells())) for column in table.columns]
    order = np.argsort(of_texts(list(map(repr, zip(*cells, y.tolist(), strict=True)))), kind="stable")
    return np.repeat(order, weights[order].astype(int)), None


def _is_frame(X: Any) -> bool:
    return isinstance(X, pd.DataFrame | ArrowFrame) and hasattr(X, "columns")


def _labels(classes: np.ndarray, codes: Integers) -> Coded:
    """The classes by their own names; numbered too if a table would merge two ("a" and "A") or take one for a blank."""
    names = [str(name) for name in classes.tolist()]
    named = Coded(list(names), codes)
    if sorted(classes_of("class", named).categories) == sorted(names):
        return named
    return Coded(
        [f"{''.join(filter(str.isalnum, name))} (class {code})".strip() for code, name in enumerate(names)], codes
    )
