"""Every route behind API Gateway, with tokens signed by a stand-in for the user pool."""

import json
import os
import re
import time

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from infra.emulator.gateway import http_event
from rowcast.aws import gateway, sign_in
from rowcast.aws.deployment import deployment
from rowcast.service import access, store

POOL_KEY, OTHER_KEY = (rsa.generate_private_key(65537, 2048) for _ in range(2))


@pytest.fixture(autouse=True)
def published_keys(monkeypatch):
    public = json.loads(jwt.algorithms.RSAAlgorithm.to_jwk(POOL_KEY.public_key())) | {"kid": "1", "alg": "RS256"}
    monkeypatch.setattr(jwt.PyJWKClient, "fetch_data", lambda _: {"keys": [public]})
    sign_in._keys.cache_clear()


def token(key=POOL_KEY, algorithm="RS256", kid="1", **changes):
    claims = {"iss": os.environ["ROWCAST_ISSUER"], "client_id": os.environ["ROWCAST_CLIENT_ID"], "token_use": "access"}
    claims |= {"exp": time.time() + 900, "iat": time.time() + 2, **changes}
    return jwt.encode({name: value for name, value in claims.items() if value}, key, algorithm, {"kid": kid})


def test_only_a_current_access_token_of_this_pool_and_client_signs_in(team):
    assert team.cloud.request("GET", "/v1/models", token())[0] == 200
    for wrong in (
        token(exp=time.time() - 1),
        token(exp=None),
        token(iss="https://cognito-idp.us-east-1.amazonaws.com/another"),
        token(client_id="another"),
        token(token_use="id"),
        token(OTHER_KEY),
        token(kid="2"),
        token(None, "none"),
        token("x" * 32, "HS256"),
        "text",
    ):
        assert team.cloud.request("GET", "/v1/models", wrong)[0] == 403


def key(**changes):
    record, secret = access.create_key(deployment().records, "tests")
    store.keys(deployment().records).change(record.id, lambda stored: stored.model_copy(update=changes))
    return record.id, secret


def test_no_route_answers_the_wrong_caller_even_one_whom_the_gateway_remembers(team):
    paths = team.call("GET", "/openapi.json")["paths"]
    routes = [(method.upper(), re.sub(r"\{\w+\}", "1", path)) for path in paths for method in paths[path]]
    assert len(routes) > 20
    revoked_id, revoked = key()
    access.revoke_key(deployment().records, revoked_id)
    lapsed = [token(exp=time.time() - 1), key(expires=time.time() - 1)[1], revoked]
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
