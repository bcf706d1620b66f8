import numpy as np
import polars as pl
import pytest
from scipy.sparse import csr_array
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from rowcast import RowcastClassifier
from tests.samples import customers


@parametrize_with_checks([RowcastClassifier()])
def test_scikit_learns_estimator_checks(estimator, check, monkeypatch):
    monkeypatch.setenv("SCIPY_ARRAY_API", "1")
    check(estimator)


def test_a_frame_with_text_cross_validates_and_writes_no_history(home):
    table = customers()
    assert np.mean(cross_val_score(RowcastClassifier(budget=0.5), table.iloc[:, :-1], table.churned, cv=2)) > 0.85
    assert not home.exists()


def test_the_report_names_the_classes():
    table = customers()
    model = RowcastClassifier(budget=0.5).fit(table.iloc[:, :-1], table.churned).model_
    assert sorted(model.classes) == ["left", "stayed"]
    assert f'"{table.churned.mode()[0]}"' in model.report.headline


@pytest.mark.parametrize("classes", [("a", "A", "?"), (10, 9, -1), ("low", "high", "medium"), ("Yes", "TRUE", "N/A")])
def test_classes_stay_apart_and_in_their_order(classes):
    codes = np.arange(90) % 3
    X, y = np.random.default_rng(0).normal(codes[:, None] * 10, size=(90, 2)), np.array(classes)[codes]
    assert (RowcastClassifier(budget=0.3).fit(X, y).predict(X) == y).all()


def test_a_sparse_matrix_and_a_polars_frame_are_learned_from():
    table = customers()
    X, y = table.iloc[:, :-1], table.churned
    for rows in (csr_array(X.select_dtypes("number").to_numpy()), pl.from_pandas(X)):
        assert RowcastClassifier(budget=0.5).fit(rows, y).score(rows, y) > 0.75
