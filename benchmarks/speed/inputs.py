"""The generated files that every interface is given."""

from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import generated
from tests.related.shop import shop

AUDITED = "kind 3"


class Inputs:
    """Each table has `rows` rows, but for the texts, the wide table and the buyers, who have five orders each.

    Those have a fifth as many, or at least 100.
    """

    def __init__(self, folder: Path, rows: int) -> None:
        def saved(name: str, table: pd.DataFrame) -> Path:
            table.to_csv(folder / f"{name}.csv", index=False)
            return folder / f"{name}.csv"

        def with_ids(seed: int) -> pd.DataFrame:
            table = generated.table(rows, seed=seed)
            table.insert(0, "customer_id", [f"C{seed}-{row:07}" for row in range(rows)])
            return table

        self.folder, few = folder, max(100, rows // 5)
        later, (buyers, orders) = with_ids(1), shop(few)
        new, weighted = later.drop(columns="label"), generated.table(rows, seed=2)
        weighted.insert(0, "cases", np.random.default_rng(0).integers(1, 4, rows))
        self.table, self.later, self.weighted = (
            saved("table", with_ids(0)),
            saved("later", later),
            saved("weighted", weighted),
        )
        self.new, self.outcomes = saved("new", new), saved("outcomes", later[["customer_id", "label"]])
        self.row, self.records = saved("row", new[:1]), new[:1].to_dict("records")
        self.texts = saved("texts", generated.table(few, 6, classes=4, words=15))
        self.buyers, self.orders = saved("buyers", buyers), saved("orders", orders)
        self.amounts = saved("amounts", generated.amounts(rows))
        self.wide, self.classes = (
            saved("wide", generated.table(few, 500)),
            saved("classes", generated.table(rows, classes=50)),
        )
        self.workbook, self.database = folder / "new.xlsx", folder / "new.db"
        self.workbook.write_bytes(generated.workbook(new=new))
        self.database.write_bytes(generated.database(new=new))
