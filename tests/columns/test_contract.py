"""What every column kind must do. A new kind needs an entry in COLUMNS."""

import numpy as np
import pytest
from pydantic import TypeAdapter

from rowcast.columns.base import AnyField, Field
from rowcast.columns.inference import anonymised, type_table
from rowcast.model.explaining import stand_ins
from rowcast.model.readings import readings_of
from rowcast.tables import hashing
from rowcast.tables.columns import Coded
from rowcast.tables.table import Table

ROWS = range(240)
LETTERS = "abcdefghijklmnopqrstuvwxyz"
COLUMNS = {
    "number": [
        [f"{i * 37 % 1000 / 8}" for i in ROWS],
        [f"{i * 1.5:.2f} €".replace(".", ",") if i % 9 else "refused" for i in ROWS],
        [f"{i % 90}%" if i % 7 else f"{i % 90}" for i in ROWS],
        [f"{i * 7}" if i % 50 else "7%" for i in ROWS],
        [f"{i % 2}" if i % 100 else "yes" for i in ROWS],
        [f"{i * 17} g" if i % 3 else f"{i / 50} kg" for i in ROWS],
        [f"{5 + i / 2}" if i % 4 else ["<5", ">200"][i % 8 // 4] for i in ROWS],
        [f"(${i * 31.5:,.2f})" if i % 5 else f"${i * 31.5:,.2f}" for i in ROWS],
    ],
    "date": [
        [f"{1 + i % 28:02}/{1 + i % 12:02}/2024" if i % 11 else "" for i in ROWS],
        [f"{i % 24}:{i % 60:02}" if i % 13 else "0.25" for i in ROWS],
        [f"{23 + i % 2}-{1 + i % 11:02}-{1 + i % 28:02}" for i in ROWS],
        [f"{1 + i % 28} Mar {(30 + i % 75) % 100:02} 9:30" for i in ROWS],
        [f"{40 + i % 20}:{i % 60:02}" if i % 3 else f"1:{i % 20:02}:09" for i in ROWS],
    ],
    "category": [
        [["North", "north ", "South", "", "EAST."][i % 5] for i in ROWS],
        [(LETTERS + LETTERS.upper())[i % 40] for i in ROWS],
        [["Yes", "Y", "no", "N", "true"][i % 5] for i in ROWS],
        [f"{int(i**0.5) ** 2 if i % 3 else i:05}" for i in range(100)] * 3,
        [f"shop-{i % 7 if i % 4 else i}" for i in ROWS],
    ],
    "choices": [
        [";".join(word for bit, word in enumerate(["Email", "Post", "Chat", "Fax"]) if i >> bit & 1) for i in ROWS],
        [str([f"tag {i % 40}", f"tag {i * 7 % 37}", f"rare {i}"][: 2 + (i % 9 == 0)]) for i in ROWS],
    ],
    "tuple": [
        [f"({40 + i * 7 % 100 / 99:.4f}, {-3 - i % 31 / 32})" if i % 9 else "n/a" for i in ROWS],
        [f"{100 + i * 7 % 60}/{60 + i % 40} mmHg" for i in ROWS],
    ],
    "text": [[f"parcel {i % 100} was {['late', 'fine', 'lost'][i % 3]}" if i % 10 else "" for i in ROWS]],
}
CASES = [(kind, cells) for kind, columns in COLUMNS.items() for cells in columns]


@pytest.fixture(params=CASES, ids=lambda case: f"{case[0]} {case[1][1]}")
def typed(request):
    kind, cells = request.param
    (typed,) = type_table(Table(["column"], [Coded.of(cells)], len(cells)))
    assert typed.field.kind == kind
    return anonymised(typed)


def assert_same(one, other):
    np.testing.assert_array_equal(hashing.of_rows([one]), hashing.of_rows([other]))
    np.testing.assert_array_equal(one.blank(), other.blank())
    np.testing.assert_equal(one.bag, other.bag)


def test_every_kind_is_tried():
    assert {kind for kind, cls in Field.kinds().items() if cls.__module__.startswith("rowcast.")} == COLUMNS.keys()


def test_reading_the_training_rows_again_gives_the_training_values_also_after_storing(typed):
    adapter = TypeAdapter(AnyField)
    for field in (typed.field, adapter.validate_json(adapter.dump_json(typed.field))):
        assert_same(field.read(typed.column), typed.values)


def test_a_cell_is_read_alone_as_among_others(typed):
    for row in np.arange(0, 240, 7)[:, None]:
        assert_same(typed.field.read(typed.column.take(row)), typed.values.take(row))


def test_the_typical_and_ordinary_values_are_readable(typed):
    assert typed.field.read(Coded.of([typed.field.typical])).unreadable is None
    assert stand_ins(typed.field).unreadable is None


def test_a_reading_tells_nothing_of_a_rare_value():
    cells = [f"shop-{i % 3}" for i in range(60)] + [f"ann-{i // 2}" for i in range(40)]
    field = anonymised(type_table(Table(["column"], [Coded.of(cells)], 100))[0], hash_rare=True).field
    values = field.read(Coded.of(["SHOP_1", "ann-3", "ann-99", ""]))
    assert readings_of([field], [values]) == [{"column": "shop-1"}, {}, {}, {"column": None}]


def test_any_cell_and_no_cell_can_be_read(typed):
    assert typed.field.read(Coded.of(["", "?!", 1e300, "\u202e\x00"])).blank()[0]
    assert typed.field.read(Coded.of([])).rows == 0
