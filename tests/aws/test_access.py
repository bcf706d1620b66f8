"""Every route behind API Gateway, with tokens signed by a stand-in for the user pool."""

import json
import os
import re
import time
from functools import partial
from types import SimpleNamespace
from urllib.parse import parse_qs, urlsplit

import boto3
import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from infra import first_user
from infra.emulator.gateway import http_event
from rowcast.aws import gateway, sign_in
from rowcast.aws.clients import client
from rowcast.aws.deployment import deployment
from rowcast.history.store import FORGOTTEN
from rowcast.service import access
from rowcast.service.storage import store
from tests.aws.driving import TABLE

POOL_KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))


@pytest.fixture(autouse=True)
def published_keys(monkeypatch):
    public = json.loads(jwt.algorithms.RSAAlgorithm.to_jwk(POOL_KEY.public_key())) | {"kid": "1", "alg": "RS256"}
    monkeypatch.setattr(jwt.PyJWKClient, "fetch_data", lambda _: {"keys": [public]})
    sign_in._keys.cache_clear()


def cognito(operation, **request):
    return getattr(boto3.client("cognito-idp"), operation)(UserPoolId=os.environ["ROWCAST_USER_POOL"], **request)


def new_user(email):
    user = cognito("admin_create_user", Username=email)["User"]
    return next(one["Value"] for one in user["Attributes"] if one["Name"] == "sub")


@pytest.fixture(scope="module")
def user(cloud):
    return new_user("staying@example.com")


@pytest.fixture
def a_minute_passes(monkeypatch):
    """For the memory of who is enabled."""
    clock = SimpleNamespace(now=time.time())
    monkeypatch.setattr(sign_in, "time", SimpleNamespace(time=lambda: clock.now))
    yield lambda: setattr(clock, "now", clock.now + 60)
    sign_in._is_enabled.cache_clear()


def issuer(host="cognito-idp", pool=None):
    return f"https://{host}.us-east-1.amazonaws.com/{pool or os.environ['ROWCAST_USER_POOL']}"


def token_of(user, key=POOL_KEY, algorithm="RS256", kid="1", **changes):
    claims = {"iss": issuer(), "client_id": os.environ["ROWCAST_CLIENT_ID"], "token_use": "access", "sub": user}
    claims |= {"exp": time.time() + 900, "iat": time.time() + 2, **changes}
    return jwt.encode({name: value for name, value in claims.items() if value}, key, algorithm, {"kid": kid})


def test_only_a_current_access_token_of_this_pool_and_client_signs_in(team, user):
    token = partial(token_of, user)
    for form in ("cognito-idp", "issuer-cognito-idp"):
        assert team.cloud.request("GET", "/v1/models", token(iss=issuer(form)))[0] == 200
    for wrong in (
        token(exp=time.time() - 1),
        token(exp=None),
        token(iss=issuer(pool="another")),
        token(iss=issuer("issuer-cognito-idp", "another")),
        token(iss=None),
        token(sub=None),
        token(client_id="another"),
        token(token_use="id"),
        token(OTHER_KEY),
        token(kid="2"),
        token(None, "none"),
        token("x" * 32, "HS256"),
        "text",
    ):
        assert team.cloud.request("GET", "/v1/models", wrong)[0] == 403


@pytest.mark.parametrize("operation", ["admin_disable_user", "admin_delete_user"])
def test_all_access_of_a_user_ends_within_a_minute_of_theirs(team, user, a_minute_passes, operation):
    def statuses(*tokens):
        return [team.cloud.request("GET", "/v1/models", one)[0] for one in tokens]

    def made_by(maker):
        return team.cloud.request("POST", "/v1/keys", maker, {"name": "script"})[1]["key"]

    leaver = token_of(new_user(email := f"{operation}@example.com"))
    theirs = [leaver, first := made_by(leaver), second := made_by(first)]
    others = [made_by(token_of(user)), team.key]
    job = team.cloud.request("POST", "/v1/jobs", second, {"filename": "late.csv"})[1]
    assert statuses(*theirs, *others) == [200] * 5
    assert sum(call.operation == "AdminGetUser" for call in team.cloud.calls) <= 2

    cognito(operation, Username=email)
    if operation == "admin_delete_user":
        new_user(email)  # Someone else, at the same address.
    a_minute_passes()
    assert statuses(*theirs, *others) == [403, 403, 403, 200, 200]
    event = http_event("POST", "/v1/models/any/classify", "", {"authorization": f"Bearer {second}"}, {})
    assert team.cloud.invoke("classify", event)["statusCode"] == 401
    team.cloud.upload(job["upload"]["fields"]["key"], b"a,b\n1,2\n")
    assert "ended before its file arrived" in team.job(job["id"])["error"]
    assert not [key for key in team.stored() if job["id"] in key]


def test_first_users_key_is_theirs_and_the_stack_is_sought_in_aws_region(team, a_minute_passes, monkeypatch, capsys):
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "eu-west-1")
    client.cache_clear()
    assert first_user.main(["first@example.com"]) == 0
    key = capsys.readouterr().out.split()[-1]
    assert team.cloud.request("GET", "/v1/models", key)[0] == 200
    cognito("admin_disable_user", Username="first@example.com")
    a_minute_passes()
    assert team.cloud.request("GET", "/v1/models", key)[0] == 403


def test_download_link_ends_with_its_key_and_a_deleted_model_is_in_no_object_or_item(team):
    def everything():
        tables = [team.cloud.deployed.outputs[name] for name in ("Records", "History")]
        items = [boto3.client("dynamodb").scan(TableName=table)["Items"] for table in tables]
        return str([items, team.stored()]).lower()

    team.ended(team.drop("Kestrel.csv", TABLE.replace(b"churned", b"quitter")))
    brief = team.call("POST", "/v1/keys", {"name": "brief", "days": 100 / 86_400}, 201)["key"]
    links = [team.cloud.request("GET", "/v1/models/kestrel/download?link=true", key)[1] for key in (brief, team.key)]
    short, usual = (int(parse_qs(urlsplit(link["url"]).query)["X-Amz-Expires"][0]) for link in links)
    assert short <= 100 < usual

    waiting = team.call("POST", "/v1/models/kestrel/files", {"filename": "kestrel may.csv"}, 201)
    assert "kestrel" in everything() and "quitter" in everything()
    team.call("DELETE", "/v1/models/kestrel", status=204)
    team.cloud.upload(waiting["upload"]["fields"]["key"], TABLE)
    assert not re.search(f"kestrel|quitter|{waiting['id']}", everything())
    assert [(run["table"], run["rows"]) for run in team.call("GET", "/v1/history")["runs"]] == [(FORGOTTEN, 120)]


def key(**changes):
    record, secret = access.create_key(deployment().records, "tests")
    store.keys(deployment().records).change(record.id, lambda stored: stored.model_copy(update=changes))
    return record.id, secret


def test_no_route_answers_the_wrong_caller_even_one_whom_the_gateway_remembers(team, user):
    paths = team.call("GET", "/openapi.json")["paths"]
    routes = [(method.upper(), re.sub(r"\{\w+\}", "1", path)) for path in paths for method in paths[path]]
    assert len(routes) > 20
    revoked_id, revoked = key()
    access.revoke_key(deployment().records, revoked_id)
    lapsed = [token_of(user, exp=time.time() - 1), key(expires=time.time() - 1)[1], revoked]
    another_models = key(model="another")[1]
    assert [team.cloud.request("GET", "/v1/models", one) for one in lapsed] == [(403, {"message": "Forbidden"})] * 3
    for method, path in [*routes, ("GET", "/openapi.json")]:
        assert team.cloud.request(method, path)[0] == 401
        assert team.cloud.request(method, path, another_models, {})[0] == 403, path
        function = "classify" if path.endswith("/classify") else "api"
        for one in lapsed:
            event = http_event(method, path, "", {"authorization": f"Bearer {one}"}, {})
            assert team.cloud.invoke(function, event)["statusCode"] == 401, path


def test_public_route_leads_to_nothing_outside_its_folder(team):
    folder = re.search(r"static/\w+", team.cloud.request("GET", "/")[1]["body"])[0]
    for way in ("../site.py", "..%2Fsite.py", "%252E%252E/site.py", "../../v1/models", "..%2F..%2Fv1%2Fkeys"):
        assert team.cloud.request("GET", f"/{folder}/{way}")[0] == 404, way


def test_web_app_loads_before_sign_in_and_knows_where_to_sign_in(team):
    status, page = team.cloud.request("GET", "/")
    assert status == 200
    assert team.cloud.request("GET", "/" + re.search(r'src="/?(static/[^"]+)"', page["body"])[1])[0] == 200
    sign_in = team.cloud.request("GET", "/config.json")[1]["sign_in"]
    assert sign_in["domain"].endswith(".auth.us-east-1.amazoncognito.com")
    assert sign_in["client_id"] == os.environ["ROWCAST_CLIENT_ID"]


def test_answer_too_large_for_lambda_says_what_to_do(team, monkeypatch):
    monkeypatch.setattr(gateway, "ANSWER_BYTES", 1000)
    assert "fewer rows" in team.call("GET", "/openapi.json", status=413)["message"]
