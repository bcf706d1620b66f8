"""A key, and whatever it set in motion, ends no later than the key or token that made it."""

import asyncio
import json
import shutil
import time

import httpx
import pytest

from rowcast.service import access
from rowcast.service.errors import Conflict
from rowcast.service.routes import guard
from rowcast.service.storage import store
from rowcast.service.storage.records import Caller
from tests.service.bench import Bench
from tests.stored.home_maker import HOME

TOKEN, NEXT_TOKEN = "a-token-of-some-length", "another-token-as-long"


@pytest.fixture
def bench(home):
    return Bench(home, TOKEN)


def bearer(key):
    return {"Authorization": f"Bearer {key['key']}"} if key else {}


def make(bench, maker=None, **options):
    return bench.client.post("/v1/keys", json={"name": "k", **options}, headers=bearer(maker)).raise_for_status().json()


def line(bench, length, maker=None):
    return [maker := make(bench, maker) for _ in range(length)]


def work(bench, *keys):
    return [bench.client.get("/v1/models", headers=bearer(key)).status_code == 200 for key in keys]


def test_a_key_expires_no_later_than_its_maker(bench, monkeypatch):
    day = make(bench, days=1)
    endless, year, hour = (make(bench, day, days=days) for days in (None, 365, 1 / 24))
    grandchild = make(bench, endless)
    assert hour["expires"] < day["expires"] == endless["expires"] == year["expires"] == grandchild["expires"]
    assert work(bench, day, endless, year, grandchild) == [True] * 4
    monkeypatch.setattr(time, "time", lambda: day["expires"] + 1)
    assert work(bench, day, endless, year, grandchild) == [False] * 4


def test_revoking_a_key_revokes_those_below_it_and_no_other(bench):
    keys = line(bench, 5)
    cousin = make(bench, keys[0])
    assert [key["parent"] for key in keys] == [None, *(key["id"] for key in keys[:-1])]
    assert bench.client.delete(f"/v1/keys/{keys[1]['id']}", headers=bearer(keys[3])).status_code == 204
    assert work(bench, cousin, *keys) == [True, True, False, False, False, False]
    assert [key["id"] for key in bench.client.get("/v1/keys").json()["keys"]] == [cousin["id"], keys[0]["id"]]


def test_a_key_that_is_made_while_its_maker_is_revoked_does_not_survive(bench, monkeypatch):
    records, put = bench.service.records, bench.service.records.put
    root, child = line(bench, 2)

    def make_one_first(*arguments):
        monkeypatch.undo()
        access.create_key(records, "late", maker=Caller(key=child["id"]))
        return put(*arguments)

    monkeypatch.setattr(records, "put", make_one_first)
    access.revoke_key(records, root["id"])
    with pytest.raises(Conflict, match="has just ended"):
        access.create_key(records, "too late", maker=Caller(key=child["id"]))
    assert list(store.keys(records)) == []


@pytest.mark.parametrize(("before", "after"), [(TOKEN, NEXT_TOKEN), (None, TOKEN), (TOKEN, None)])
def test_keys_outlive_a_restart_but_not_their_token(home, before, after):
    keys = line(Bench(home, before), 2)
    assert work(Bench(home, before), *keys) == [True, True]
    changed = Bench(home, after)
    assert work(changed, *keys, make(changed)) == [False, False, True]
    assert [key["active"] for key in changed.client.get("/v1/keys").json()["keys"]] == [True, False, False]
    assert changed.traces_of(TOKEN, NEXT_TOKEN) == []


def test_a_key_that_the_released_version_stored_works_under_any_token(home):
    key = json.loads(HOME.with_suffix(".json").read_text())
    shutil.copytree(HOME, home)
    for token in (None, TOKEN, NEXT_TOKEN):
        bench = Bench(home, token)
        bench.client.headers.update(bearer(key))
        assert bench.classify().status_code == 200


def test_a_key_with_no_recorded_maker_still_takes_its_own_keys_with_it(bench):
    record, secret = access.create_key(bench.service.records, "old")
    child = make(bench, {"key": secret})
    access.revoke_key(bench.service.records, record.id)
    assert work(bench, child) == [False]


@pytest.mark.parametrize("how", ["revoked", "expired", "token changed"])
def test_an_upload_address_ends_with_whoever_asked_for_it(bench, home, monkeypatch, how):
    key = None if how == "token changed" else make(bench, days=0.01)
    job = bench.client.post("/v1/jobs", json={"filename": "a.csv"}, headers=bearer(key)).json()
    if how == "revoked":
        bench.client.delete(f"/v1/keys/{key['id']}")
    elif how == "expired":
        monkeypatch.setattr(time, "time", lambda: key["expires"] + 1)
    else:
        bench = Bench(home, NEXT_TOKEN)
    assert bench.client.post(job["upload"]["url"], files={"file": b"a,b\n"}).status_code == 403
    assert "ended before its file arrived" in bench.job(job["id"]).error
    assert bench.stored_files() == []


def test_a_request_that_is_held_open_does_not_outlast_its_key(bench, monkeypatch):
    monkeypatch.setattr(guard, "_TRUSTED_SECONDS", 0)
    key = make(bench)

    async def body():
        access.revoke_key(bench.service.records, key["id"])
        yield b'{"filename": "a.csv"}'

    async def send():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(bench.app), base_url="http://localhost") as client:
            return await client.post("/v1/jobs", content=body(), headers=bearer(key))

    assert asyncio.run(send()).status_code == 401


def test_checking_a_key_reads_one_record_however_long_its_line(bench, monkeypatch):
    last, reads, get = line(bench, 4)[-1], [], bench.service.records.get
    monkeypatch.setattr(bench.service.records, "get", lambda *given: reads.append(given) or get(*given))
    assert access.caller_for(bench.service, last["key"]).key == last["id"]
    assert len(reads) == 1
