import numpy as np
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
