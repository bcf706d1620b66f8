"""A bank's customers, month after month, with known chances of leaving."""

import numpy as np
import pandas as pd

from tests.samples import saved


def chances(table):
    older, german = (table.age - 40) / 10, table.country == "Germany"
    return 1 / (1 + np.exp(2.3 - 1.2 * older - 1.0 * german + 1.1 * table.active - table.balance / 100_000))


def month(number, rows=2000):
    random = np.random.default_rng(number)
    table = pd.DataFrame(
        {
            "customer_id": [f"C{number:03}{row:05}" for row in random.permutation(rows)],
            "age": random.normal(40, 10, rows).round().clip(18, 90).astype(int),
            "country": random.choice(["France", "Germany", "Spain"], rows),
            "active": random.integers(0, 2, rows),
            "balance": random.uniform(0, 100_000, rows).round(2),
        }
    )
    return with_outcomes(table, chances(table), number)


def with_outcomes(table, chance, seed=0):
    return table.assign(left=np.where(np.random.default_rng([seed, 1]).random(len(table)) < chance, "yes", "no"))


def three_months(main, folder):
    """Runs examples/monthly.py each month: last month's outcomes, its rows added, and this month's rows scored."""
    for number in (1, 2, 3):
        known = saved(folder, month(number, 500), f"month-{number}.csv")
        fresh = saved(folder, month(number + 1, 500).drop(columns="left"), "fresh.csv")
        later = ["--append", "--outcomes", known] if number > 1 else []
        main(list(map(str, ["churn", known, fresh, folder / "scored.csv", "--date", f"2025-0{number + 1}-01", *later])))
