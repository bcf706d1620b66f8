"""A headless Firefox, driven over WebDriver BiDi. Playwright can drive only a build of its own."""

import json
import shutil
import subprocess
from contextlib import closing, contextmanager
from itertools import count

import websocket

from tests.local.server import PATIENCE, until

PROGRAM = shutil.which("firefox-esr") or shutil.which("firefox")
_OFFLINE = {
    "network.dns.disabled": True,  # With no name resolved, whatever the others miss still reaches nobody.
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "app.normandy.enabled": False,
    "browser.region.network.url": "",
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.safebrowsing.downloads.enabled": False,
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}


@contextmanager
def firefox(profile, downloads):
    """Yields a `Tab`. Both arguments are empty folders."""
    preferences = _OFFLINE | {"browser.download.folderList": 2, "browser.download.dir": str(downloads)}
    lines = (f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in preferences.items())
    (profile / "user.js").write_text("".join(lines))
    command = [PROGRAM, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            announced = profile / "WebDriverBiDiServer.json"
            port = json.loads(until(lambda: announced.exists() and announced.read_text()))["ws_port"]
            address = f"ws://127.0.0.1:{port}/session"
            direct = {"suppress_origin": True, "http_no_proxy": ["127.0.0.1"]}
            with closing(websocket.create_connection(address, PATIENCE, **direct)) as connection:
                yield Tab(connection)
        finally:
            process.terminate()


class Tab:
    """Elements are found by XPath, and waited for. `faults` collects the errors that pages log or throw."""

    def __init__(self, connection):
        self._connection, self._ids, self.faults = connection, count(), []
        self._call("session.new", capabilities={})
        self._call("session.subscribe", events=["log.entryAdded"])
        self._context = self._call("browsingContext.create", type="tab")["context"]

    def open(self, url):
        self._call("browsingContext.navigate", context=self._context, url=url, wait="complete")

    def text(self, path):
        return self._on(path, "(element) => element.innerText")["value"]

    def click(self, path):
        self._on(path, "(element) => element.scrollIntoView({block: 'center'})")
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": self._find(path)}}
        self._act("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def fill(self, path, text):
        self._on(path, "(element) => { element.focus(); element.select?.(); }")
        self._act("key", [{"type": kind, "value": key} for key in text for kind in ("keyDown", "keyUp")])

    def choose_file(self, file):
        element = self._find("//input[@type='file']")
        self._call("input.setFiles", context=self._context, element=element, files=[str(file)])

    def _find(self, path):
        where = {"context": self._context, "locator": {"type": "xpath", "value": path}}
        return {"sharedId": until(lambda: self._call("browsingContext.locateNodes", **where)["nodes"])[0]["sharedId"]}

    def _on(self, path, function):
        call = {"functionDeclaration": function, "arguments": [self._find(path)], "awaitPromise": False}
        return self._call("script.callFunction", target={"context": self._context}, **call)["result"]

    def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._call("input.performActions", context=self._context, actions=[source])

    def _call(self, method, **parameters):
        self._connection.send(json.dumps({"id": next(self._ids), "method": method, "params": parameters}))
        while (message := json.loads(self._connection.recv()))["type"] == "event":
            if message["params"]["level"] == "error":
                self.faults.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]
