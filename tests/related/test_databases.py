import json
import sqlite3
import traceback
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import rowcast
from rowcast import Database, InputError
from rowcast.cli.main import main
from rowcast.history.store import LocalHistory
from rowcast.tables.formats import sqlite
from rowcast.tables.reading import read_table
from tests.related import postgres
from tests.related.shop import shop


def cells(source):
    table = read_table(source)
    return {name: column.coded().cells() for name, column in zip(table.names, table.columns, strict=True)}


@pytest.fixture
def shop_db(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    customers, orders = shop(100)
    with closing(sqlite3.connect("shop.db")) as database:
        customers.to_sql("customers", database, index=False)
        orders.to_sql("order", database, index=False)


@pytest.fixture(scope="module")
def server():
    if not postgres.programs():
        pytest.skip("PostgreSQL is not installed")
    with postgres.served() as both:
        yield both


def test_sqlite_file_trains_and_predicts_with_its_other_tables(shop_db, capsys):
    given = ["--table", "customers", "--related", "order"]
    assert main(["train", "shop.db", *given, "--model", "knn", "-o", "m", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["joins"][0]["table"] == "order"
    assert main(["predict", "m", "sqlite:///shop.db", *given, "-o", "out.csv"]) == 0
    assert len(pd.read_csv("out.csv")) == 100
    assert main(["predict", "m", "sqlite:///shop.db", *given, "-o", "shop.db"]) == 2


def test_tables_are_listed_if_none_is_named_and_a_mistyped_path_makes_no_file(shop_db):
    with pytest.raises(InputError, match=r'several tables. Choose "customers" or "order"'):
        rowcast.scan("shop.db")
    with pytest.raises(InputError, match=r'no file "shpo.db"'):
        rowcast.scan("sqlite:///shpo.db")
    with pytest.raises(InputError, match="There is no table"):
        rowcast.scan(Database("shop.db", table='order"; drop table customers; --'))
    assert [path.name for path in Path().glob("*.db")] == ["shop.db"]


def test_sqlite_cells_keep_their_digits_names_and_signs(shop_db):
    query = "select 1730418265904117001 a, null a, 'x%' like '%x%' b union all select null, 0.5, 2"
    assert cells(Database("shop.db", query=query)) == {
        "a": ["1730418265904117001", ""],
        "a (2)": ["", 0.5],
        "b": [1, 2],
    }
    with pytest.raises(InputError, match="no rows"):
        rowcast.scan("shop.db", query="select * from customers where 0")


@pytest.mark.parametrize("query", ["delete from customers", "vacuum into 'copy.db'", "attach 'copy.db' as c"])
def test_sqlite_is_only_read(shop_db, query):
    before = Path("shop.db").read_bytes()
    with pytest.raises(InputError, match="only reads"):
        rowcast.scan("shop.db", query=query)
    assert Path("shop.db").read_bytes() == before and not Path("copy.db").exists()


def test_endless_view_is_given_up(shop_db, monkeypatch):
    monkeypatch.setattr(sqlite, "_LEAST_STEPS", 0)
    endless = "with recursive c(x) as (select 1 union all select x + 1 from c) select max(x) from c"
    with pytest.raises(InputError, match="far more work"):
        rowcast.scan("shop.db", query=endless)


def test_postgres_types_arrive_as_a_spreadsheet_would_have_them(server):
    url, sql = server
    uuid = "0b6f6a3e-8f0c-4d0e-9a55-3a3c1f0e7b11"
    sql(f"""
        create type mood as enum ('calm');
        create table "order" (n numeric, id numeric(20), big bigint, at timestamptz, d date, u uuid, m mood, a int[],
            b boolean, cost money);
        insert into "order" values (null, null, null, 'infinity', null, null, null, null, null, null),
            (1.234, 1730418265904117001, 1730418265904117003, '2024-03-01 12:00+02', '2024-03-01', '{uuid}', 'calm',
            '{{1,2}}', true, 1234.5)""")
    found = cells(Database(url, table="order"))
    assert all(blank == "" for blank, _ in found.values())
    assert [value for _, value in found.values()] == [
        *(1.234, "1730418265904117001", "1730418265904117003", "2024-03-01 10:00:00+00:00", "2024-03-01", uuid),
        *("calm", "{1,2}", "True", 1234.5),
    ]
    query = "select 1 as a, 2 as a where 'x' like '%x%'; -- a remark"
    assert cells(Database(url, query=query)) == {"a": [1], "a (2)": [2]}


@pytest.mark.parametrize(
    "query", ["delete from kept returning *", "select nextval('next')", "select 1; drop table kept"]
)
def test_postgres_is_only_read(server, query):
    url, sql = server
    sql("create table if not exists kept as select 1 x; create sequence if not exists next")
    with pytest.raises(InputError, match="SELECT statement"):
        rowcast.scan(url, query=query)
    assert sql("select count(*), (select is_called from next) from kept") == "1|f\n"


def test_no_password_reaches_the_model_the_history_or_a_message(server, tmp_path, capsys):
    url, sql = server
    sql("create table people as select i % 17 as age, i % 17 > 8 as old from generate_series(1, 90) i")
    pasted = f"postgresql+psycopg://ann:{postgres.PASSWORD}@{url.rpartition('@')[2]}"
    model = tmp_path / "m"
    assert main(["train", pasted, "--table", "people", "--model", "knn", "-o", str(model)]) == 0
    assert main(["predict", str(model), url, "--query", "select 3 as age"]) == 0
    for arguments in (["scan", "a.csv", url], ["predict", url, "a.csv"], ["scan", url.replace("postgresql", "mysql")]):
        assert main(arguments) == 2
    with pytest.raises(InputError, match="refused the user name or password") as raised:
        rowcast.scan(url.replace("word", "wrong"), query="select 1")
    told = [*capsys.readouterr(), *traceback.format_exception_only(raised.value), repr(Database(url))]
    assert raised.value.__context__ is None
    with zipfile.ZipFile(model) as archive:
        assert "s3cr" not in "".join(
            [*told, archive.read("manifest.json").decode(), LocalHistory().path.read_bytes().decode("latin1")]
        )


def test_damaged_name_in_a_sqlite_file_is_a_clear_error(tmp_path):
    path = tmp_path / "shop.db"
    with closing(sqlite3.connect(path)) as connection:
        shop(20)[0].to_sql("customers", connection, index=False)
    path.write_bytes(path.read_bytes().replace(b"region", b"regi\xd9n"))
    with pytest.raises(InputError, match="damaged"):
        read_table(path)
