"""Writes a model file in today's format, with its answers: `python -m tests.stored.model_maker`.

Once a format has been released, its files must stay as they are; the next format gets files of its own.
"""

import json
from pathlib import Path

from rowcast.history.store import NoHistory
from rowcast.model.archive import FORMAT
from rowcast.settings import Settings
from rowcast.training.pipeline import train_model
from tests.samples import customers


def main():
    table = customers(90)
    table.insert(0, "size", ["small", "medium", "large"] * 30)
    table.insert(0, "shop", [f"{i % 9:03}" for i in range(90)])
    table.insert(
        0, "note", [f"{'late' if i % 2 else 'fine'} parcel {i % 40} {label}" for i, label in enumerate(table.plan)]
    )
    table["spend"] = table.spend.map("{:.2f} €".format).str.replace(".", ",")
    settings = Settings(positive="left")
    model = train_model(table, settings, NoHistory()).model
    path = Path(__file__).with_name(f"model-{FORMAT}.rowcast")
    model.save(path)
    rows = [*table[:3].to_dict("records"), dict.fromkeys(table, "") | {"plan": "gold"}]
    answers = {"rows": rows, "predictions": model.classify(rows).records(), "headline": model.report.headline}
    path.with_suffix(".json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    main()
