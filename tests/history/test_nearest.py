import numpy as np
import pytest
from sklearn.cluster import KMeans

from rowcast.history.candidates import AUTO, CLASSIC, CLASSIC_MODELS
from rowcast.history.nearest import nearest_executions
from rowcast.history.store import shipped


@pytest.mark.parametrize("model", CLASSIC_MODELS)
def test_selection_equals_k_means_with_one_cluster_for_each_different_profile(model):
    runs = [run for run in shipped().runs if run.kind == "classic"]
    executions = [(run.traits.counts, one) for run in runs for one in run.executions if one.model == model]
    points = np.array([counts for counts, _ in executions], dtype=float)
    clusters = KMeans(len(np.unique(points, axis=0)), n_init=1, random_state=0).fit(points)
    random = np.random.default_rng(0)
    for profile in points[random.choice(len(points), 40)] + random.uniform(0, 4, (40, 19)):
        members = np.flatnonzero(clusters.labels_ == clusters.predict([profile])[0])
        expected = max((executions[member][1] for member in members), key=lambda one: one.accuracy)
        assert next(p.execution for p in nearest_executions(profile, runs) if p.execution.model == model) is expected


def test_the_shipped_history_was_built_from_todays_candidates():
    recorded = {one.candidate: one.hyperparameters for run in shipped().runs for one in run.executions}
    assert recorded.items() >= {name: candidate.parameters for name, candidate in (AUTO | CLASSIC).items()}.items()
    assert shipped().costs.keys() == recorded.keys()
