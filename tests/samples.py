"""Generated tables whose right answers are known."""

from pathlib import Path

import numpy as np
import pandas as pd

import rowcast

PENGUINS = Path(rowcast.__file__).parent / "examples" / "penguins.csv"
QUICK = {"budget": 0.5}  # Few candidates, for tests in which the model's quality is beside the point.


def customers(rows=300, seed=0):
    """Customers leave when they spend little, more so on the basic plan. The other columns are noise."""
    random = np.random.default_rng(seed)
    spend = random.uniform(-200, 3000, rows).round(2)
    plan = random.choice(["basic", "plus", "pro"], rows)
    leaves = spend + random.normal(0, 120, rows) < np.where(plan == "basic", 1800, 900)
    joined = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.integers(0, 700, rows), unit="D")
    return pd.DataFrame(
        {
            "spend": spend,
            "plan": plan,
            "joined": joined.strftime("%Y-%m-%d"),
            "visits": random.integers(0, 30, rows),
            "churned": np.where(leaves, "left", "stayed"),
        }
    )


def noise(rows, columns=3, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(rows, columns)).round(3), columns=[f"x{i}" for i in range(columns)])
    return table.assign(label=random.choice(["no", "yes"], rows))


def saved(folder, content, name="table.csv"):
    """Writes text, bytes or a DataFrame, and returns the path."""
    path = folder / name
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def classifier_of(model, path, sheet=None, encoding=None, foretell=lambda _: None, **asked):
    from rowcast.model.decisions.asking import Asked
    from rowcast.model.whole_file import FileClassifier

    return FileClassifier(model, path, Asked(**asked), sheet=sheet, encoding=encoding, foretell=foretell)


def cells(table):
    """A Rowcast table as {name: [text]}."""
    from rowcast.tables.cells import written

    return {
        name: list(map(written, column.coded().cells()))
        for name, column in zip(table.names, table.columns, strict=True)
    }
