import json
import re
import time
from pathlib import Path

import pytest
import schemathesis
from fastapi.routing import iter_route_contexts
from hypothesis import given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from rowcast.service import access
from rowcast.service.routes.app import create_app
from rowcast.service.storage import layout
from tests.service.bench import ROW, Bench

TOKEN = "a-token-of-some-length"
BODIES = {
    "/v1/models/{name}/classify": {"rows": [ROW]},
    "/v1/models/{name}/files": {"filename": "a.csv"},
    "/v1/models/{name}/current": {"version": 1},
    "/v1/models/{name}/cutoff": {"cutoff": 0.5},
    "/v1/models/{name}/rule": {},
    "/v1/models/{name}/rule/preview": {},
    "/v1/jobs/{id}/choice": {"model": "auto"},
}
CLASSIFY = "POST /v1/models/{name}/classify"


def routes_of(app):
    return [f"{method.upper()} {path}" for path, methods in app.openapi()["paths"].items() for method in methods]


ROUTES = [*routes_of(create_app(None)), "GET /openapi.json"]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    bench = Bench(tmp_path_factory.mktemp("guarded"), TOKEN)
    bench.job_id = bench.train()["id"]
    bench.train(filename="other.csv")
    records = bench.service.records
    revoked, revoked_secret = access.create_key(records, "revoked")
    access.revoke_key(records, revoked.id)
    bench.keys = {
        "revoked": revoked_secret,
        "expired": access.create_key(records, "expired", days=1e-9)[1],
        **{model: access.create_key(records, "key", model)[1] for model in ("customers", "other", None)},
    }
    return bench


def call(bench, route, token):
    method, path = route.split()
    request = bench.client.build_request(
        method, path.format(name="customers", id=bench.job_id, number=1), json={"rows": [ROW]}
    )
    del request.headers["Authorization"]
    request.headers.update({"Authorization": f"Bearer {token}"} if token else {})
    return bench.client.send(request)


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_gives_nothing_without_the_right_credentials(guarded, route):
    forged = guarded.keys[None][:-8] + "0" * 8
    unknown = [None, "wrong", TOKEN[:-1], "rck_", forged, guarded.keys["revoked"], guarded.keys["expired"]]
    answers = [call(guarded, route, token) for token in (*unknown, guarded.keys["other"])]
    assert [answer.status_code for answer in answers] == [401] * len(unknown) + [403]
    assert all(answer.json().keys() == {"message", "settings", "parts"} for answer in answers)
    assert call(guarded, route, guarded.keys["customers"]).status_code == (200 if route == CLASSIFY else 403)


def test_no_route_is_kept_out_of_the_document_and_so_out_of_that_test(bench):
    served = {f"{method} {route.path}" for route in iter_route_contexts(bench.app.routes) for method in route.methods}
    assert served == {*ROUTES, "POST /v1/uploads/{id}"}


def test_a_key_is_shown_once_stored_hashed_and_revocable(guarded):
    made = guarded.client.post("/v1/keys", json={"name": "script"}).json()
    assert call(guarded, "GET /v1/models", made["key"]).status_code == 200
    assert (
        made["key"][-64:]
        not in guarded.client.get("/v1/keys").text + guarded.service.records.get("keys", made["id"]).body
    )
    assert guarded.client.delete(f"/v1/keys/{made['id']}").status_code == 204
    assert call(guarded, "GET /v1/models", made["key"]).status_code == 401


def test_an_upload_address_is_for_one_job_and_one_hour(guarded, monkeypatch):
    first, second = (guarded.client.post("/v1/jobs", json={"filename": "a.csv"}).json() for _ in range(2))
    url, file = first["upload"]["url"], {"file": b"a,b\n"}
    for wrong in (url.partition("?")[0], url.replace(first["id"], second["id"]), url.replace("expires=", "expires=1")):
        assert guarded.client.post(wrong, files=file).status_code == 403
    later = time.time() + 3700
    with monkeypatch.context() as patch:
        patch.setattr(time, "time", lambda: later)
        assert guarded.client.post(url, files=file).status_code == 403
    assert [guarded.client.post(url, files=file, headers={"Authorization": ""}).status_code for _ in "12"] == [204, 409]


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8000", "Origin": "http://127.0.0.1:8000"}, 200),
        ({"Host": "[::1]:8000"}, 200),
        ({"Host": "shop.example"}, 403),
        ({"Host": "localhost.shop.example"}, 403),
        ({"Host": "[:"}, 403),
        ({"Origin": "https://shop.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_foreign_hosts_and_origins_are_refused(bench, headers, status):
    assert bench.client.get("/v1/models", headers=headers).status_code == status


def test_with_a_token_any_host_will_do_but_no_foreign_origin(guarded):
    assert guarded.client.get("/v1/models", headers={"Host": "office:8000"}).status_code == 200
    assert guarded.client.get("/v1/models", headers={"Origin": "https://shop.example"}).status_code == 403


@given(st.text(st.sampled_from("./\\:%\0 ．／‥aÉİ中") | st.characters(), max_size=300))
def test_any_file_name_gives_a_name_that_stays_in_its_folder(filename):
    name = layout.model_name(layout.stem(filename))
    assert not re.search(r"[./\\:%\0\s]", name)
    assert 0 < len(name.encode()) <= 255
    assert layout.checked_name(name) == name


@pytest.mark.parametrize("name", ["..", "../customers", "a/b", "a\\b", "", "a\0", "x" * 61])
def test_a_name_that_is_a_path_is_refused(trained, name):
    before = trained.stored_files()
    assert trained.client.post("/v1/jobs", json={"filename": "a.csv", "name": name}).status_code == 422
    encoded = "".join(f"%{byte:02X}" for byte in name.encode())
    for method, path in (route.split() for route in ROUTES if "{" in route):
        answer = trained.client.request(method, path.format(name=encoded, id=encoded, number=1), json=BODIES.get(path))
        assert answer.status_code in (404, 405, 422), path
    assert trained.client.get("/v1/jobs", params={"model": name}).json().get("jobs", []) == []
    assert trained.client.post("/v1/keys", json={"name": "shop", "model": name}).status_code in (404, 422)
    assert trained.stored_files() == before


def test_text_that_could_not_be_stored_is_no_fault_in_any_field(guarded):
    """JSON can spell half a surrogate pair, which schemathesis never does."""
    document, statuses = guarded.app.openapi(), set()
    for method, path in (route.split() for route in ROUTES[:-1]):
        body = json.dumps(document["paths"][path][method.lower()].get("requestBody"))
        for schema in re.findall(r"#/components/schemas/(\w+)", body):
            fields = document["components"]["schemas"][schema]
            for field in fields["properties"]:
                content = json.dumps(dict.fromkeys(fields.get("required", []), "auto") | {field: "\ud800"})
                address, headers = (
                    path.format(name="customers", id=guarded.job_id),
                    {"Content-Type": "application/json"},
                )
                statuses.add(guarded.client.request(method, address, content=content, headers=headers).status_code)
    assert statuses == {422}


def test_a_large_body_is_refused_whether_or_not_it_says_its_size(bench):
    headers = {"Content-Type": "application/json"}
    for content in (b" " * 70_000, iter([b" " * 70_000])):
        assert bench.client.post("/v1/jobs", content=content, headers=headers).status_code == 413


def test_the_manual_has_every_route_of_the_openapi_document(bench):
    manual = (Path(__file__).parents[2] / "docs" / "api.md").read_text()
    assert [route for route in routes_of(bench.app) if not re.search(f"`{re.escape(route)}[`?]", manual)] == []
    document = bench.client.get("/openapi.json").json()
    assert document["security"] == [{"bearer": []}]
    assert "HTTPValidationError" not in document["components"]["schemas"]


def test_generated_requests_meet_no_fault_and_get_the_documented_answers(trained):
    (job,) = trained.client.get("/v1/jobs").json()["jobs"]
    known = {"name": "customers", "id": job["id"], "number": 1}
    operations = [result.ok() for result in schemathesis.openapi.from_dict(trained.app.openapi()).get_all_operations()]
    statuses = set()
    for operation in sorted(operations, key=lambda one: one.method.upper() == "DELETE"):
        for mode in schemathesis.GenerationMode:

            @settings(max_examples=8)
            @given(operation.as_strategy(generation_mode=mode), st.booleans())
            def check(case, existing):
                if existing and case.path_parameters:
                    case.path_parameters = {name: known[name] for name in case.path_parameters}
                answer = case.call(app=trained.app, base_url="http://localhost", headers={"Host": "localhost"})
                statuses.add(answer.status_code)
                case.validate_response(
                    answer, [not_a_server_error, status_code_conformance, response_schema_conformance]
                )

            check()
    assert {200, 201, 404, 422} <= statuses
