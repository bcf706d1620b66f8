"""Writes a model file in today's format, with its answers: `python -m tests.stored.model_maker`.

Once a format has been released, its files must stay as they are; the next format gets files of its own.
"""

import json
from pathlib import Path

from rowcast.history.planning import Plan
from rowcast.model.archive import FORMAT
from rowcast.settings import Settings
from rowcast.training.evaluation.reporting import assemble
from rowcast.training.fitting.trials import fit_plan
from rowcast.training.pipeline import load_examples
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
    prepared = load_examples(table, settings)
    plan = Plan(["linear_gentle", "boosting_paired", "kernel_small", "network_tiny"], 90, 2, 2)
    model = assemble(prepared, fit_plan(prepared.examples, plan, 0), settings)
    path = Path(__file__).with_name(f"model-{FORMAT}.rowcast")
    model.save(path)
    rows = [*table[:3].to_dict("records"), dict.fromkeys(table, "") | {"plan": "gold"}]
    answers = {"rows": rows, "predictions": model.classify(rows).records(), "headline": model.report.headline}
    path.with_suffix(".json").write_text(json.dumps(answers, indent=1) + "\n")


if __name__ == "__main__":
    main()
