import pickle
import shlex

import pytest
from pydantic import BaseModel

from rowcast.errors import InputError
from rowcast.messages import AS_PARTS, Message, Sentence, Setting, as_field, as_keyword, as_option, spelled


@pytest.mark.parametrize(
    ("setting", "option", "keyword", "field"),
    [
        (Setting("date_order", "dmy"), "--date-order dmy", 'date_order="dmy"', '"date_order": "dmy"'),
        (
            Setting("exclude", ["a", "b c"]),
            '--exclude "a" --exclude "b c"',
            'exclude=["a", "b c"]',
            '"exclude": ["a", "b c"]',
        ),
        (Setting("types", {"zip": "text"}), '--type "zip=text"', 'types={"zip": "text"}', '"types": {"zip": "text"}'),
        (
            Setting("select_features", False),
            "--no-select-features",
            "select_features=False",
            '"select_features": false',
        ),
        (Setting("sheet"), "--sheet", "sheet=", '"sheet"'),
    ],
)
def test_each_interface_spells_a_setting_its_own_way(setting, option, keyword, field):
    assert [spell(setting) for spell in (as_option, as_keyword, as_field)] == [option, keyword, field]


@pytest.mark.parametrize("name", ["$(date)", 'a "b"', "it's `x`", "a --target b"])
def test_a_column_s_name_stays_a_name_in_a_terminal(name):
    option = as_option(Setting("group", name))
    assert shlex.split(option) == ["--group", name]
    assert "$" not in name or option.endswith(f"'{name}'")


def test_a_message_survives_storing_and_pickling():
    class Notes(BaseModel):
        notes: list[Sentence]

    message = Message("Use ", Setting("seed", 3), ".")
    stored = Notes(notes=[message, "Plain --words."]).model_dump_json(context=AS_PARTS)
    shown = Notes.model_validate_json(stored).model_dump(context=spelled(as_option))
    assert shown == {"notes": ["Use --seed 3.", "Plain --words."]}
    error = pickle.loads(pickle.dumps(InputError("Hm. ", message)))
    assert (str(error), error.message.settings) == ("Hm. Use seed=3.", ["seed"])
