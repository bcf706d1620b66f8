"""Wrote model-1-rows.rowcast, a default model that holds its training rows. Run it only with release 70b279d."""

from pathlib import Path

import numpy as np
import pandas as pd

import rowcast


def patients(rows=60):
    """The outcome is a ring, which kernels learn best. RandomState's numbers are the same in every numpy."""
    a, b, c = np.random.RandomState(0).standard_normal((3, rows))
    table = pd.DataFrame({"pressure": 120 + 15 * a, "sugar": 90 + 10 * b, "weight": 80 + 9 * c}).round(3)
    return table.assign(outcome=np.where(a**2 + b**2 > 1.4, "ill", "well"))


if __name__ == "__main__":
    rowcast.train(patients()).save(Path(__file__).with_name("model-1-rows.rowcast"))
