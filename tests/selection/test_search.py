import numpy as np
import pytest

from benchmarks.search import FUNCTIONS, searched
from rowcast.training.selection.search import hybrid_step, minimise


@pytest.mark.parametrize("name", FUNCTIONS)
def test_hybrid_beats_random_search_on_a_shifted_function(name):
    found = searched(name, seed=0, evaluations=1000)
    assert found["hybrid"] < 0.7 * found["random"]


@pytest.mark.parametrize("algorithm", ["hybrid", "coyote", "dingo"])
def test_search_spends_exactly_its_evaluations_inside_the_cube_and_returns_the_best(algorithm):
    seen, random = [], np.random.default_rng(0)

    def function(point):
        seen.append(point.copy())
        return float(np.square(point - 0.7).sum())

    found = minimise(function, random.random((10, 3)), 137, random, algorithm)
    assert len(seen) == 137
    assert 0 <= np.min(seen) <= np.max(seen) <= 1
    assert found.value == np.square(np.array(seen) - 0.7).sum(axis=1).min() == function(found.point)


def test_flat_function_divides_by_no_zero():
    random = np.random.default_rng(0)
    with np.errstate(all="raise"):
        assert minimise(lambda _: 1.0, random.random((10, 1)), 100, random).value == 1


def test_step_is_the_mean_with_the_deviation_either_way():
    step = hybrid_step(np.full(4000, 0.3), np.full(4000, -0.1), np.random.default_rng(0))
    assert set(step.round(9)) == {0.3, -0.1}
    assert step.mean() == pytest.approx(0.1, abs=0.01)
