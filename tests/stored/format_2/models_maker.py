"""Wrote the files in models/, with their answers: `python -m tests.stored.format_2.models_maker`.

It records how they were made. The files are never written again; a later format gets files of its own.
"""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd

from rowcast.features.constructed import (
    Closeness,
    Difference,
    Distance,
    GroupDeviation,
    Product,
    Radius,
    Ratio,
    Rotation,
    SameCategory,
    Sum,
)
from rowcast.features.crosses import Cross
from rowcast.history import planning
from rowcast.history.store import NoHistory
from rowcast.settings import Settings
from rowcast.training.fitting import trials
from rowcast.training.fitting.features import side_by_side
from rowcast.training.pipeline import train_model
from tests.related.shop import shop
from tests.samples import customers

MODELS = Path(__file__).with_name("models")
LINEAR = ["linear_curved"]
EVERY_FAMILY = ["linear_curved", "boosting_quick", "forest_small", "kernel_small", "network_tiny"]


def parcels(rows=240):
    """Every kind of column, as people write them. The last two are a class and an amount."""
    random = np.random.default_rng(0)
    ordered = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 500 * 24, rows), unit="h")
    days, depot, kilos = random.integers(1, 18, rows), random.integers(0, 24, rows), random.lognormal(1, 0.7, rows)
    sides, broken = random.integers(10, 90, (rows, 3)), random.random(rows) < 0.25
    extras = random.random((rows, 4)) < 0.35
    cost = 4 * kilos + sides[:, 0] / 5 + 9 * extras[:, 0] + 8 * (depot % 3) + 12 * broken + random.normal(0, 1, rows)
    return pd.DataFrame(
        {
            "ordered": ordered.strftime("%Y-%m-%d %H:%M"),
            "shipped": (ordered + pd.to_timedelta(days, unit="D")).strftime("%d/%m/%Y"),
            "pickup": [f"{hour:02}:30" for hour in random.integers(6, 20, rows)],
            "weight": [f"{one:.2f} kg" if one > 1.5 else f"{1000 * one:.0f} g" for one in kilos],
            "insured": [f"{one:.2f} €".replace(".", ",") if one > 90 else "" for one in random.uniform(0, 900, rows)],
            "discount": [f"{share}%" for share in random.integers(0, 40, rows)],
            "damp": [f"{one:.1f}" if one > 5 else "<5" for one in random.uniform(0, 40, rows)],
            "box": [" x ".join(map(str, one)) for one in sides],
            "size": random.choice(["small", "medium", "large", ""], rows),
            "express": random.choice(["yes", "no"], rows),
            "depot": [f"{code:03}" for code in depot],
            "extras": ["; ".join(np.array(["signature", "gift wrap", "tracking", "evening"])[one]) for one in extras],
            "note": [
                f"the box {'was crushed and wet' if bad else 'looks fine to me'} on pallet {row % 45} of lane {row % 7}"
                for row, bad in enumerate(broken)
            ],
            "outcome": np.where(broken, "damaged", np.where((days > 9) | (depot % 4 == 1), "late", "fine")),
            "cost": [f"${one:,.2f}" for one in cost],
        }
    )


def weekly_sales():
    week, branch = np.divmod(np.arange(240), 2)
    sales = 3000 + 2000 * branch + (4 + 9 * branch) * week + np.random.default_rng(0).normal(0, 40, 240)
    weeks = (pd.Timestamp("2022-01-03") + pd.to_timedelta(7 * week, "D")).strftime("%Y-%m-%d")
    return pd.DataFrame({"week": weeks, "shop": np.where(branch, "quay", "mill"), "sales": sales.round()})


def seasonal_sales():
    """Two years of days, with a yearly wave and growth by a steady percentage."""
    day = np.arange(730)
    level = 500 * np.exp(day / 900) * (1 + 0.2 * np.sin(2 * np.pi * day / 365.25))
    days = pd.date_range("2022-01-01", periods=730).strftime("%Y-%m-%d")
    return pd.DataFrame({"day": days, "sales": (level + np.random.default_rng(0).normal(0, 10, 730)).round()})


def loans(rows=300):
    """What decides lies between the columns."""
    random = np.random.default_rng(0)
    debt, income, paid, rent = random.lognormal(9, 1, (4, rows)).round()
    home, branch = random.integers(0, 3, (2, rows))
    towns = np.array(["Ayr", "Bath", "Cork"])
    columns = {"debt": debt, "income": income, "paid": paid, "rent": rent, "home": towns[home], "branch": towns[branch]}
    risk = np.log(debt / income) + 2 * (home != branch) + random.normal(0, 0.5, rows)
    return pd.DataFrame(columns | {"default": np.where(risk > 1.5, "yes", "no")})


def with_every_constructed(encoding, examples, *_):
    """In place of the search, which would keep only a few kinds."""
    names = [field.name for field in examples.fields]
    debt, income, paid, rent, home, branch = map(names.index, ("debt", "income", "paid", "rent", "home", "branch"))
    twins = list(map(examples.fields[branch].code_of, examples.fields[home].categories))
    numeric = [
        *(kind(inputs=[debt, income]) for kind in (Sum, Difference, Product, Ratio, Closeness)),
        Distance(inputs=[debt, income, paid, rent]),
        Radius(inputs=[paid, rent], origin=(8000, 8000), units=(9000, 7000)),
        Rotation(inputs=[paid, rent], direction=(0.6, 0.8)),
        GroupDeviation(inputs=[debt, home], means=[12_000, None, 14_000]),
        SameCategory(inputs=[home, branch], twins=twins),
    ]
    cross = Cross.of([home, branch], examples.values, 30, partial(examples.task.target_encoding, 0))
    return side_by_side([*encoding.features, *(one.standardised(examples.values) for one in numeric), cross])


def small_plans(candidates=LINEAR):
    """Two folds of the given candidates keep a file small."""
    plan = planning.plan

    def small(*given, **more):
        usual = plan(*given, **more)
        own = {"candidates": candidates, "challengers": [], "folds": 2, "fitted_folds": 2}
        return replace(usual, **own) if candidates else usual

    return patch.object(planning, "plan", small)


def store(name, table, candidates=LINEAR, related=None, later=(), **settings):
    with small_plans(candidates):
        model = train_model(table, Settings(text_model="none", **settings), NoHistory(), related=related).model
    path = MODELS / f"{name}.rowcast"
    model.save(path)
    asked = model.with_related(related).asked
    rows = json.loads(table[asked][:8].to_json(orient="records"))
    rows += [rows[0] | one for one in later]
    rows += [] if related else [dict.fromkeys(asked, ""), rows[1] | dict.fromkeys(asked[::2], "quite other words")]
    related = related and {name: one.to_dict("records") for name, one in related.items()}
    answers = model.classify(rows, related=related, reasons=True, readings=True).records()
    stored = {"rows": rows, "related": related, "predictions": answers, "report": model.report.model_dump(mode="json")}
    path.with_suffix(".json").write_text(json.dumps(stored) + "\n")


def main():
    MODELS.mkdir()
    classes, amounts, count = parcels().drop(columns="cost"), parcels().drop(columns="outcome"), np.arange(240)
    unusual = [{"weight": "3 lb", "shipped": "2031-05-06", "depot": "999", "extras": "drone", "damp": "1e9"}]
    store("classes", classes, EVERY_FAMILY, later=unusual, audit=["express"])
    store("amount", amounts, EVERY_FAMILY, later=unusual, audit=["express"])
    store("text", classes[["note"]].assign(broken=classes.outcome == "damaged"), None)
    store("trend", weekly_sales(), later=[{"week": "2025-01-06"}, {"week": "2040-01-02"}])
    store("seasons", seasonal_sales(), later=[{"day": "2024-04-01"}, {"day": "2040-01-02"}], independent_rows=True)
    months = pd.DataFrame({"period": 201900 + 100 * (count[:48] // 12) + count[:48] % 12 + 1})
    taken = [f"{row // 6}:{row * 10 % 60 + row % 3:02}:00" if row else "-" for row in count[:48]]
    store("durations", months.assign(taken=taken), later=[{"period": 202403}])
    claims = customers(240).assign(churned=lambda rows: (2000 - rows.spend).map("{:,.2f}".format))
    claims = claims.assign(churned=claims.churned.mask(claims.spend > 1200, "-"), cases=1 + count % 4)
    store("weighted-amount", claims.rename(columns={"churned": "paid"}), target="paid", weight="cases")
    store("weighted-classes", customers(240).assign(cases=1 + count % 4), target="churned", weight="cases")
    with patch.object(trials, "with_constructed", with_every_constructed):
        store("constructed", loans(), ["linear_gentle"])
    store("rule", customers(240), positive="left", cost=10, gain=50, success_rate=0.5, review_below=0.8)
    buyers, orders = (one.astype(str) for one in shop(40))
    store("related", buyers, related={"orders": orders})
    for family in ("decision_tree", "naive_bayes", "knn", "svm", "neural_network"):
        store(f"classic-{family}", customers(80), None, model=family)
    store("deep", customers(120), None, method="deep", select_features=False, budget=10)


if __name__ == "__main__":
    main()
