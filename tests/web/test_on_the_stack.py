"""The browser against the emulated stack."""

import asyncio
import re

import httpx
import requests
from fastapi import FastAPI, Request, Response
from playwright.sync_api import expect

from rowcast.web import mount
from tests.aws.conftest import cloud, synthesised, team  # noqa: F401
from tests.local.server import in_thread
from tests.months import month
from tests.web.test_next_month import february_and_march
from tests.web.using import open_tab

BUCKET = re.compile(rb"https://(?=[\w.-]*s3[\w.-]*\.amazonaws\.com)")


def relay(team, site):  # noqa: F811
    """The app, with the gateway and the bucket on its own address: the emulator stands in only to `requests`."""
    app, one_at_a_time = FastAPI(), asyncio.Lock()  # As in Lambda, a handler gets one request at a time.
    mount(app)

    async def forward(request, url, **headers):
        headers |= {name: value for name, value in request.headers.items() if name == "content-type"}
        sent = {"params": request.url.query, "headers": headers, "data": await request.body()}
        async with one_at_a_time:
            answer = await asyncio.to_thread(requests.request, request.method, url, **sent)
        content = BUCKET.sub(f"{site}/bucket/".encode(), answer.content)
        return Response(content, answer.status_code, media_type=answer.headers.get("content-type"))

    @app.api_route("/v1/{path:path}", methods=["GET", "POST", "PUT", "DELETE"])
    async def gateway(path: str, request: Request):
        address = team.cloud.deployed.outputs["Address"].rstrip("/")
        return await forward(request, f"{address}/v1/{path}", authorization=f"Bearer {team.key}")

    @app.api_route("/bucket/{path:path}", methods=["GET", "POST", "PUT"])
    async def bucket(path: str, request: Request):
        return await forward(request, f"https://{path}")

    return app


def test_three_months_go_through_upload_contest_outcomes_and_health(page, team, tmp_path):  # noqa: F811
    team.cloud.finish(team.drop("churn.csv", month(1, 800).to_csv(index=False).encode()))
    with in_thread(lambda site: relay(team, site)) as (site, _):
        page.goto(f"{site}/#/models/churn")
        february_and_march(page, tmp_path)
        open_tab(page, "Versions")
        contest = httpx.get(f"{site}/v1/models/churn/versions/3").json()["contest"]
        expect(page.get_by_text(contest["summary"]).first).to_be_visible()
