import re
from pathlib import Path

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from rowcast import web
from rowcast.web import SignIn, mount

STATIC = Path(web.__file__).parent / "static"


def client(*arguments):
    app = FastAPI()
    mount(app, *arguments)
    return TestClient(app)


def policy(response):
    return {name: values for name, *values in map(str.split, response.headers["content-security-policy"].split(";"))}


def test_the_page_may_load_and_call_only_its_own_host():
    rules = policy(client().get("/"))
    assert rules["default-src"] == rules["frame-ancestors"] == ["'none'"]
    assert {source for sources in rules.values() for source in sources} == {"'none'", "'self'"}


def test_the_sign_in_and_the_bucket_may_be_called_and_nothing_more():
    served = client(SignIn(domain="https://auth.example", client_id="web"), ["https://bucket.example"])
    rules = policy(served.get("/"))
    assert rules.pop("connect-src") == ["'self'", "https://bucket.example", "https://auth.example"]
    assert {source for sources in rules.values() for source in sources} == {"'none'", "'self'"}
    assert served.get("/config.json").json()["sign_in"]["client_id"] == "web"


def test_every_file_that_the_page_asks_for_is_served_and_may_be_kept():
    served = client()
    named = re.findall(r'"(static/\w+)/([^"]+)"', served.get("/").text)
    folder = named[0][0]
    for path in [path for _, path in named] + served.get("/config.json").json()["modules"]:
        response = served.get(f"/{folder}/{path}")
        assert response.content == (STATIC / path).read_bytes()
        assert "immutable" in response.headers["cache-control"]


@pytest.mark.parametrize("sink", ["innerHTML", "outerHTML", "insertAdjacentHTML", "document.write", "eval("])
def test_no_module_can_turn_text_into_markup_or_code(sink):
    own = [path for path in STATIC.rglob("*.js") if path.parent.name != "vendor"]
    assert own
    assert [path.name for path in own if sink.lower() in path.read_text(encoding="utf-8").lower()] == []
