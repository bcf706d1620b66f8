"""A person's way through the stack, with moto's Cognito signing their token and its S3 holding their files."""

import io
import os

import boto3
import pandas as pd
import requests

import rowcast
from infra import first_user
from infra.smoke.trial import REQUEST_BYTES
from tests.aws.driving import QUICK, ROW, TABLE

EMAIL, PASSWORD = "colleague@example.com", "A-long-passw0rd"


def sign_in(pool):
    """The tokens that the hosted page would give. moto has no such page."""
    cognito = boto3.client("cognito-idp")
    cognito.admin_set_user_password(UserPoolId=pool, Username=EMAIL, Password=PASSWORD, Permanent=True)
    return cognito.admin_initiate_auth(
        UserPoolId=pool,
        ClientId=os.environ["ROWCAST_CLIENT_ID"],
        AuthFlow="ADMIN_USER_PASSWORD_AUTH",
        AuthParameters={"USERNAME": EMAIL, "PASSWORD": PASSWORD},
    )["AuthenticationResult"]


def test_invited_user_signs_in_uploads_downloads_and_deletes(team, tmp_path):
    outputs, before = team.cloud.deployed.outputs, team.stored()
    assert first_user.main([EMAIL, "--no-key"]) == 0
    tokens = sign_in(outputs["UserPool"])

    def call(method, path, body=None, token="AccessToken"):
        headers = {"Authorization": f"Bearer {tokens[token]}"}
        return requests.request(method, outputs["Address"] + path, json=body, headers=headers)

    def run_job(path, **options):
        job = call("POST", path, {"filename": "Café sales.csv", **options}).json()
        assert requests.post(job["upload"]["url"], job["upload"]["fields"], files={"file": TABLE}).status_code == 204
        assert team.cloud.finish(job["id"])[-1] == "Succeeded"
        return job["id"]

    assert [call("GET", "/v1/models", token=kind).status_code for kind in ("IdToken", "AccessToken")] == [403, 200]
    run_job("/v1/jobs", **QUICK)
    scoring = run_job("/v1/models/café-sales/files")

    scored = call("GET", f"/v1/jobs/{scoring}/result")  # By a redirect, which must not take the token along.
    assert team.cloud.bucket in scored.url and "Authorization" not in scored.request.headers
    link = call("GET", "/v1/models/café-sales/download?link=true").json()["url"]
    (tmp_path / "model").write_bytes(requests.get(link).content)
    answers = rowcast.load(tmp_path / "model").predict(pd.read_csv(io.BytesIO(TABLE)))
    assert list(answers) == list(pd.read_csv(io.BytesIO(scored.content))["prediction"])

    assert call("DELETE", "/v1/models/café-sales").status_code == 204
    assert not any(requests.get(url).ok for url in (link, scored.url))
    assert team.stored() == before and call("GET", "/v1/jobs").json()["jobs"] == []


def test_request_of_the_documented_size_fits_lambdas_event_whatever_it_holds(team):
    team.ended(team.drop("sized.csv"))

    def status(size, character):
        rows = [ROW | {"note": character * 4900}] * (size // 10_000)  # Each is two bytes in the request.
        return team.cloud.request("POST", "/v1/models/sized/classify", team.key, {"rows": rows})[0]

    assert [status(size, '"') for size in (REQUEST_BYTES, 2 * REQUEST_BYTES)] == [200, 413]
