from dataclasses import replace

import pytest

from rowcast.history import planning


@pytest.fixture(scope="module")
def quick_plans():
    """Two quick models and no search for features, for tests that train many times."""
    plan, quick = (
        planning.plan,
        {"candidates": ["linear_curved", "boosting_quick"], "challengers": [], "long_forms": {}},
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(planning, "plan", lambda *given, **more: replace(plan(*given, **more), **quick, search_effort=0))
        yield
