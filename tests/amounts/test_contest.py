"""A new month's model of an amount against the old one, on tables so small that a fold's model is handicapped."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest

from rowcast.contest.judging import Entrant, Schooling, judge
from rowcast.history.store import NoHistory
from rowcast.model.amounts.report import Unit
from rowcast.settings import Settings
from rowcast.tables.reading import read_table
from rowcast.training.pipeline import train_model
from tests.amounts.rents import claims, flats, in_dollars

pytestmark = pytest.mark.usefixtures("quick_plans")


def profits(rows, seed):
    """They lie around 0, and the columns tell little."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 2)).round(3)
    return pd.DataFrame({"price": x[:, 0], "stock": x[:, 1], "profit": (30 * x[:, 0] + random.normal(0, 100, rows))})


def trained(table, **settings):
    return train_model(rows := read_table(table), Settings(**settings), NoHistory()), rows


def contest(old, new):
    (before, learned), (after, table) = old, new
    incumbent = Entrant(before.model, "version 1", lambda: Schooling(learned, before.held_out))
    return judge(incumbent, Entrant(after.model, "it"), table, after.held_out)


def causes(old, new):
    return [objection.cause for objection in contest(old, new).objections]


@pytest.mark.parametrize(("make", "rows"), [(flats, 100), (claims, 200), (profits, 400)])
def test_unchanged_months_are_not_held(make, rows):
    months = [trained(make(rows, seed)) for seed in range(7)]
    assert sum(bool(causes(*pair)) for pair in permutations(months, 2)) <= 2  # Of 42.


def test_a_month_that_is_added_is_not_held_and_a_worse_model_is():
    old = trained(flats(150))
    for seed in (1, 2, 3):
        assert causes(old, trained(pd.concat([flats(150), flats(50, seed)]))) == []
        assert causes(old, worse := trained(flats(150, seed), exclude=["district"])) == ["worse"]
        assert contest(old, worse).mae_gain.interval[1] < 0
    assert causes(old, trained(flats(150), exclude=["district"])) == ["worse"]


def test_another_unit_sign_or_size_is_held():
    old, table = trained(in_dollars(flats(150))), flats(150, seed=1)
    assert causes(old, trained(table)) == []
    for rent in (table.rent.map("£{:.2f}".format), -table.rent, table.rent * 100, table.rent / 1000):
        assert "callers" in causes(old, trained(table.assign(rent=rent)))
    assert "callers" in causes(old, trained(pd.concat([flats(150), table[:50].assign(rent=table.rent[:50] / 1000)])))


@pytest.mark.parametrize(
    ("one", "other", "differs"),
    [("kg", "lb", True), ("kg", "KG", False), ("min", "minutes", False), ("€", "EUR", False)],
)
def test_a_unit_may_be_spelled_another_way(one, other, differs):
    assert Unit(after=one).differs_from(Unit(after=f" {other}")) == differs


def test_claims_that_are_not_booked_yet_are_held_and_a_sorted_file_is_not():
    old, table = trained(claims(600)), claims(600, seed=1)
    assert "unripe" in causes(old, trained(table.assign(paid=table.paid.mask(table.index >= 450, 0))))
    for by in ("risk", "paid"):
        assert "unripe" not in causes(old, trained(table.sort_values(by)))
