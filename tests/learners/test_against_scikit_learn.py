import numpy as np
import pytest
from sklearn.datasets import make_classification
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from rowcast.learners.base import Columns, Fold
from rowcast.learners.logistic import logistic_path
from rowcast.learners.neighbours import Neighbours
from rowcast.learners.svm import SupportVectors
from rowcast.tasks.log_loss import LogLoss, log_probabilities


def fold_of(classes):
    x, y = make_classification(400, 6, n_informative=4, n_classes=classes, random_state=0)
    x, every = x.astype(np.float32), np.arange(6)
    return Fold(x[:300], y[:300], x[300:], LogLoss(classes), Columns(every, every, every, every, x), 0)


@pytest.mark.parametrize("classes", [2, 4])
def test_the_logistic_path_finds_the_penalised_optimum(classes):
    fold = fold_of(classes)
    *_, (weights, intercepts) = logistic_path(fold, fold.x.copy(), np.ones(6), [40, 4])
    expected = LogisticRegression(C=1 / 4, tol=1e-8).fit(fold.x, fold.y).predict_proba(fold.valid)
    np.testing.assert_allclose(np.exp(log_probabilities(fold.valid @ weights + intercepts)), expected, atol=0.03)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Neighbours(7, "uniform"), KNeighborsClassifier(7)),
        (Neighbours(7, "distance"), KNeighborsClassifier(7, weights="distance")),
        *((SupportVectors(1, kernel), SVC(kernel=kernel, break_ties=True)) for kernel in ("rbf", "poly", "sigmoid")),
    ],
)
def test_classic_models_choose_the_class_that_scikit_learn_does(ours, theirs, classes):
    fold = fold_of(classes)
    expected = theirs.fit(fold.x.astype(float), fold.y).predict(fold.valid.astype(float))
    assert next(ours.stages(fold)).scores.argmax(axis=1).tolist() == expected.tolist()
