import numpy as np
import pandas as pd
import pytest

from rowcast import InputError
from rowcast.settings import Settings
from rowcast.training.pipeline import load_examples
from tests.related.shop import shop


def prepared(main, settings=None, **related):
    return load_examples(main, Settings.checked(**settings or {}), related=related)


def joins(*arguments, **related):
    return {join.setting: join.role for join in prepared(*arguments, **related).joins}


def names(found):
    return [field.name for field in found.examples.fields]


def lines_and_products(orders):
    random = np.random.default_rng(1)
    products = pd.DataFrame({"id": np.arange(1, 41), "price": random.integers(1, 90, 40)})
    lines = orders.loc[orders.index.repeat(2), ["order_id", "customer_id"]]
    return lines.assign(product_id=random.integers(1, 41, len(lines)), qty=random.integers(1, 5, len(lines))), products


def test_undated_lines_take_their_orders_date_and_their_products_price():
    customers, orders = shop(600)
    lines, products = lines_and_products(orders)
    found = prepared(customers, products=products, lines=lines, orders=orders)
    assert {join.setting: join.role for join in found.joins} == {
        "orders.customer_id=main.customer_id@ordered": "events",
        "lines.order_id=orders.order_id@none": "events",
        "products.id=lines.product_id@none": "lookup",
    }
    name = next(name for name in names(found) if "qty times price" in name)
    earlier = orders.merge(customers).query("ordered < as_of").order_id
    without = prepared(customers, products=products, lines=lines[lines.order_id.isin(earlier)], orders=orders)
    values = [one.examples.values[names(one).index(name)].array for one in (found, without)]
    np.testing.assert_array_equal(*values)


def test_later_rows_have_no_say_in_what_is_learned_from():
    customers, orders = shop(400)
    earlier = orders[orders.ordered < orders.customer_id.map(customers.set_index("customer_id").as_of)]
    later = earlier.assign(ordered=pd.Timestamp("2026-01-01"), total=-1e9, channel="fax", order_id=earlier.order_id + 1)
    hashes = {
        prepared(customers, orders=one).identity.data_hash for one in (orders, earlier, pd.concat([later, earlier]))
    }
    assert len(hashes) == 1


def test_keys_are_found_by_their_values_where_names_differ():
    customers, orders = shop()
    orders = orders.rename(columns={"customer_id": "buyer", "order_id": "id"})
    assert joins(customers.rename(columns={"customer_id": "id"}), orders=orders) == {
        "orders.buyer=main.id@ordered": "events"
    }


def test_tables_that_each_number_their_own_rows_are_not_joined_by_those_numbers():
    random, day = np.random.default_rng(0), pd.Timestamp("2024-01-01")
    users = pd.DataFrame({"Id": np.arange(1, 101), "as_of": day + pd.Timedelta(days=1), "stays": ["yes", "no"] * 50})
    posts = pd.DataFrame({"Id": np.arange(1, 601), "OwnerId": random.integers(1, 101, 600), "Date": day})
    votes = pd.DataFrame({"Id": np.arange(1, 901), "PostId": random.integers(1, 601, 900), "Date": day})
    assert list(joins(users, votes=votes, posts=posts)) == ["posts.OwnerId=main.Id@Date", "votes.PostId=posts.Id@Date"]


def test_key_of_two_columns_is_found_and_can_be_given():
    random = np.random.default_rng(0)
    prices = pd.DataFrame(
        [(a, b, random.random()) for a in range(4) for b in range(30)], columns=["store", "item", "price"]
    )
    main = prices.sample(300, replace=True, random_state=0).assign(sells=["yes", "no"] * 150)
    for settings in ({}, {"join": "prices.item+store=main.item+store"}):
        found = prepared(main.drop(columns="price"), settings, prices=prices)
        assert [join.setting for join in found.joins] == ["prices.item+store=main.item+store@none"]
        assert found.examples.values[names(found).index("price in prices")].array == pytest.approx(main.price, abs=1e-6)
    assert found.recipe.main_columns() == ["item", "store"]


def test_seconds_since_1970_date_a_table():
    customers, orders = shop()
    orders = orders.assign(ts=orders.pop("ordered").astype("datetime64[s]").astype("int64"))
    assert list(joins(customers, orders=orders)) == ["orders.customer_id=main.customer_id@ts"]


def test_lookup_with_repeated_rows_adds_and_drops_no_row():
    customers, _ = shop()
    homes = pd.DataFrame({"customer_id": customers.customer_id[:150], "rooms": np.arange(150) % 7, "lapsed": "no"})
    found = prepared(customers.drop(columns="as_of"), homes=pd.concat([homes, homes[:60]]))
    assert (found.examples.rows, found.joins[0].role, found.joins[0].match_rate) == (200, "lookup", 0.75)
    assert names(found) == ["region", "rooms in homes"]


def test_one_row_each_is_still_hidden_until_its_date():
    customers, _ = shop()
    gone = customers[customers.lapsed == "yes"]
    notices = pd.DataFrame({"customer_id": gone.customer_id, "given": gone.as_of + pd.Timedelta(days=3), "fee": 9})
    assert names(prepared(customers, notices=notices)) == ["as_of", "region"]


def test_series_with_no_key_gives_every_row_its_latest_earlier_value():
    customers, _ = shop()
    rates = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=400), "rate": np.arange(400) % 9 / 8})
    found = prepared(customers, rates=rates)
    expected = (customers.as_of - pd.Timedelta(days=1)).map(rates.set_index("day").rate)
    np.testing.assert_array_equal(found.examples.values[names(found).index("latest rate of rates")].array, expected)
    assert joins(customers, {"join": found.joins[0].setting}, rates=rates) == {"rates.=main.@day": "events"}


def test_dated_tables_with_no_evident_as_of_column_are_refused():
    customers, orders = shop()
    customers = customers.rename(columns={"as_of": "left_on"})
    with pytest.raises(InputError, match=r'"orders" is dated by "ordered".*as_of="left_on"'):
        prepared(customers, orders=orders)
    found = prepared(customers, {"join": "main.customer_id = orders.customer_id@none"}, orders=orders)
    assert "has no dates, so all its rows count" in found.warnings[0]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"join": "orders"}, "is no join"),
        ({"join": "orders.customer=main.customer_id"}, 'no column "customer"'),
        ({"join": "orders.customer_id=main.customer_id@channel"}, "holds no dates"),
        ({"as_of": "region"}, "holds no as-of dates"),
    ],
)
def test_settings_that_cannot_be_followed_are_named(settings, message):
    customers, orders = shop(60)
    with pytest.raises(InputError, match=message):
        prepared(customers, settings, orders=orders)


def test_table_that_joins_nothing_is_named():
    customers, orders = shop(60)
    stray = pd.DataFrame({"colour": ["red", "blue"], "size": [1, 2]})
    with pytest.raises(InputError, match='No column of "stray"'):
        prepared(customers, stray=stray)
    assert "so it was not used" in prepared(customers, stray=stray, orders=orders).warnings[0]


def test_rows_of_one_owner_share_a_fold_whatever_the_key_is_called():
    customers, orders = (one.rename(columns={"customer_id": "hh"}) for one in shop(100))
    twice = pd.concat([customers, customers.assign(as_of=customers.as_of - pd.Timedelta(days=9), lapsed="no")])
    groups = prepared(twice, orders=orders).examples.groups
    assert (groups[:100] == groups[100:]).all()


def test_recipe_names_no_category_that_few_owners_have_and_no_excluded_column():
    customers, orders = shop(900)
    orders.loc[orders.customer_id.isin(customers.customer_id[:4]), "channel"] = "Ann's own stall"
    recipe = prepared(customers, {"exclude": "orders.total"}, orders=orders).recipe
    assert "channel web" in recipe.model_dump_json() and "Ann" not in recipe.model_dump_json()
    assert "total" not in recipe.tables()["orders"]


def test_both_sides_of_a_payment_and_both_teams_of_a_match_are_joined():
    random, (customers, orders) = np.random.default_rng(0), shop(60)
    users = np.array([f"user-{number}" for number in range(60)])
    payments = pd.DataFrame({side: random.choice(users, len(orders)) for side in ("sender", "receiver")})
    main = customers.drop(columns="customer_id")
    found = prepared(
        pd.concat([pd.DataFrame({"user": users}), main], axis=1), payments=payments.assign(at=orders.ordered)
    )
    assert {"number of payments as sender", "number of payments as receiver"} <= set(names(found))

    teams = pd.DataFrame({side: random.choice(users[:20], 60) for side in ("home", "away")})
    results = pd.DataFrame({"team": random.choice(users[:20], len(orders)), "played": orders.ordered})
    found = joins(pd.concat([teams, main], axis=1), results=results)
    assert found.keys() == {"results.team=main.home@played", "results.team=main.away@played"}


@pytest.mark.parametrize(("begun", "is_believed"), [("created_at", True), ("ticket date", True), ("order date", False)])
def test_row_counts_from_its_creation_and_its_cells_only_once_it_is_complete(begun, is_believed):
    customers, orders = shop()
    tickets = orders.rename(columns={"ordered": begun}).assign(closed=orders.ordered + pd.Timedelta(days=40))
    found = prepared(customers, tickets=tickets)
    assert [join.time for join in found.joins] == ["closed", begun][: 1 + is_believed]
    early = [one for one in found.recipe.summaries if one.join == 1]
    assert bool(early) == is_believed and not any(one.columns for one in early)
    again = prepared(customers, {"join": [join.setting for join in found.joins]}, tickets=tickets)
    assert again.recipe == found.recipe


def test_rows_are_compared_with_a_lookups_column_but_never_with_a_copy_of_the_label():
    random, (customers, orders) = np.random.default_rng(0), shop()
    offers = pd.DataFrame({"offer": list("abcdefgh"), "channel": ["web", "shop"] * 4})
    main = customers.assign(
        offer=random.choice(offers.offer, 200), state=customers.lapsed.map({"yes": "off", "no": "on"})
    )
    orders["state"] = random.choice(["on", "off"], len(orders))
    recipe = prepared(main, {"target": "lapsed"}, orders=orders, offers=offers).recipe
    assert {one.where.same_as[1] for one in recipe.summaries if one.where and one.where.same_as} == {"channel"}
    assert "state" not in recipe.main_columns() and "channel" in recipe.tables()["offers"]


def test_order_of_a_related_tables_columns_changes_nothing():
    customers, orders = shop(100)
    orders["items"] = orders.order_id % 7
    one, other = (prepared(customers, orders=table) for table in (orders, orders[orders.columns[::-1]]))
    assert one.identity == other.identity
