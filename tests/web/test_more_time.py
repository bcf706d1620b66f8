"""The offer of a minute's training."""

import pytest
from playwright.sync_api import expect

from tests.samples import customers
from tests.web.using import api, button, job_of


@pytest.mark.parametrize(("gain", "said"), [(0.062, "by about 6%"), (0, "unlikely to give a better model")])
def test_a_minute_is_offered_with_its_gain_and_makes_a_version(page, server, gain, said):
    def with_gain(route):
        version = route.fetch().json()
        route.fulfill(json=version | {"report": version["report"] | {"expected_gain": gain}})

    def briefly(route):
        assert route.request.post_data_json == {"budget": 60}
        route.continue_(post_data={"budget": 0.5})

    name = job_of(server, customers(100), f"gain{gain > 0}.csv")["model"]
    page.route("**/versions/1", with_gain)
    page.route("**/retrain", briefly)
    page.goto(f"{server.url}/#/models/{name}")
    expect(page.get_by_role("region", name="More time")).to_contain_text(said)
    button(page, "Train for a minute").click()
    expect(page.get_by_text("Version 2", exact=True)).to_be_visible()
    expect(page.get_by_role("region", name="More time")).to_have_count(0)
    assert api(server, f"models/{name}/versions/2")["contest"]["rows"] == 100
