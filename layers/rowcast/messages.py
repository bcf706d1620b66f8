"""Sentences that name settings. Each interface spells a setting its own way, so a message carries them as data.

>>> advice = Message("Train again with ", Setting("exclude", ["refund"]), ".")
>>> print(advice)
Train again with exclude=["refund"].
>>> print(advice.render(as_option))
Train again with --exclude "refund".
"""

import json
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple, Self

if TYPE_CHECKING:
    from pydantic_core import core_schema

Part = str | dict[str, Any]  # As JSON: words, or {"setting": name, "value": value}.


class Setting(NamedTuple):
    name: str  # As in Python and over HTTP.
    value: Any = None  # Anything that JSON can hold. None names the setting alone.


Spelling = Callable[[Setting], str]


def as_keyword(setting: Setting) -> str:
    name, value = setting
    return f"{name}={'' if value is None else value if isinstance(value, bool) else _json(value)}"


def as_field(setting: Setting) -> str:
    return _json(setting.name) + ("" if setting.value is None else f": {_json(setting.value)}")


def option_of(name: str) -> str:
    return "--type" if name == "types" else "--" + name.replace("_", "-")


def as_option(setting: Setting) -> str:
    option, value = option_of(setting.name), setting.value
    if value is None or isinstance(value, bool):
        return f"--no-{option[2:]}" if value is False else option
    if isinstance(value, dict):
        value = [f"{name}={one}" for name, one in value.items()]
    if isinstance(value, list):
        return " ".join(f"{option} {_shell_quoted(one)}" for one in value)
    is_word = not isinstance(value, str) or value.replace("-", "_").isidentifier()
    return f"{option} {value if is_word else _shell_quoted(value)}"


class Message(str):
    """A string, in Python's spelling, that remembers which of its parts are settings."""

    parts: tuple[str | Setting, ...]
    discreet: str | None = None  # If it quotes a cell that few rows hold, the wording that a model may keep.

    def __new__(cls, *parts: str | Setting) -> Self:
        flat = tuple(one for part in parts for one in (part.parts if isinstance(part, Message) else [part]) if one)
        message = super().__new__(cls, _rendered(flat, as_keyword))
        message.parts = flat
        return message

    def __getnewargs__(self) -> tuple[Any, ...]:
        return self.parts

    @classmethod
    def from_json(cls, stored: str | Iterable[Part]) -> Self:
        if isinstance(stored, str):
            return cls(stored)
        return cls(*(part if isinstance(part, str) else Setting(part["setting"], part.get("value")) for part in stored))

    @property
    def settings(self) -> list[str]:
        return list(dict.fromkeys(part.name for part in self.parts if isinstance(part, Setting)))

    def to_json(self) -> list[Part]:
        return [part if isinstance(part, str) else {"setting": part.name, "value": part.value} for part in self.parts]

    def render(self, spelling: Spelling) -> str:
        return _rendered(self.parts, spelling)

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> "core_schema.CoreSchema":
        from pydantic_core import core_schema

        def dump(text: str, info: core_schema.SerializationInfo[Any]) -> str | list[Part]:
            message, spelling = cls(text), (info.context or {}).get("spelling", as_keyword)
            if spelling is None and message.settings:
                return message.to_json()
            return message.render(spelling or as_keyword)

        return core_schema.no_info_plain_validator_function(
            cls.from_json, serialization=core_schema.plain_serializer_function_ser_schema(dump, info_arg=True)
        )

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: object) -> dict[str, str]:
        return {"type": "string"}


# For a field of a pydantic model that may hold a message. It is dumped in the spelling that the context names, such as
# `spelled(as_option)`; or with `AS_PARTS` to store it, from which it is read back whole.
Sentence = Annotated[str, Message]


def discreetly(text: str) -> str:
    return (isinstance(text, Message) and text.discreet) or text


def spelled(spelling: Spelling) -> dict[str, Spelling]:
    """The context for pydantic's `model_dump` and `model_dump_json`."""
    return {"spelling": spelling}


AS_PARTS = {"spelling": None}


def _rendered(parts: Iterable[str | Setting], spelling: Spelling) -> str:
    return "".join(spelling(part) if isinstance(part, Setting) else part for part in parts)


def _json(value: object) -> str:
    return _printable(json.dumps(value, ensure_ascii=False))


def _shell_quoted(text: str) -> str:
    """People paste these into a terminal, where a column's name must stay a name."""
    text = _printable(text)
    return f'"{text}"' if not set(text) & set('"$`\\!') else "'" + text.replace("'", "'\\''") + "'"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
