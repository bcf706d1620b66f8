"""Messages name settings as data, which each interface spells its own way."""

import ast
import json
import re
from pathlib import Path

import rowcast
from rowcast.service.storage import layout
from tests.samples import customers

# A sentence, and not a command line for another program: it starts with a capital or ends with a full stop.
SENTENCE_WITH_AN_OPTION = re.compile(r"(?=[A-Z]|.*\. *$).*(?<![\w`-])--[a-z]")
LEAKY = customers().assign(refund=lambda table: (table.churned == "left") * 50 + table.visits)


def test_no_message_outside_the_command_line_spells_an_option():
    root, found = Path(rowcast.__file__).parent, []
    for path in sorted({*root.rglob("*.py")} - {*root.glob("cli/*.py")}):
        nodes = list(ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
        docstrings = {id(node.value) for node in nodes if isinstance(node, ast.Expr)}
        texts = [str(node.value) for node in nodes if isinstance(node, ast.Constant) and id(node) not in docstrings]
        found += [(path.name, text) for text in texts if SENTENCE_WITH_AN_OPTION.match(text)]
    assert found == []


def test_a_refusal_has_its_settings_and_parts(trained):
    refusal = trained.classify(rows=[{"spend": 1}]).json()
    assert '"exclude": [' in refusal["message"]
    assert refusal["settings"] == ["exclude"]
    (setting,) = (part for part in refusal["parts"] if not isinstance(part, str))
    assert "plan" in setting["value"]


def test_a_failed_job_has_its_error_in_words_and_in_parts_also_in_the_list(trained):
    job = trained.train(filename="plain.csv", sheet="May")
    assert '"sheet": "May"' in job["error"]
    for view in (job, trained.client.get("/v1/jobs").json()["jobs"][0]):
        (said,) = view["sentences"]
        assert (view["error"], said["message"], said["settings"]) == (job["error"], job["error"], ["sheet"])
        assert {"setting": "sheet", "value": "May"} in said["parts"]


def test_a_report_s_warnings_are_in_words_wherever_it_is_read(trained):
    job = trained.train(LEAKY, "leaky.csv", target="churned")
    version = trained.client.get("/v1/models/leaky/versions/1").json()
    published = json.loads(trained.service.files.read(layout.report_file("leaky", 1)))
    assert job["report"] == version["report"] == published
    (warning,) = (text for text in published["warnings"] if '"exclude": ["refund"]' in text)
    assert {said["message"]: said["settings"] for said in version["sentences"]}[warning] == ["exclude"]
