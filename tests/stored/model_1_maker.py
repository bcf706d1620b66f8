"""Wrote the model-1-* files, with the code of commit 70b279d: `python -m tests.stored.model_1_maker`.

It records how they were made, and runs only at that commit. The files are never written again.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from rowcast.training.reporting import assemble

import rowcast
from rowcast.history.planning import Plan
from rowcast.settings import Settings
from rowcast.training.fitting import fit_plan
from rowcast.training.pipeline import load_examples

ROWS = 480


def orders():
    random = np.random.default_rng(0)
    ordered = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 500 * 24, ROWS), unit="h")
    days, branch = random.integers(1, 18, ROWS), random.integers(100, 116, ROWS)
    broken = (random.random(ROWS) < 0.2) | (branch % 4 == 1)
    notes = [f"box {'was crushed' if bad else 'looks fine'} on pallet {i % 45}" for i, bad in enumerate(broken)]
    notes[3] = notes[7] = "ring Quillfeather on 5550142"
    return pd.DataFrame(
        {
            "ordered": ordered.strftime("%Y-%m-%d %H:%M"),
            "shipped": (ordered + pd.to_timedelta(days, unit="D")).strftime("%d/%m/%Y"),
            "pickup": [f"{hour:02}:30" for hour in random.integers(6, 20, ROWS)],
            "branch": branch,
            "weight": np.where(random.random(ROWS) < 0.1, "", random.lognormal(3, 2, ROWS).round(3).astype(str)),
            "discount": [f"{share}%" for share in random.integers(0, 40, ROWS)],
            "size": random.choice(["small", "medium", "large", ""], ROWS),
            "express": random.choice(["yes", "no"], ROWS),
            "depot": [f"{code:03}" for code in random.zipf(1.5, ROWS) % 60],
            "note": notes,
            "outcome": np.where(broken, "damaged", np.where(days > 9, "late", "fine")),
        }
    )


def store(name, model, table):
    path = Path(__file__).with_name(f"model-1-{name}.rowcast")
    model.save(path)
    rows = table[model.inputs][:12].to_dict("records")
    rows += [dict.fromkeys(model.inputs, ""), rows[0] | {"size": "huge", "depot": "999", "weight": "heavy"}]
    rows += [rows[1] | {"weight": "1e9", "shipped": "2031-05-06", "note": "quite other words", "branch": 7}]
    answers = model.classify(rows, reasons=True).records()
    stored = {"rows": rows, "predictions": answers, "report": model.report.model_dump(mode="json")}
    path.with_suffix(".json").write_text(json.dumps(stored) + "\n")


def main():
    table = orders()
    settings = Settings()
    prepared = load_examples(table, settings)
    plan = Plan(["linear_gentle", "boosting_paired", "kernel_small", "network_tiny"], ROWS, 2, 2)
    store("orders", assemble(prepared, fit_plan(prepared.examples, plan, 0), settings), table)
    store("classic", rowcast.train(table, model="decision_tree"), table)
    store("deep", rowcast.train(table, method="deep", exclude="note", select_features=False, budget=40), table)


if __name__ == "__main__":
    main()
