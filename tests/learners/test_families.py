import subprocess
import sys

import pytest

from rowcast.history.candidates import AUTO, CLASSIC, CLASSIC_MODELS, EVERY
from rowcast.history.families import FAMILIES
from rowcast.learners.registry import LEARNERS


def test_every_candidate_has_a_learner_that_shares_its_record():
    assert {candidate.family for candidate in EVERY.values()} == LEARNERS.keys()
    assert all(LEARNERS[candidate.family].family is candidate.facts for candidate in EVERY.values())


def test_the_classic_models_are_described_for_those_who_choose():
    assert {candidate.family for candidate in CLASSIC.values()} == set(CLASSIC_MODELS)
    assert all(FAMILIES[name].description for name in CLASSIC_MODELS)


@pytest.mark.parametrize("fact", ["discloses", "holds_rows", "holds_class_means"])
def test_auto_has_no_family_that_gives_rows_away(fact):
    assert not [name for name, candidate in AUTO.items() if getattr(candidate.facts, fact)]


def test_classic_models_reach_their_limits_quietly_and_leave_the_warning_filters_alone():
    code = """import warnings, lightgbm, numpy as np, onnx, scipy.linalg, sklearn.neural_network, sklearn.svm
import rowcast.learners.base
warnings.simplefilter("error")
before = list(warnings.filters)
from rowcast.learners.registry import LEARNERS
x, y = np.random.default_rng(0).normal(size=(100, 3)), np.arange(100) % 2
assert LEARNERS["svm"](c=1e6, kernel="linear").fit(x, y, None, 0).machine.fit_status_ == 1
assert len(LEARNERS["neural_network"]().fit(x, (x[:, 0] > 0) * 1, None, 0).loss_curve_) == 60
assert warnings.filters == before"""
    subprocess.run([sys.executable, "-c", code], check=True)
