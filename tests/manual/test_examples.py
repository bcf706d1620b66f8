"""The manual's commands and programs, taken from its pages and run as a reader would run them."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from examples import generate
from rowcast.cli.main import main
from tests.local.server import Server
from tests.manual.pages import BLOCK, ROOT, name_of

FOLLOWED = [ROOT / "README.md", *sorted(ROOT.glob("docs/guides/*.md")), ROOT / "docs/python.md", ROOT / "docs/api.md"]
INSTALLING = ("make ", "python3 -m venv ", "pip install ")
FIGURE = re.compile(r"\d+(?:[.,]\d+)*")


class Reader:
    """Types a page's blocks in order. `rowcast` runs in this process, which spares a start for each command."""

    def __init__(self, capfd, home, stack):
        self.capfd, self.home, self.stack = capfd, home, stack
        self.names, self.printed, self.server = {}, "", None

    def follow(self, language, code):
        if language == "text":
            self.check_printed(code)
        elif language == "python":
            exec(code, self.names)
        elif language == "sh" and not code.startswith(INSTALLING):
            self.capfd.readouterr()
            self.type(code)
            self.printed = "".join(self.capfd.readouterr())

    def type(self, code):
        if not code.startswith(("cd ", "rowcast ")):
            return self.in_bash(code)
        for program, *arguments in (shlex.split(line, comments=True) for line in code.splitlines()):
            if program == "cd":
                os.chdir(*arguments)
            elif arguments == ["serve"]:
                self.server = self.stack.enter_context(Server(self.home))
            else:
                assert (program, main(arguments)) == ("rowcast", 0), self.capfd.readouterr().err

    def in_bash(self, code):
        code = 'curl() { command curl --fail-with-body "$@"; }\n' + code.replace(":8000", f":{self.server.port}")
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        environment = os.environ | {"PATH": path, "no_proxy": "*"}
        subprocess.run(["bash", "-e", "-o", "pipefail", "-c", code], env=environment, check=True, timeout=600)

    def check_printed(self, extract):
        """But for its figures, which are an example."""
        for line in extract.splitlines():
            assert _without_figures(line) in _without_figures(self.printed)


def _without_figures(text):
    return " ".join(FIGURE.sub("N", text).split())


@pytest.mark.parametrize("page", FOLLOWED, ids=name_of)
def test_a_page_can_be_followed(page, tmp_path, monkeypatch, capfd, home):
    blocks = BLOCK.findall(page.read_text())
    if any("jq " in code for _, code in blocks) and not (shutil.which("curl") and shutil.which("jq")):
        pytest.skip("curl and jq are not both on PATH")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    with ExitStack() as stack:
        reader = Reader(capfd, home, stack)
        for language, code in blocks:
            reader.follow(language, code)
    assert Path.cwd() == tmp_path / "examples" / "tables"


def test_the_tables_are_those_that_the_script_writes(tmp_path):
    generate.main(tmp_path)
    written = {path.name: path.read_text() for path in tmp_path.glob("*.csv")}
    assert len(written) == 11
    assert [name for name, text in written.items() if (ROOT / "examples/tables" / name).read_text() != text] == []
