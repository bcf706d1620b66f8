"""A table in which about a quarter default, by a known rule."""

import numpy as np
import pandas as pd


def loans(rows=1500, seed=0):
    random = np.random.default_rng(seed)
    sex, age = random.choice([1, 2], rows, p=[0.4, 0.6]), random.integers(20, 70, rows)
    debt = (random.uniform(0, 100, rows) + 15 * (sex == 1)).round(1)
    housing = random.choice(["owns", "rents"], rows)
    odds = -6 + 0.07 * debt + 1.0 * (housing == "rents") - 0.03 * (age - 45)
    branch = random.choice(["north", "<b>south</b>"], rows).astype(object)
    branch[:12], branch[12:15] = "pier", "lighthouse"
    defaults = random.random(rows) < 1 / (1 + np.exp(-odds))
    columns = {"sex": sex, "age": age, "debt": debt, "housing": housing, "branch": branch}
    return pd.DataFrame(columns | {"defaulted": np.where(defaults, "yes", "no")})
