"""What is stored about a model's health, and what its callers say and are told."""

import datetime
import time
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat
from pydantic_core import PydanticCustomError

KEPT_DAYS = 400
DAY_SECONDS = 86_400
_EPOCH = datetime.date(1970, 1, 1)


def day_number(date: datetime.date | None) -> int:
    """Days since 1970. None is today, in UTC."""
    return int(time.time() // DAY_SECONDS) if date is None else (date - _EPOCH).days


def _not_to_come(date: datetime.date) -> datetime.date:
    if not 0 < day_number(date) <= day_number(None) + 1:
        raise PydanticCustomError("date", "Use today or an earlier day")
    return date


PastDate = Annotated[datetime.date, AfterValidator(_not_to_come)]
RowId = Annotated[str, Field(min_length=1, max_length=200)] | int


class Reporting(BaseModel):
    """What holds for all the outcomes of one request or file."""

    model_config = ConfigDict(extra="forbid")

    date: PastDate | None = Field(None, description="Each outcome settles its id's last answer up to this day.")
    rest: Annotated[str, Field(max_length=200)] | int | FiniteFloat | None = Field(
        None, description="The outcome of every other answer of those months that still has none."
    )


class OutcomeFile(Reporting):
    id_column: str | None = Field(None, max_length=255, description="Default: found.")
    sheet: str | None = Field(None, max_length=255)
    encoding: str | None = Field(None, max_length=40, description="A text file's code page. Default: found.")


class Taken(BaseModel):
    """What became of the outcomes that were sent."""

    matched: int
    unknown_ids: int  # No answer is remembered for them.
    unknown_outcomes: int  # Blank, or none of the model's classes and no amount, such as "pending".
    rest: int = 0  # The further answers that `rest` settled.
    notes: list[str] = []
