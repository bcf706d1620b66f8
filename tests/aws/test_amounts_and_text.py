"""An amount and a text from upload to answers, on the emulated stack."""

import io

import pandas as pd

from tests.amounts.rents import flats, in_dollars, with_ids
from tests.text.tickets import SYNONYMS, tickets, write_encoder


def uploaded(team, route, table, filename, **options):
    job = team.call("POST", route, {"filename": filename, **options}, status=201)
    team.cloud.upload(job["upload"]["fields"]["key"], table.to_csv(index=False).encode())
    job = team.ended(job["id"])[1]
    assert job["status"] == "succeeded", job["error"]
    return job


def scored(team, model, table):
    job = uploaded(team, f"/v1/models/{model}/files", table, "new.csv")
    return pd.read_csv(io.BytesIO(team.read(f"jobs/{job['id']}/result.csv")))


def test_an_amount_is_trained_asked_scored_and_watched(team):
    before, model = team.stored(), "/v1/models/rents"
    first = uploaded(team, "/v1/jobs", in_dollars(flats(200)), "rents.csv")
    assert first["report"]["metrics"]["r2"] > 0.8
    flat = {"area": 100, "district": "harbour", "floor": 2}
    [answer] = team.call("POST", f"{model}/classify", {"rows": [flat], "ids": ["A1"], "reasons": True})["predictions"]
    assert answer["low"] < 1400 < answer["high"]
    assert team.call("POST", f"{model}/outcomes", {"outcomes": [{"id": "A1", "outcome": "$1,390"}]})["matched"] == 1

    may = with_ids(flats(100, seed=1))
    assert (scored(team, "rents", may.drop(columns="rent")).prediction - may.rent).abs().mean() < 130
    uploaded(team, f"{model}/outcomes/files", may.assign(rent=2 * may.rent), "paid.csv")
    health = team.call("GET", f"{model}/health")
    assert (health["status"], health["outcomes"]) == ("failing", 101) and "too low" in health["warnings"][-1]

    again = team.ended(team.call("POST", f"/v1/jobs/{first['id']}/retrain", {"budget": 1}, status=201)["id"])[1]
    assert (again["version"], again["contest"]["rows"], again["report"]["expected_gain"]) == (2, 200, None)
    team.call("DELETE", model, status=204)
    assert team.stored() == before


def test_text_is_trained_with_the_images_encoder_asked_and_scored(team, tmp_path, monkeypatch):
    monkeypatch.setenv("ROWCAST_TEXT_MODEL", str(write_encoder(tmp_path / "encoder")))
    uploaded(team, "/v1/jobs", tickets(200, 0, SYNONYMS), "tickets.csv")
    new = tickets(60, 1, SYNONYMS)  # Only the encoder knows most of their words.
    [answer] = team.call("POST", "/v1/models/tickets/classify", {"rows": [{"text": new.text[0]}]})["predictions"]
    assert answer["label"] == new.queue[0]
    assert (scored(team, "tickets", new).prediction == new.queue).mean() > 0.9
