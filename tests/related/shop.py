"""A shop whose customers lapse if they have not ordered lately."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2024-01-01")


def shop(count=200, seed=0):
    """The customers, and their orders, some of which come after the as-of date and give the answer away."""
    random = np.random.default_rng(seed)
    ids = 1000 + 37 * np.arange(count)
    as_of = START + pd.to_timedelta(random.integers(300, 360, count), "D")
    lapsed = random.random(count) < 0.5
    owner = np.repeat(np.arange(count), random.integers(2, 9, count))
    before = np.where(lapsed[owner], random.integers(100, 290, len(owner)), random.integers(1, 90, len(owner)))
    before = np.r_[before, -random.integers(0, 30, np.sum(~lapsed))]
    owner = np.r_[owner, np.flatnonzero(~lapsed)]
    customers = pd.DataFrame({"customer_id": ids, "as_of": as_of, "region": random.choice(["north", "south"], count)})
    orders = pd.DataFrame(
        {
            "order_id": 50_000 + 11 * np.arange(len(owner)),
            "customer_id": ids[owner],
            "ordered": as_of[owner] - pd.to_timedelta(before, "D"),
            "total": random.lognormal(3, 1, len(owner)).round(2),
            "channel": random.choice(["web", "shop", "phone"], len(owner)),
        }
    )
    return customers.assign(lapsed=np.where(lapsed, "yes", "no")), orders
