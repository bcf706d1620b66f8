"""One rule, followed through everything that answers. The local service and the emulated stack both go through it."""

import io
from functools import partial

import pandas as pd
import pytest

import rowcast
from tests.decisions.loans import loans

MODEL, NEW = "/v1/models/loans", loans(150, seed=9)
QUICK = {"model": "naive_bayes"}


def follow_one_rule(service):
    """`service` has `call`, `fetch`, `upload`, `ended` and `restart`."""

    def check(cutoff, version):
        answers = service.call("POST", f"{MODEL}/classify", {"rows": NEW.to_dict("records")})
        flags = [one["flag"] for one in answers["predictions"]]
        assert answers["version"] == version
        assert flags == [one["probabilities"]["yes"] >= cutoff for one in answers["predictions"]]
        assert 0 < sum(flags) < len(flags)
        assert all(one["review"] == (one["confidence"] < 0.7 or "unusual" in one) for one in answers["predictions"])
        assert rowcast.Model.from_bytes(service.fetch(f"{MODEL}/download")).classify(NEW).flags.tolist() == flags
        report = service.call("GET", f"{MODEL}/versions/{version}")["report"]
        named = [
            service.call("GET", f"{MODEL}/form"),
            service.call("GET", f"{MODEL}/rule")["rule"],
            report["ranking"]["chosen"],
        ]
        assert [one["cutoff"] for one in named] == [pytest.approx(cutoff)] * 3
        assert f"from a {cutoff:.1%} chance" in service.fetch(f"{MODEL}/report").decode()
        return flags

    def flags_in(job, read=pd.read_csv):
        return (read(io.BytesIO(service.fetch(f"/v1/jobs/{job['id']}/result"))).flag == "yes").tolist()

    first = service.upload("/v1/jobs", loans(400), filename="loans.csv", **QUICK)
    service.call("PUT", f"{MODEL}/rule", {"cost": 1, "gain": 10, "review_below": 0.7})
    flags = check(0.1, version=1)
    scored = service.upload(f"{MODEL}/files", NEW, filename="new.csv")
    assert (flags_in(scored), scored["summary"]["flagged_rows"]) == (flags, sum(flags))

    service.upload("/v1/jobs", loans(400, seed=1), filename="loans.csv", promote="never")
    service.call("PUT", f"{MODEL}/cutoff", {"cutoff": 0.6})
    workbook = service.ended(service.call("POST", f"/v1/jobs/{scored['id']}/rescore", {"format": "xlsx"}))
    assert flags_in(workbook, partial(pd.read_excel, engine="openpyxl")) == flags

    service.call("PUT", f"{MODEL}/current", {"version": 2})
    check(0.6, version=2)
    service.call("PUT", f"{MODEL}/rule", {"cutoff": None, "success_rate": 0.5})
    service.call("PUT", f"{MODEL}/current", {"version": 1})
    service.restart()
    check(0.2, version=1)

    service.ended(service.call("POST", f"/v1/jobs/{first['id']}/retrain", {"promote": "always", "cost": 2, "gain": 10}))
    check(0.4, version=3)

    held_out = service.ended(service.call("POST", f"/v1/jobs/{first['id']}/held-out", {}))
    rows = pd.read_csv(io.BytesIO(service.fetch(f"/v1/jobs/{held_out['id']}/result")))
    assert (rows.debt.tolist(), rows.suspect.sum()) == (loans(400).debt.tolist(), held_out["suspect_rows"])
    assert ((rows.flag == "yes") == (rows.probability_yes >= 0.4)).all()
    service.call("DELETE", f"/v1/jobs/{first['id']}")
    assert held_out["id"] not in [job["id"] for job in service.call("GET", "/v1/jobs")["jobs"]]
    return first["id"], held_out["id"]
