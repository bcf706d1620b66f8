"""The page beside other hosts: a bucket that takes its uploads, and a site whose pages must get nothing."""

import secrets

import pytest
from fastapi import FastAPI, Request
from fastapi.middleware.cors import CORSMiddleware
from fastapi.responses import FileResponse, HTMLResponse, Response
from playwright.sync_api import expect

from rowcast.service.intake import uploads
from rowcast.service.ports import UploadForm
from rowcast.service.storage.records import Upload
from rowcast.web import mount
from tests.local.server import in_thread
from tests.samples import customers, saved
from tests.service.bench import Bench


def bucket_for(bench, site):
    """Takes presigned posts as S3 does, under the stack's CORS rule, and runs the job before it answers."""
    app, files = FastAPI(), bench.service.files
    app.state.open, path_of = True, files.download
    app.add_middleware(CORSMiddleware, allow_origins=[site], allow_methods=["GET", "POST"], allow_headers=["*"])

    @app.post("/")
    async def post(request: Request):
        async with request.form() as form:
            if not app.state.open or list(form) != ["key", "policy", "file"] or "authorization" in request.headers:
                return Response("<Error><Code>AccessDenied</Code></Error>", 403)
            with files.write(form["key"]) as file:
                size = file.write(await form["file"].read())
        bench.run(uploads.claim(bench.service, Upload(key=form["key"], size=size)).id)
        return Response(status_code=204)

    @app.get("/{key:path}")
    def get(key: str, name: str):
        return FileResponse(path_of(key, name), filename=name)

    return app


def test_files_go_to_a_bucket_on_another_origin_and_come_back_from_it(page, home, tmp_path):
    bench = Bench(home)
    files, path_of = bench.service.files, bench.service.files.download
    with in_thread(lambda _: bench.app) as (site, _), in_thread(lambda _: bucket_for(bench, site)) as (origin, bucket):
        files.upload_form = lambda key: UploadForm(url=origin, fields={"key": key, "policy": secrets.token_hex()})
        files.download = lambda key, name, *_: f"{origin}/{key}?name={name}" if name else path_of(key, name)
        mount(bench.app, origins=[origin])
        page.goto(site)
        table = saved(tmp_path, customers(40))
        bucket.state.open = False
        page.set_input_files("input[type=file]", table)
        expect(page.get_by_role("alert")).to_contain_text("try again")
        assert bench.client.get("/v1/jobs").json()["jobs"] == []

        bucket.state.open = True
        page.set_input_files("input[type=file]", table)
        page.get_by_role("link", name="Whole file").click()
        page.set_input_files("input[type=file]", table)
        with page.expect_download() as download:
            page.get_by_role("button", name="Download CSV").click()
        assert download.value.url.startswith(origin)
        assert download.value.suggested_filename == "table-classified.csv"
        assert len(download.value.path().read_text().splitlines()) == 41
        expect(page.get_by_text("rows answered")).to_be_visible()


def other_site(_):
    app = FastAPI()
    app.get("/")(lambda: HTMLResponse("<iframe name=frame></iframe><form method=post target=frame></form>"))
    return app


@pytest.mark.parametrize("host", ["localhost", "127.0.0.1"], ids=["another site", "another port"])
def test_a_page_from_elsewhere_can_neither_read_nor_change_nor_frame_anything(context, home, host):
    bench = Bench(home)
    mount(bench.app)
    with in_thread(lambda _: bench.app) as (site, _), in_thread(other_site) as (other, _), context.new_page() as page:
        page.goto(other.replace("127.0.0.1", host))
        example = f"{site}/v1/jobs/example"
        assert page.evaluate("(url) => fetch(url).then(() => 'read', () => 'refused')", f"{site}/v1/jobs") == "refused"
        page.evaluate("(url) => fetch(url, {method: 'POST', mode: 'no-cors'}).catch(() => {})", example)
        with page.expect_response(example) as posted:
            page.evaluate("(action) => Object.assign(document.forms[0], {action}).submit()", example)
        assert posted.value.status == 403
        with page.expect_console_message(lambda message: "frame-ancestors" in message.text):
            page.evaluate("(url) => void (document.querySelector('iframe').src = url)", site)
    assert bench.client.get("/v1/jobs").json()["jobs"] == []
