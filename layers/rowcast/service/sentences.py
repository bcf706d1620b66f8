"""Messages over HTTP: in words that name settings as fields, and beside that in parts, for a client's own labels."""

from collections.abc import Iterator
from typing import Self

from pydantic import BaseModel, Field

from rowcast.messages import Message, Part, as_field, spelled

AS_FIELDS = spelled(as_field)


class Said(BaseModel):
    message: str
    settings: list[str] = Field(description="The settings that it names; for an error, those that may mend it.")
    parts: list[Part] = Field(description='The message as pieces of text and {"setting", "value"} objects.')

    @classmethod
    def of(cls, text: str) -> Self:
        message = Message(text)
        return cls(message=message.render(as_field), settings=message.settings, parts=message.to_json())


class Worded(BaseModel):
    """An answer that may hold messages, at any depth. A route returns its `worded()`."""

    sentences: list[Said] = Field([], description="Each text in this answer that names a setting, in parts.")

    def worded(self) -> Self:
        found = [Said.of(message) for message in dict.fromkeys(_messages(self)) if message.settings]
        return self.model_validate(self.model_dump(context=AS_FIELDS) | {"sentences": found}) if found else self


def _messages(value: object) -> Iterator[Message]:
    if isinstance(value, Message):
        yield value
    elif isinstance(value, BaseModel):
        yield from _messages(list(dict(value).values()))
    elif isinstance(value, list):
        for item in value:
            if not isinstance(item, int | float):  # A confusion matrix may have 250,000.
                yield from _messages(item)
