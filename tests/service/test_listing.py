"""Filtered lists, and what the settings form needs to know of a table."""

import io

import pandas as pd

from rowcast.service.storage import store
from rowcast.service.storage.records import Tally
from tests.samples import customers, noise


def test_a_search_pages_through_every_wanted_record_once(bench):
    tallies = store.exploring(bench.service.records)
    for number in range(1200):  # Three to an instant, and more than one search looks at.
        tallies.add(Tally(id=str(number), created=1 + number // 3, value=number))
    for wanted, limit in ((lambda one: one.value % 7 < 2, 50), (lambda one: one.value < 2, 1)):
        found, before = tallies.search(wanted, limit, None)
        while before is not None:
            more, before = tallies.search(wanted, limit, before)
            found += more
        assert sorted(one.value for one in found) == sorted(one.value for one in tallies if wanted(one))


def test_a_failed_job_is_left_out_while_the_job_that_retried_it_exists(bench):
    def listed():
        return [job["id"] for job in bench.client.get("/v1/jobs?without_version=true").json()["jobs"]]

    failed = bench.train(target="absent")["id"]
    again = bench.client.post(f"/v1/jobs/{failed}/retrain", json={"target": "churned"}).json()["id"]
    assert listed() == [again]
    bench.run(again)
    assert listed() == []
    assert bench.client.delete(f"/v1/jobs/{again}?unless_succeeded=true").status_code == 409
    bench.client.delete(f"/v1/jobs/{again}")
    assert listed() == [failed]


def test_each_sheet_with_a_table_has_a_preview(bench):
    content = io.BytesIO()
    with pd.ExcelWriter(content) as book:
        customers(900).to_excel(book, sheet_name="Customers", index=False)
        noise(600).to_excel(book, sheet_name="Long", index=False)
        pd.DataFrame().to_excel(book, sheet_name="Empty")
    route = f"/v1/jobs/{bench.train(content.getvalue(), 'book.xlsx', target='churned')['id']}/preview"
    long = bench.client.get(route, params={"sheet": "Long"}).json()
    assert (long["sheet"], long["target"], long["exact"]) == ("Long", "label", False)
    assert bench.client.get(route, params={"sheet": "Customers"}).json() == bench.client.get(route).json()
    assert bench.client.get(route, params={"sheet": "Absent"}).status_code == 404
