"""What may be asked along with some rows."""

from typing import Annotated

from pydantic import Field, field_validator

from rowcast.settings import Terms

_Column = Annotated[str, Field(max_length=400)]


class Asked(Terms):
    """A term that is given replaces the model's own, for these rows only."""

    reasons: bool = Field(False, description="Add the three values that pushed each answer most.")
    what_if: bool = Field(False, description="For each flagged row, add a small change that lifts the flag.")
    fixed: list[_Column] = Field([], max_length=100, description="Columns that a what-if never changes.")
    top: int | None = Field(None, ge=1, le=10**9, description="Only so many of the likeliest cases, with their rank.")

    @field_validator("fixed", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @property
    def needs_flag(self) -> bool:
        return self.what_if or self.top is not None
