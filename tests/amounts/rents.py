import numpy as np
import pandas as pd


def flats(rows=400, seed=0):
    """Rents miss their usual level by a share of it, and by more in the old town."""
    random = np.random.default_rng(seed)
    area, district = random.uniform(25, 160, rows).round(), random.choice(["old town", "harbour", "hills"], rows)
    usual = 200 + area * np.where(district == "hills", 7, 12)
    rent = usual * (1 + random.normal(0, np.where(district == "old town", 0.15, 0.03)))
    return pd.DataFrame(
        {"area": area, "district": district, "floor": random.integers(0, 8, rows), "rent": rent.round(2)}
    )


def in_dollars(table):
    return table.assign(rent=table.rent.map("${:,.2f}".format))


def answers(model, table):
    return pd.DataFrame(model.classify(table).records())


def with_ids(table, prefix="F"):
    return pd.concat([pd.DataFrame({"flat_id": [f"{prefix}{row:05}" for row in range(len(table))]}), table], axis=1)


def claims(rows=600, seed=0):
    """Most are 0, and a few are large."""
    random = np.random.default_rng(seed)
    risk = random.uniform(0, 1, rows).round(3)
    paid = (random.random(rows) < 0.7 * risk**2) * random.gamma(2, 500, rows)
    return pd.DataFrame({"risk": risk, "age": random.integers(18, 80, rows), "paid": paid.round(2)})
