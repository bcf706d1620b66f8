"""The documents that steps write for people to look at: a table's preview, and a model's form."""

from typing import Literal

from pydantic import BaseModel

from rowcast.messages import Sentence
from rowcast.model.amounts.report import Unit
from rowcast.service.sentences import Worded
from rowcast.settings import Kind


class PreviewColumn(BaseModel):
    name: str
    kind: Kind | None  # None where it cannot be read until the user says more, as with ambiguous dates.
    detected: Kind | None = None  # For the target: what it would be read as, were it an input.
    role: Literal["input", "target", "excluded"]
    reason: Sentence | None
    values: list[str]


class Preview(Worded):
    target: str | None
    rows: int
    exact: bool
    sheet: str | None
    sheets: list[str]
    column_count: int
    columns: list[PreviewColumn]
    first_rows: list[list[str]]
    absent: list[str] = []  # The names in `exclude` and `types` that no column has.


class FormField(BaseModel):
    name: str
    kind: str
    importance: float
    typical: str
    filled: float
    is_summary: bool = False  # Whether it can be worked out from related rows.
    unit: str = ""
    decimal: str = "."
    usual: tuple[str, str] | None = None
    range: tuple[str, str] | None = None
    written_typical: str = ""  # As `typical` and `usual`, but spelled as in the training table.
    written_usual: tuple[str, str] | None = None
    categories: list[str] = []
    separator: str = ""  # Between categories, where a cell may hold several.
    ordered: bool = False  # Whether the categories have an order of their own, and are in it.


class Form(BaseModel):
    target: str
    classes: list[str]
    positive: str | None
    cutoff: float | None
    unit: Unit | None = None  # Of an amount, which has no classes.
    fields: list[FormField]
    related: dict[str, list[str]] = {}  # The columns that are needed of each related table.
    related_by: list[str] = []  # The columns by which a row finds its related rows.
