"""The model file: a zip of a JSON manifest, ONNX graphs and plain arrays. Nothing in it is code or a pickle."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Annotated, BinaryIO, Self

import numpy as np
from pydantic import BaseModel, BeforeValidator, model_validator

from rowcast import limits
from rowcast.columns.base import AnyField, Field
from rowcast.columns.category import CategoryField
from rowcast.columns.number import NumberField
from rowcast.columns.spelling import settled
from rowcast.errors import InputError, quoted
from rowcast.features.base import TableFeature
from rowcast.features.encoding import Encoding
from rowcast.features.text import TextScores
from rowcast.messages import AS_PARTS
from rowcast.model.amounts.report import AmountReport, AnyReport, of_classes
from rowcast.model.amounts.scale import Ranges
from rowcast.model.decisions.deciding import ruled, under
from rowcast.model.migrations import FORMAT, upgraded
from rowcast.model.overlap import RowFilter
from rowcast.model.report import Report
from rowcast.model.sentence_encoder import SentenceEncoder
from rowcast.related.recipe import Recipe
from rowcast.settings import Settings, Terms
from rowcast.tables.columns import Floats
from rowcast.tables.table import Table
from rowcast.tables.values import Values

_MANIFEST, _FILTER = "manifest.json", "rows.bloom"
_ENCODER, _TOKENIZER = "encoder/model.onnx", "encoder/tokenizer.json"


class Manifest(BaseModel):
    format: int = FORMAT
    data_hash: str
    settings: Settings
    portfolio: list[str]  # What was tried; `report.members` has each one's weight.
    contains_training_rows: bool
    target: Annotated[CategoryField | NumberField, BeforeValidator(Field.of_stored)]
    ranges: Ranges | None = None  # For an amount.
    fields: list[AnyField]
    repeats: list[str] = []  # Names that the training table also had more than once.
    recipe: Recipe | None = None  # How some of the fields are made from related tables.
    encoding: Encoding
    averages_unknown: bool = True  # See `Predictor`.
    learned_rows: RowFilter | None = None
    report: AnyReport

    @property
    def classes(self) -> list[str]:
        """In the order of the graph's output. An amount has none."""
        return self.target.categories if isinstance(self.target, CategoryField) else []

    def truth_in(self, table: Table, position: int) -> Values:
        """The true outcomes in that column, which is read by its own file's decimal mark."""
        [target] = settled([self.target], [position], table)
        return target.read(table.columns[position])

    def class_report(self, what: str = "This") -> Report:
        return of_classes(self.report, what)

    @model_validator(mode="after")
    def _report_fits(self) -> Self:
        if {column.name for column in self.report.columns} != {field.name for field in self.fields}:
            raise ValueError("The report is of other columns.")
        if len({isinstance(self.report, AmountReport), isinstance(self.target, NumberField), bool(self.ranges)}) > 1:
            raise ValueError("The report is of another task.")
        if isinstance(self.report, AmountReport):
            return self
        if self.report.ranking and self.report.ranking.positive not in self.classes:
            raise ValueError("The report is of other classes.")
        if self.report.rule.positive not in (None, *self.classes):
            raise ValueError("The rule is for another class.")
        if self.report.decision is None:
            self.report = under(self.report, self.settings)
        return self


@dataclass(frozen=True)
class Contents:
    manifest: Manifest
    graph: bytes  # float32 `x` (rows, columns) to float32 `probabilities` (rows, classes); see also `AmountPredictor`.

    @property
    def parts(self) -> dict[str, bytes]:
        """The entries that hold weights."""
        encoding = self.manifest.encoding
        parts = {f"features/{index}.f32": table.astype("<f4").tobytes() for index, table in encoding.tables.items()}
        for _, text in encoding.of_type(TextScores):
            if text.uses_encoder:
                assert isinstance(text.encoder, SentenceEncoder)
                parts[_ENCODER], parts[_TOKENIZER] = text.encoder.graph, text.encoder.tokenizer
        return {"model.onnx": self.graph, **parts}

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.parts.values()))

    def under(self, terms: Terms) -> Self:
        """With these terms in place of its rule's."""
        report = ruled(self.manifest.report, terms)
        return replace(self, manifest=self.manifest.model_copy(update={"report": report}))


def write_archive(contents: Contents, file: BinaryIO) -> None:
    manifest, entries = contents.manifest, contents.parts
    if manifest.learned_rows:
        entries[_FILTER] = manifest.learned_rows.bits.tobytes()
    _write(manifest, entries, file)


def read_archive(data: bytes, name: str) -> Contents:
    with _opened(data, name) as (manifest, entries):
        return _contents(manifest, entries)


def read_manifest(data: bytes, name: str) -> Manifest:
    """Enough to read columns as the model does, with no library that runs a graph."""
    with _opened(data, name) as (manifest, _):
        return manifest


def copy_under(terms: Terms, data: bytes, name: str, file: BinaryIO) -> None:
    """The model file with these terms in its rule. Its graphs are not opened, so no library that runs one is needed."""
    with _opened(data, name) as (manifest, entries):
        manifest.report = ruled(manifest.report, terms)
    _write(manifest, entries, file)


def _write(manifest: Manifest, entries: Mapping[str, bytes], file: BinaryIO) -> None:
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in {_MANIFEST: manifest.model_dump_json(context=AS_PARTS).encode(), **entries}.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[tuple[Manifest, Mapping[str, bytes]]]:
    """In today's format. A fault in the block, too, means that the file is damaged."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
            limits.check_unpacked(quoted(name), len(data), unpacked, limits.MODEL_UNPACKED_BYTES)
            stored = json.loads(archive.read(_MANIFEST))
            if stored["format"] > FORMAT:
                raise InputError(
                    f"{quoted(name)} has model format {stored['format']}, from a newer Rowcast; this one reads up to "
                    f"format {FORMAT}. Upgrade Rowcast to open it."
                )
            stored, entries = upgraded(
                stored, {one: archive.read(one) for one in archive.namelist() if one != _MANIFEST}
            )
        yield Manifest.model_validate(stored), entries
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, RuntimeError, OSError):
        raise damaged(name) from None


def _contents(manifest: Manifest, entries: Mapping[str, bytes]) -> Contents:
    tables: dict[int, Floats] = {
        index: np.frombuffer(entries[f"features/{index}.f32"], "<f4")
        for index, _ in manifest.encoding.of_type(TableFeature)
    }
    manifest.encoding = manifest.encoding.with_tables(tables)
    for _, text in manifest.encoding.of_type(TextScores):
        if text.uses_encoder:
            text.encoder = SentenceEncoder(entries[_ENCODER], entries[_TOKENIZER])
    if manifest.learned_rows:
        manifest.learned_rows.bits = np.frombuffer(entries[_FILTER], np.uint8).reshape(manifest.learned_rows.size)
    return Contents(manifest, entries["model.onnx"])


def damaged(name: str) -> InputError:
    return InputError(f"{quoted(name)} is damaged, or is not a Rowcast model file. Copy it again, or train again.")
