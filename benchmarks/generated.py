"""Generated tables for timing. Nothing is tuned on them, and no claim about accuracy rests on them."""

import io
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd


def table(rows: int, columns: int = 12, classes: int = 2, words: int = 0, seed: int = 0) -> pd.DataFrame:
    """Amounts, counts and categories in turn, a date, and with `words` a note of that length. The label is last."""
    random = np.random.default_rng(seed)
    hidden = random.normal(size=(rows, columns - 2))
    signal = hidden[:, 0] + np.sin(2 * hidden[:, 1]) + 0.5 * hidden[:, 2] * hidden[:, 3] + random.normal(0, 0.5, rows)
    label = (signal.argsort().argsort() * classes) // rows
    made: dict[str, object] = {}
    for index, values in enumerate(hidden.T):
        if index % 4 < 2:
            made[f"amount {index}"] = (1000 + 300 * values).round(2)
        elif index % 4 == 2:
            made[f"count {index}"] = (20 + 5 * values).clip(0).astype(int)
        else:
            made[f"kind {index}"] = np.array(["north", "south", "east", "west", "centre"])[
                (values + 2.5).astype(int) % 5
            ]
    made["day"] = np.datetime_as_string(np.datetime64("2022-01-01") + random.integers(0, 900, rows))
    if words:
        picks = random.zipf(1.3, (rows, words)) % 20_000
        picks[:, 0] = 50 + 10 * label + random.integers(0, 25, rows)
        made["note"] = [" ".join(f"w{word}" for word in row) for row in picks.tolist()]
    return pd.DataFrame(made).assign(label=[f"class {number}" for number in label])


def amounts(rows: int, seed: int = 0) -> pd.DataFrame:
    """The same inputs, and a skewed price in place of the label."""
    made = table(rows, classes=rows, seed=seed)
    rank = made.pop("label").str.removeprefix("class ").astype(int)
    return made.assign(price=(100 * np.exp(3 * rank / rows)).round(2))


def database(**tables: pd.DataFrame) -> bytes:
    """A SQLite file."""
    with closing(sqlite3.connect(":memory:")) as connection:
        for name, rows in tables.items():
            rows.to_sql(name, connection, index=False)
        return connection.serialize()


def workbook(**sheets: pd.DataFrame) -> bytes:
    with pd.ExcelWriter(file := io.BytesIO(), engine="xlsxwriter") as book:
        for name, rows in sheets.items():
            rows.to_excel(book, sheet_name=name, index=False)
    return file.getvalue()
