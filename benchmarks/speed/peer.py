"""What a programmer would write instead, in a warm process: pandas, and one default LightGBM with no validation."""

import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import lightgbm
import pandas as pd
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline

from benchmarks.speed import LISTED, Steps
from benchmarks.speed.inputs import Inputs


def _inputs(table: pd.DataFrame) -> pd.DataFrame:
    table = table.drop(columns=["customer_id", "cases", "label", "price", "lapsed"], errors="ignore")
    return table.astype(dict.fromkeys(table.select_dtypes(exclude="number"), "category"))


def steps(given: Inputs) -> Steps:
    model, out = lightgbm.LGBMClassifier(verbose=-1), given.folder / "out.csv"
    for_texts = make_pipeline(TfidfVectorizer(ngram_range=(1, 2)), LogisticRegression())

    def train(model: lightgbm.LGBMModel, table: pd.DataFrame) -> None:
        model.fit(_inputs(table), table.iloc[:, -1], sample_weight=table.get("cases"))

    def scored(model: lightgbm.LGBMModel, table: pd.DataFrame, **options: bool) -> pd.DataFrame:
        answers = getattr(model, "predict_proba", model.predict)(_inputs(table), **options)
        return table.join(pd.DataFrame(answers))

    def held_out() -> None:
        train(clone(model), table := pd.read_csv(given.table))
        table.join(pd.DataFrame(cross_val_predict(model, _inputs(table), table.label, method="predict_proba"))).to_csv(
            out
        )

    def from_database() -> None:
        with closing(sqlite3.connect(given.database)) as connection:
            scored(model, pd.read_sql("select * from new", connection)).to_csv(out)

    def summarised(path: Path) -> pd.DataFrame:
        buyers = pd.read_csv(path)
        orders = pd.read_csv(given.orders).merge(buyers[["customer_id", "as_of"]]).query("ordered < as_of")
        orders["days"] = (pd.to_datetime(orders.as_of) - pd.to_datetime(orders.ordered)).dt.days
        figures = orders.groupby("customer_id").agg(
            count=("total", "size"), total=("total", "sum"), days=("days", "min")
        )
        return figures.reset_index().merge(buyers, how="right")

    yield "scan", lambda: pd.read_csv(given.table).describe(include="all")
    yield "train", lambda: train(model, pd.read_csv(given.table))
    row = _inputs(pd.read_csv(given.row))
    yield "one row", partial(model.predict_proba, row)
    yield "one row with reasons", partial(model.predict, row, pred_contrib=True)
    yield "file", lambda: scored(model, pd.read_csv(given.new)).to_csv(out)
    yield "file with reasons", lambda: scored(model, pd.read_csv(given.new), pred_contrib=True).to_csv(out)
    yield "top of a file", lambda: scored(model, pd.read_csv(given.new)).nlargest(LISTED, 1).to_csv(out)
    yield (
        "workbook",
        lambda: scored(model, pd.read_excel(given.workbook, engine="openpyxl")).to_excel(out.with_suffix(".xlsx")),
    )
    yield "SQLite file", from_database
    yield "train and held-out file", held_out
    yield "train on two files", lambda: train(clone(model), pd.concat(map(pd.read_csv, (given.table, given.later))))
    yield "train with weights and audit", lambda: train(clone(model), pd.read_csv(given.weighted))
    texts = pd.read_csv(given.texts)
    yield "texts: train", partial(for_texts.fit, texts.note, texts.label)
    yield "texts: file", lambda: texts.join(pd.DataFrame(for_texts.predict_proba(texts.note))).to_csv(out)
    for kind, other, read in (
        ("related tables", clone(model), partial(summarised, given.buyers)),
        ("amounts", lightgbm.LGBMRegressor(verbose=-1), partial(pd.read_csv, given.amounts)),
        ("500 columns", clone(model), partial(pd.read_csv, given.wide)),
        ("50 classes", clone(model), partial(pd.read_csv, given.classes)),
    ):
        yield f"{kind}: train", lambda other=other, read=read: train(other, read())
        yield f"{kind}: file", lambda other=other, read=read: scored(other, read()).to_csv(out)
