"""featuretools with a schema written for each set, then LightGBM. It is run by a Python that has both.

It prints a line as training starts, then the seconds that it took to read, summarise and fit, and then the test rows'
log loss. So a caller that wants only the time can stop it early.
"""

import argparse
import time
import warnings
from pathlib import Path
from typing import NamedTuple

import featuretools as ft
import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split


class Schema(NamedTuple):
    key: str  # That the main table and the events share.
    events: dict[str, str]  # Each table's time column.
    lookups: list[tuple[str, str, str, str]]  # A table and its key; the table that refers to it, and its column.
    window: str | None = None  # How far back events count, where only the latest matter.


SCHEMAS = {
    "oulad": Schema(
        "enrolment_id",
        {"submissions": "submitted_date"},
        [("assessments", "id_assessment", "submissions", "id_assessment")],
    ),
    "online_retail": Schema(
        "CustomerID", {"order_lines": "InvoiceDate"}, [("products", "StockCode", "order_lines", "StockCode")]
    ),
    "complete_journey": Schema(
        "household_id",
        {"baskets": "timestamp", "coupon_redemptions": "redemption_date"},
        [("demographics", "household_id", "main", "household_id")],
    ),
    "nycflights": Schema(
        "origin",
        {"departures": "departed_at", "weather": "time_hour"},
        [("planes", "tailnum", "main", "tailnum"), ("airports", "faa", "main", "dest")],
        window="3 hours",
    ),
}
PRIMITIVES = ["count", "sum", "mean", "min", "max", "std", "last", "num_unique", "time_since_last"]


def entity_set(folder: Path, main: pd.DataFrame) -> ft.EntitySet:
    key, events, lookups, _ = SCHEMAS[folder.name]
    frames = {name: pd.read_csv(folder / f"{name}.csv.gz", parse_dates=[at]) for name, at in events.items()}
    frames["main"] = main
    owners = pd.concat([frame[key] for frame in frames.values()]).drop_duplicates().to_frame()
    found = ft.EntitySet().add_dataframe(owners, "owners", index=key)
    for name, frame in frames.items():
        found.add_dataframe(frame.assign(row=frame.index), name, index="row", time_index=events.get(name))
        found.add_relationship("owners", key, name, key)
    for name, index, child, column in lookups:
        found.add_dataframe(pd.read_csv(folder / f"{name}.csv.gz").drop_duplicates(index), name, index=index)
        found.add_relationship(name, index, child, column)
    return found


def run(folder: Path, rows: int | None) -> None:
    table = pd.read_csv(folder / "main.csv.gz", parse_dates=["as_of"], nrows=rows)
    labels = table.pop(table.columns[-1]).astype(str)
    train, test = train_test_split(table.index, test_size=0.3, stratify=labels, random_state=0)
    cutoffs = pd.DataFrame({"instance_id": table.index, "time": table.as_of})
    options = {"include_cutoff_time": False, "training_window": SCHEMAS[folder.name].window}
    print("started", flush=True)
    start = time.perf_counter()
    parts = {part: getattr(table.as_of.dt, part) for part in ("hour", "weekday", "dayofyear")}
    entities = entity_set(folder, table.assign(**parts))
    features = ft.dfs(
        entityset=entities,
        target_dataframe_name="main",
        agg_primitives=PRIMITIVES,
        trans_primitives=[],
        drop_contains=["(main"],  # Summaries of the main table's other rows would include later ones.
        max_depth=3,
        features_only=True,
    )
    x = ft.calculate_feature_matrix(features, entities, cutoff_time=cutoffs.loc[train], **options)
    x = x.select_dtypes(["number", "bool", "category"])
    inner, stopping = train_test_split(x.index, test_size=0.15, random_state=0)

    def plain(frame: pd.DataFrame) -> pd.DataFrame:
        kinds = {name: kind if kind == "category" else float for name, kind in x.dtypes.items()}
        return pd.DataFrame(
            {at: frame[name].astype(object).fillna(np.nan).astype(kinds[name]) for at, name in enumerate(x)}
        )

    model = lightgbm.LGBMClassifier(n_estimators=2000, learning_rate=0.03, colsample_bytree=0.5, verbose=-1)
    watched = [(plain(x.loc[stopping]), labels[stopping])]
    model.fit(
        plain(x.loc[inner]), labels[inner], eval_set=watched, callbacks=[lightgbm.early_stopping(50, verbose=False)]
    )
    print(time.perf_counter() - start, flush=True)
    new = ft.calculate_feature_matrix(features, entities, cutoff_time=cutoffs.loc[test], **options)
    given = model.predict_proba(plain(new))[np.arange(len(new)), model.classes_.searchsorted(labels[new.index])]
    print(-np.log(given.clip(1e-6)).mean(), flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, help="of the main table, for a quick check")
    run(**vars(parser.parse_args()))
