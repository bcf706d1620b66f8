import json

from infra.emulator.isolated import run_in_bundle
from tests.related.shop import shop


def test_job_waits_for_its_related_file_and_the_classify_bundle_follows_the_recipe(team, tmp_path):
    customers, orders = (one.astype(str) for one in shop(100))
    body = {"filename": "shop.csv", "related": ["orders.csv"], "model": "naive_bayes"}
    job = team.call("POST", "/v1/jobs", body, status=201)
    for form, table in ((job["upload"], customers), (job["related_uploads"][0], orders)):
        assert team.job(job["id"])["status"] == "awaiting_upload"
        team.cloud.upload(form["fields"]["key"], table.to_csv(index=False).encode())
    assert team.ended(job["id"])[1]["report"]["joins"][0]["table"] == "orders"
    question = {"rows": customers.to_dict("records"), "related": {"orders": orders.to_csv(index=False)}}
    answers = team.call("POST", "/v1/models/shop/classify", question)["predictions"]
    assert ([one["label"] for one in answers] == customers.lapsed).mean() > 0.9

    (tmp_path / "model").write_bytes(team.read(f"models/shop/{job['id']}/model.rowcast"))
    (tmp_path / "rows").write_text(json.dumps([question["rows"], {"orders": orders.to_dict("records")}]))
    code = "import json, sys, rowcast; rows, related = json.load(open(sys.argv[2]));"
    code += "print(*rowcast.load(sys.argv[1]).predict(rows, related=related))"
    paths = [str(tmp_path / name) for name in ("model", "rows")]
    assert run_in_bundle("classify", code, *paths, environment={}).split() == [one["label"] for one in answers]
    team.call("DELETE", "/v1/models/shop", status=204)
    assert not [key for key in team.stored() if job["id"] in str(key)]
