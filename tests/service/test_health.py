"""Remembered answers, their outcomes, and what is made of them."""

import errno
import time

import numpy as np
import pytest

from rowcast.service import access
from rowcast.service.health import ledger, reporting
from rowcast.service.storage import store
from tests.local.server import upload
from tests.months import chances, month

MODEL = "/v1/models/churn"
FEBRUARY = month(2, 1500)


@pytest.fixture
def churn(bench):
    bench.train(month(1), "churn.csv", model="naive_bayes", budget=None, positive="yes")
    return bench


def ask(bench, table, **more):
    rows = table.drop(columns=["left", "customer_id"]).to_dict("records")
    answer = bench.classify("churn", rows=rows, ids=table.customer_id.tolist(), **more)
    assert answer.status_code == 200, answer.text
    return answer.json()["predictions"]


def tell(bench, table, **more):
    sent = table.rename(columns={"customer_id": "id", "left": "outcome"}).filter(["id", "outcome", "acted"])
    return bench.client.post(f"{MODEL}/outcomes", json={"outcomes": sent.to_dict("records"), **more}).json()


def send(bench, table, route, **options):
    return bench.run(upload(bench.client, table, "rows.csv", f"{MODEL}/{route}", **options))


def health(bench):
    return bench.client.get(f"{MODEL}/health").json()


def test_outcomes_are_matched_by_id_and_scored(churn):
    assert health(churn)["status"] == "no_answers" and "remembers no answers" in tell(churn, FEBRUARY[:1])["message"]
    answers = ask(churn, FEBRUARY, date="2025-02-03")
    ask(churn, FEBRUARY[:50], date="2025-02-03")
    assert [health(churn)[name] for name in ("status", "answers", "missing")] == ["waiting", 1500, 1500]
    sent = FEBRUARY.assign(left=FEBRUARY.left.mask(FEBRUARY.index < 20, "pending"))
    taken = tell(churn, sent.assign(customer_id=sent.customer_id.mask(sent.index >= 1490, "nobody"))[::-1])
    assert (taken["matched"], taken["unknown_ids"], taken["unknown_outcomes"]) == (1470, 10, 20)
    (period,) = (found := health(churn))["periods"]
    right = np.array([one["label"] for one in answers]) == FEBRUARY.left
    assert (found["status"], period["month"], period["missing"], period["drift"]) == ("healthy", "2025-02", 30, [])
    assert period["score"]["accuracy"] == pytest.approx(right[20:1490].mean(), abs=0.001)


def test_leavers_who_report_first_raise_no_alarm_and_the_rest_can_be_settled(churn):
    ask(churn, FEBRUARY)
    tell(churn, leavers := FEBRUARY[FEBRUARY.left == "yes"])
    found = health(churn)
    assert (found["status"], found["periods"][0]["score"]["status"]) == ("waiting", "incomplete")
    assert '"rest" cannot be' in tell(churn, leavers, rest="maybe")["message"]
    assert tell(churn, leavers, rest="no")["rest"] == 1500 - len(leavers)
    assert [health(churn)[name] for name in ("status", "missing")] == ["healthy", 0]


def test_rows_that_were_acted_on_are_shown_apart(churn):
    ask(churn, FEBRUARY)
    acted = chances(FEBRUARY) > 0.25
    tell(churn, FEBRUARY.assign(acted=acted, left=FEBRUARY.left.mask(acted, "no")))
    (period,) = (found := health(churn))["periods"]
    assert (found["status"], period["score"]["rows"]) == ("healthy", (~acted).sum())
    assert (
        (period["acted"]["rows"], period["acted"]["rate"])
        == (acted.sum(), 0)
        < (acted.sum(), period["acted"]["expected_rate"])
    )


def test_the_same_ids_in_two_months_get_their_own_outcomes_and_a_failure_alerts_once(churn):
    march = month(3, 1500).assign(customer_id=FEBRUARY.customer_id)
    ask(churn, FEBRUARY, date="2025-02-01")
    ask(churn, march, date="2025-03-01")
    tell(churn, FEBRUARY, date="2025-02-28")
    assert list(reporting.newly_failing(churn.service)) == []
    tell(churn, FEBRUARY)
    found = health(churn)
    assert [one["score"]["status"] for one in found["periods"]] == ["failing", "healthy"] and found["warnings"]
    assert [list(reporting.newly_failing(churn.service)) for _ in range(2)] == [["churn"], []]
    tell(churn, march)  # A correction.
    assert [health(churn)[name] for name in ("status", "answers")] == ["healthy", 3000]


def test_a_whole_file_is_remembered_once_and_takes_its_outcomes_from_a_file(churn):
    older = FEBRUARY.assign(age=FEBRUARY.age + 12)
    job = send(churn, older.drop(columns="left"), "files")
    assert job["id_column"] == "customer_id"
    churn.run(churn.client.post(f"/v1/jobs/{job['id']}/rescore", json={"reasons": False}).json()["id"])
    took = send(churn, FEBRUARY[["left", "customer_id"]][:900].assign(acted=""), "outcomes/files")
    assert (took["kind"], took["taken"]["matched"]) == ("outcomes", 900)
    (period,) = health(churn)["periods"]
    assert (period["answers"], period["missing"]) == (1500, 600) and "higher" in period["drift"][0]["note"]
    assert 'no column "left"' in send(churn, FEBRUARY[["customer_id", "age", "active"]], "outcomes/files")["error"]
    churn.client.delete(f"/v1/jobs/{took['id']}")
    assert health(churn)["missing"] == 1500


def test_a_file_with_its_outcomes_is_scored_unless_the_model_learned_from_it(churn):
    send(churn, month(1), "files")
    assert health(churn)["answers"] == 0
    for _ in range(2):
        send(churn, FEBRUARY.drop(columns="customer_id"), "files")
    assert [health(churn)[name] for name in ("status", "outcomes")] == ["healthy", 1500]


def test_no_cell_or_id_is_kept_and_everything_goes_with_the_model(churn):
    table = month(2, 8000)
    ask(churn, table.assign(country=table.country.mask(table.index < 4, "Ruritania")))
    tell(churn, table)
    assert any(path.startswith("health/") for path in churn.stored_files())
    assert churn.traces_of("Ruritania", table.customer_id[0]) == []
    ask(churn, FEBRUARY[:1])
    assert churn.client.delete(MODEL).status_code == 204
    churn.app.state.recorder.flush()
    assert churn.traces_of("churn") == []


def test_answers_that_are_stored_during_a_deletion_are_taken_back(churn, monkeypatch):
    add = ledger.Writer.add

    def late(*arguments):
        churn.client.delete(MODEL)
        add(*arguments)

    monkeypatch.setattr(ledger.Writer, "add", late)
    ask(churn, FEBRUARY[:40])
    churn.app.state.recorder.flush()
    assert churn.traces_of("churn") == []


def test_health_can_be_read_while_answers_cannot_be_stored(churn, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    ask(churn, FEBRUARY[:40])
    assert health(churn)["answers"] == 40
    churn.app.state.recorder.delay = 0.2
    monkeypatch.setattr(ledger.Writer, "add", full)
    ask(churn, FEBRUARY[40:50])
    assert health(churn)["answers"] == 40


def test_small_batches_are_gathered_and_old_ones_expire(churn, monkeypatch):
    monkeypatch.setattr(ledger, "_FOLDED_FROM", 3)
    for row in range(4):
        ask(churn, FEBRUARY[10 * row : 10 * row + 10])
        before = health(churn)
    reporting.tidy_up(churn.service)
    answers = store.answers(churn.service.records, "churn")
    assert (len(list(answers)), health(churn), before["answers"]) == (1, before, 40)
    monkeypatch.setattr(ledger, "expiry", time.time)
    assert health(churn)["periods"] == []
    reporting.tidy_up(churn.service)
    assert [*answers, *store.drift(churn.service.records, "churn")] == []


@pytest.mark.parametrize(
    ("more", "words"), [({"ids": []}, "one id for each row"), ({"ids": [""]}, "ids"), ({"date": "2999-01-01"}, "today")]
)
def test_bad_ids_and_dates_are_refused(trained, more, words):
    answer = trained.classify(**more)
    assert answer.status_code == 422 and words in answer.json()["message"]


def test_a_key_for_one_model_sends_ids_but_reads_and_settles_nothing(trained):
    trained.client.headers["Authorization"] = (
        "Bearer " + access.create_key(trained.service.records, "k", "customers")[1]
    )
    assert trained.classify(ids=[7]).json() == trained.classify().json()
    routes = [("GET", "health"), ("POST", "outcomes"), ("POST", "outcomes/files")]
    assert {trained.client.request(how, f"/v1/models/customers/{route}").status_code for how, route in routes} == {403}


def test_a_dash_or_a_no_under_acted_is_no_action(churn):
    ask(churn, FEBRUARY[:120])
    acted = ["called", "2025-02-03", "x", "not called", "No action", "-", "n/a", ""] * 15
    send(churn, FEBRUARY[:120].filter(["customer_id", "left"]).assign(acted=acted), "outcomes/files")
    assert health(churn)["periods"][0]["acted"]["rows"] == 45
