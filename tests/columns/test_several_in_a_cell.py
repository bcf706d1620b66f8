"""Ticked choices, and several numbers in one cell."""

import numpy as np
import pytest

import rowcast
from rowcast.tables.columns import Coded

OPTIONS = ["Email", "Phone", "Post", "Social media (X, Y)", "Video call"]
DRAWS = np.random.default_rng(0).integers(10, 90, (200, 3)).tolist()


def ticked(count, seed=0):
    random = np.random.default_rng(seed)
    return [[OPTIONS[i] for i in sorted(random.choice(5, random.choice(count), replace=False))] for _ in range(200)]


@pytest.mark.parametrize("join", [";".join, ", ".join, " | ".join, "\n".join, "/".join, " & ".join, str])
def test_choices_are_found_however_they_are_listed(field_of, join):
    field = field_of(list(map(join, ticked([1, 2, 3]))))
    assert sorted(field.choices) == OPTIONS
    for cell in (join(["Post", "Email"]), "email,POST", "Post; Email; Post"):
        assert field.reading(field.read(Coded.of([cell]))) in ("Email and Post", "Post and Email")


def test_a_rare_choice_is_not_stored_and_the_others_of_its_cell_count(field_of):
    field = field_of([*map(";".join, ticked([1, 2])), *["Email;Other: ask Ann"] * 4])
    assert "Ann" not in field.model_dump_json()
    values = field.read(Coded.of(["Email;Other: ask Ann"]))
    assert field.reading(values) == "Email"
    assert field.unusual(values)[0][0].all()


def test_combinations_that_training_never_had_are_answered():
    def rows(lists):
        return [{"how": ";".join(one), "kind": "new" if "Video call" in one else "old"} for one in lists]

    model = rowcast.Model.from_bytes(rowcast.train(rows(ticked([1, 2]))).to_bytes())
    new = rows(ticked([3], 1))
    assert model.predict(new) == [row["kind"] for row in new]


@pytest.mark.parametrize(
    ("spelling", "cell", "numbers"),
    [
        ("({}.5, -{}.25)", "40.1,-3.7", [40.1, -3.7]),
        ("{},5; {},25", "40,1; 3,7", [40.1, 3.7]),
        ("POINT (-{}.5 {}.1)", "POINT(-3.5 -4.5)", [-3.5, -4.5]),
        ("{}°{}'N {}°10'W", "40°30'S 3°15'0\"W", [-40.5, -3.25]),
        ("{}.1 N, {}.2 E", "-4.5, 7", [-4.5, 7]),
        ('{{"lat": {}.1, "lon": {}.2}}', "(1, 2)", [1, 2]),
        ("1{}/{}", "120 / 80 mmHg", [120, 80, 1.5]),
        ("{}x{}x{} cm", "100 × 200 × 300 mm", [10, 20, 30, 6000]),
        ("{} of 1{}", "3 out of 4", [3, 4, 0.75]),
        ("${}k - $1{}k", "$50k-$70k", [50_000, 70_000, -20_000]),
        ("{}-{}", "21 - 19", [21, 19, 2]),
        ("[{}, {}, {}]", "[1,2,3]", [1, 2, 3]),
    ],
)
def test_each_number_of_a_cell_is_read(field_of, spelling, cell, numbers):
    field = field_of([spelling.format(*draw) for draw in DRAWS])
    assert field.kind == "tuple"
    assert field.read(Coded.of([cell])).parts[0].tolist() == numbers
    assert field.read(Coded.of([field.typical, "7", ""])).unreadable.tolist() == [False, True, False]


def test_no_rows_place_is_stored(field_of):
    places = np.random.default_rng(0).uniform(40, 41, (200, 2)).round(5)
    stored = field_of([f"{a}, {b}" for a, b in places]).model_dump_json()
    assert not [number for number in places.ravel() if f"{number:.5f}" in stored]


@pytest.mark.parametrize(
    "cells",
    [
        [f"Town{a}, State{a % 5}" for a, _, _ in DRAWS],
        [f"Smith{a % 9}, Ann{b % 9}" for a, b, _ in DRAWS],
        [f"the box was {a % 6}, it came on day {b % 6}, the box was {c % 6}" for a, b, c in DRAWS],
        [f"2{a}-{b}1-{c}42" for a, b, c in DRAWS],
        [f"5{a}-{b}{c}" for a, b, c in DRAWS],
        [f"2{a} 5{b} {c}42" for a, b, c in DRAWS],
        [f"10.{a}.{b}.{c}" for a, b, c in DRAWS],
        [f"2024/{i + 100}" for i in range(200)],
        [f"{400 + i // 3}-{1 + i % 3}" for i in range(200)],
        [f"{a // 5 * 5}-{a // 5 * 5 + 4}" for a, _, _ in DRAWS],
        ["1920x1080", "1280x720", "800x600"] * 20,
    ],
    ids=lambda cells: cells[0],
)
def test_names_sentences_codes_and_bands_are_neither(field_of, cells):
    assert field_of(cells).kind in ("category", "text")
