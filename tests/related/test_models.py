import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rowcast
from rowcast.cli.main import main
from tests.related.shop import shop

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    customers, orders = shop()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ROWCAST_HOME", str(tmp_path_factory.mktemp("home")))
        model = rowcast.train(customers, related={"orders": orders})
    return rowcast.Model.from_bytes(model.to_bytes())


def test_model_learns_from_the_orders_and_holds_none(trained):
    customers, orders = shop(seed=1)
    assert np.mean(trained.predict(customers, related={"orders": orders}) == customers.lapsed) > 0.95
    assert "orders in the last 90 days" in trained.inputs and trained.report.as_of == "as_of"
    stored = trained.manifest.model_dump_json()
    assert not any(f'"{order}"' in stored or f"{order}.0" in stored for order in shop()[1].order_id)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.integers(0, 2**32 - 1))
def test_no_answer_moves_when_later_rows_are_changed_added_or_removed(trained, seed):
    random, (customers, orders) = np.random.default_rng(seed), shop(60, seed=2)
    as_of = orders.customer_id.map(customers.set_index("customer_id").as_of)
    later = orders.assign(
        ordered=as_of + pd.to_timedelta(random.integers(0, 3, len(orders)), "D"),
        total=random.choice([-1e15, 0.1, np.nan, 1e12], len(orders)),
        channel=random.choice(["web", "new", ""], len(orders)),
    ).sample(frac=random.uniform(0.5, 2), replace=True, random_state=seed)
    changed = pd.concat([later[::2], orders[orders.ordered < as_of], later[1::2]])
    before, after = (trained.predict_proba(customers, related={"orders": one}) for one in (orders, changed))
    np.testing.assert_array_equal(before, after)


def test_a_row_is_answered_alike_alone_with_only_its_own_orders(trained):
    customers, orders = shop(seed=1)
    together = trained.predict_proba(customers, related={"orders": orders})
    own = orders[orders.customer_id == customers.customer_id[3]].astype(str).to_dict("records")
    alone = trained.predict_proba(customers.astype(str).iloc[3].to_dict(), related={"orders": own})
    np.testing.assert_allclose(alone.iloc[0], together.iloc[3], atol=1e-6)


def test_no_orders_at_all_is_a_count_of_zero(trained, tmp_path):
    customers, orders = shop(30)
    orders[:0].to_csv(tmp_path / "orders.csv", index=False)
    with pytest.warns(UserWarning, match="has no rows"):
        assert len(trained.predict(customers, related=[tmp_path / "orders.csv"])) == 30
    _, values = trained.with_related({"orders": []}).read(rowcast.tables.reading.read_table(customers))
    assert not values[trained.inputs.index("number of orders")].array.any()


@pytest.mark.parametrize(
    ("kept", "word"), [("ordered < '2024-08-01'", "staler"), ("ordered > '2024-10-01'", "shorter")]
)
def test_export_that_covers_less_than_trainings_is_warned_of(trained, kept, word):
    customers, orders = shop(seed=1)
    with pytest.warns(UserWarning, match=f'"orders" is {word} than in training'):
        trained.predict(customers, related={"orders": orders.query(kept)})


def test_what_is_lacking_is_named(trained):
    customers, orders = shop(30)
    with pytest.raises(rowcast.InputError, match='needs related rows: "orders", with "customer_id"'):
        trained.predict(customers)
    with pytest.raises(rowcast.InputError, match='column "ordered" of the related table'):
        trained.predict(customers, related={"orders": orders.drop(columns="ordered")})
    with pytest.raises(rowcast.InputError, match='needs column "as_of"'):
        trained.predict(customers.drop(columns="as_of"), related={"orders": orders})


def test_command_line_takes_sheets_of_a_workbook_and_renamed_files(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    customers, orders = shop(100)
    with pd.ExcelWriter("shop.xlsx") as book:
        customers.to_excel(book, sheet_name="Customers", index=False)
        orders.to_excel(book, sheet_name="Orders", index=False)
    customers.to_csv("new.csv", index=False, date_format="%d/%m/%Y")
    orders.to_csv("may.csv", index=False)
    assert main(["train", "shop.xlsx", "--sheet", "Customers", "--related", "Orders", "--model", "knn", "-o", "m"]) == 0
    assert "Orders.customer_id=main.customer_id@ordered" in capsys.readouterr().out
    assert main(["predict", "m", "new.csv", "--related", "may.csv", "--json"]) == 0
    answers = json.loads(capsys.readouterr().out)["predictions"]
    assert np.mean([one["label"] for one in answers] == customers.lapsed) > 0.8
    assert main(["predict", "m", "new.csv", "--related", "may.csv", "-o", "out.csv"]) == 0
    assert "number of Orders" not in pd.read_csv("out.csv")
    assert main(["predict", "m", "new.csv", "--related", "may.csv", "-o", "may.csv"]) == 2
    assert main(["train", "new.csv", "--related", "may.csv", "--spark", "local", "-o", "m"]) == 2
    assert "not on Spark" in capsys.readouterr().err
