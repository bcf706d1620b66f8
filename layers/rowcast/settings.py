"""What a user can say about a training run. The command line, Python and HTTP all fill this one record."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, field_validator
from pydantic_core import PydanticCustomError

from rowcast.errors import InputError, listed, quoted
from rowcast.tables.parsing.dates import DateOrder
from rowcast.tables.parsing.numbers import is_money, spelled_number

Method = Literal["auto", "classic", "deep"]
ClassicModel = Literal["knn", "decision_tree", "neural_network", "svm", "naive_bayes"]
_STRUCTURE = re.compile(r"columns|image(:[1-9][0-9]{0,4}x[1-9][0-9]{0,4})?|sequence(:[1-9][0-9]{0,4})?")


def _known_kind(kind: str) -> str:
    from rowcast.columns.base import Field

    if kind not in Field.kinds():
        raise PydanticCustomError("kind", "Use {kinds}", {"kinds": listed(sorted(Field.kinds()), "or", most=20)})
    return kind


Kind = Annotated[str, AfterValidator(_known_kind)]  # Of a column.


@dataclass(frozen=True)
class Placeholder:
    """What stands for a setting's value in the command line's help."""

    name: str


_Column = Annotated[str | None, Placeholder("COLUMN")]
_Name = Annotated[str | None, Placeholder("NAME")]


class Terms(BaseModel):
    """What a user can say about a model's decision rule, in training or afterwards."""

    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True, allow_inf_nan=False)

    cutoff: Annotated[float | None, Placeholder("P")] = Field(
        None, ge=0, le=1, description="Flag rows from this probability of the outcome. Default: from the costs."
    )
    cost: Annotated[float | None, Placeholder("X")] = Field(
        None, ge=0, le=1e15, description="What acting on a row costs."
    )
    gain: Annotated[float | None, Placeholder("Y")] = Field(
        None, ge=1e-9, le=1e15, description="What acting on a true case brings, before the cost."
    )
    success_rate: Annotated[float | None, Placeholder("R")] = Field(
        None, ge=1e-9, le=1, description="The share of true cases in which acting works, from 0 to 1. Default: 1."
    )
    review_below: Annotated[float | None, Placeholder("P")] = Field(
        None, ge=0, le=1, description="Send rows with less confidence than this, and unusual ones, to a person."
    )

    @field_validator("cutoff", "cost", "gain", "success_rate", "review_below", mode="before")
    @classmethod
    def _as_people_write_it(cls, value: object, info: ValidationInfo) -> object:
        """£1,200 and 2,50 € for money, and 30% for a share."""
        if not isinstance(value, str):
            return value
        with suppress(ValueError):
            return float(value)
        is_amount, number = info.field_name in ("cost", "gain"), spelled_number(value)
        if not number or not (not number.unit or (is_money(number.symbol) if is_amount else number.unit == "%")):
            raise PydanticCustomError(
                "term", "Write it like 12.50 or £1,200" if is_amount else "Write it like 0.3 or 30%"
            )
        if number.ambiguous and not ("," in value and is_amount and number.unit in ("", "$", "£")):
            raise PydanticCustomError("term", "Its mark may part thousands or decimals, so write a plain number")
        return float(f"{number.value('.') / (100 if number.unit == '%' else 1):.15g}")

    @classmethod
    def checked(cls, **values: Any) -> Self:
        """Settings from a user's values, of which None means the default; a bad one raises `InputError`."""
        try:
            return cls(**{name: value for name, value in values.items() if value is not None})
        except ValidationError as error:
            fault = error.errors()[0]
            if fault["type"] == "extra_forbidden":
                known = ", ".join(cls.model_fields)
                raise InputError(f"There is no setting {quoted(fault['loc'][0])}. Use: {known}.") from None
            raise InputError(f"{fault['loc'][0]} cannot be {quoted(fault['input'])}. {fault['msg']}.") from None

    @classmethod
    def among(cls, arguments: Mapping[str, Any]) -> Self:
        """From a function's or a command's arguments, of which the others are ignored."""
        return cls.checked(**{name: arguments.get(name) for name in cls.model_fields})

    @property
    def flag_rows(self) -> bool:
        return self.cutoff is not None or self.gain is not None

    @property
    def given(self) -> dict[str, float]:
        return {name: value for name in Terms.model_fields if (value := getattr(self, name)) is not None}

    def replaced_by(self, newer: Mapping[str, float | None]) -> "Terms":
        """None takes a term back. New costs set the cut-off anew, unless one comes with them."""
        has_costs = any(newer.get(name) is not None for name in ("cost", "gain", "success_rate"))
        dropped = {"cutoff": None} if has_costs else {"success_rate": None} if "gain" in newer else {}
        return Terms.checked(**{**self.given, **dropped, **newer})


class Settings(Terms):
    target: _Column = Field(None, description="The column to predict. Default: the last.")
    method: Method = Field(
        "auto", description="auto (the default) blends models, classic trains one, deep is for images and signals."
    )
    model: ClassicModel | None = Field(None, description="One of the five classic models; implies method classic.")
    budget: Annotated[float | None, Placeholder("SECONDS")] = Field(
        None, gt=0, le=86_400, description="The most seconds that training may take."
    )
    seed: Annotated[int, Placeholder("N")] = Field(
        0, ge=0, lt=2**31 - 1000, description="The same table, settings and seed give the same model. Default: 0."
    )
    exclude: Annotated[list[str], Placeholder("COLUMN")] = Field([], description="Columns to leave out.")
    positive: Annotated[str | None, Placeholder("CLASS")] = Field(
        None, description="The outcome that matters most. Rows are ranked and flagged by it."
    )
    audit: Annotated[list[str], Placeholder("COLUMN")] = Field(
        [], max_length=20, description="A column for whose groups to report error rates. It need not be an input."
    )
    sheet: _Name = Field(None, description="The workbook's sheet. Default: the largest.")
    encoding: _Name = Field(None, description="A text file's code page, such as windows-1250. Default: found.")
    group: _Column = Field(None, description="A column, such as a customer id, whose rows belong together.")
    weight: _Column = Field(None, description="The column that says how many cases a row stands for.")
    independent_rows: bool = Field(
        False, description="Each row is a case of its own, however much it resembles others or its neighbours."
    )
    time: _Column = Field(None, description="The column that puts the rows in time order.")
    as_of: _Column = Field(
        None, description="The column that says when each prediction is made. Only earlier related rows count."
    )
    join: Annotated[list[str], Placeholder("TABLE.KEY=TABLE.KEY[@TIME]")] = Field(
        [], description="How a related table joins, such as orders.customer=main.id. Default: found."
    )
    types: Annotated[dict[str, Kind], Placeholder("COLUMN=KIND")] = Field(
        {},
        description="What a column holds, where it is misread: number, date, category, choices, tuple or text.",
    )
    date_order: DateOrder | None = Field(None, description="How to read 01/02/24, where no date in the file shows.")
    select_features: bool | None = Field(
        None, description="Search for the fewest columns that do as well. Default: for deep, and where it pays."
    )
    text_model: Annotated[str | None, Placeholder("NAME|FOLDER|none")] = Field(
        None,
        min_length=1,
        description="The pretrained sentence encoder for free text; none learns from words and letters alone.",
    )
    structure: Annotated[str | None, Placeholder("KIND")] = Field(
        None, description="For deep: columns, image, image:HEIGHTxWIDTH, sequence or sequence:CHANNELS. Default: found."
    )

    @field_validator("structure")
    @classmethod
    def _known_structure(cls, value: str | None) -> str | None:
        if value is not None and not _STRUCTURE.fullmatch(value):
            raise PydanticCustomError("structure", "Use columns, image, image:28x28, sequence or sequence:6")
        return value

    @field_validator("text_model", mode="before")
    @classmethod
    def _path_is_text(cls, value: object) -> object:
        return str(value) if isinstance(value, PurePath) else value

    @field_validator("join", "exclude", "audit", mode="before")
    @classmethod
    def _one_name_is_a_list(cls, value: object) -> object:
        return [value] if isinstance(value, str) else value

    @field_validator("positive", mode="before")
    @classmethod
    def _boolean_is_a_label(cls, value: object) -> object:
        return str(value) if isinstance(value, bool) else value

    @property
    def chosen_method(self) -> Method:
        return "classic" if self.model else self.method
