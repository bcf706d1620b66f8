"""Three months on the emulated stack, by the example script, and the alert for a failing model."""

import json

import httpx
import requests

from examples import monthly
from rowcast.service.health import ledger
from tests.aws import policies
from tests.months import month, three_months


def through_the_emulator(request):
    """It stands in for the gateway and the bucket only to `requests`."""
    answer = requests.request(
        request.method, str(request.url), headers=dict(request.headers), data=request.read(), allow_redirects=False
    )
    return httpx.Response(answer.status_code, headers=dict(answer.headers), content=answer.content)


def test_three_months_and_a_failure_that_reaches_the_alarm(team, monkeypatch, tmp_path, capsys):
    monkeypatch.setattr(monthly, "httpx", httpx.Client(transport=httpx.MockTransport(through_the_emulator)))
    monkeypatch.setenv("ROWCAST_URL", team.cloud.deployed.outputs["Address"])
    monkeypatch.setenv("ROWCAST_KEY", team.key)
    monkeypatch.setattr(ledger, "_FOLDED_FROM", 2)
    monkeypatch.setattr(ledger, "_RECORD_BYTES", 5000)
    before = team.stored()
    team.ended(team.drop("churn.csv", month(0, 500).to_csv(index=False).encode()))
    three_months(monthly.main, tmp_path)
    health = team.call("GET", "/v1/models/churn/health")
    assert [(one["version"], one["missing"]) for one in health["periods"]] == [(4, 500), (3, 0), (2, 0)]

    table = month(9, 500)
    team.call("POST", "/v1/models/churn/classify", {"rows": table.to_dict("records"), "ids": list(table.customer_id)})
    wrong = [{"id": id_, "outcome": left} for id_, left in zip(table.customer_id, table.left[::-1], strict=True)]
    assert team.call("POST", "/v1/models/churn/outcomes", {"outcomes": wrong})["matched"] == 500
    capsys.readouterr()
    team.cloud.invoke("control", {"step": "sweep"})
    (sent,) = [json.loads(line) for line in capsys.readouterr().out.splitlines() if "ModelsFailing" in line]
    (alarm,) = [one for one in team.cloud.deployed.all("CloudWatch::Alarm") if one["MetricName"] == "ModelsFailing"]
    (metrics,) = sent["_aws"]["CloudWatchMetrics"]
    assert alarm["Namespace"] == metrics["Namespace"] and alarm["AlarmActions"]
    assert alarm["Dimensions"] == [{"Name": name, "Value": sent[name]} for name in metrics["Dimensions"][0]]
    assert team.call("GET", "/v1/models/churn/health")["answers"] == 2000

    team.call("DELETE", "/v1/models/churn", status=204)
    assert team.stored() == before


def test_classifying_may_write_no_record_but_remembered_answers(team):
    team.ended(team.drop("asked.csv"))
    team.classify("asked")
    role, _, _, request = next(call for call in team.cloud.calls if "Classify" in call.role and call[1] == "dynamodb")
    table = f"arn:aws:dynamodb:us-east-1:123456789012:table/{request['TableName']}"
    collections = ("remembered/answers/a", "keys", "models", "jobs", "outcomes/a")
    for action in ("dynamodb:PutItem", "dynamodb:DeleteItem"):
        assert [name for name in collections if policies.allows(team.cloud, role, action, table, name)] == [
            collections[0]
        ]
