"""The model file: a zip of a JSON manifest, an ONNX graph and plain arrays. Nothing in it is code or a pickle."""

import io
import json
import zipfile
import zlib
from dataclasses import dataclass
from typing import BinaryIO, Self

import numpy as np
from pydantic import BaseModel, model_validator

from rowcast import limits
from rowcast.errors import InputError, quoted
from rowcast.messages import AS_PARTS
from rowcast.model.encoding import Encoding
from rowcast.model.migrations import FORMAT, upgraded
from rowcast.model.report import Report
from rowcast.settings import Settings
from rowcast.tables.columns import Floats
from rowcast.tables.fields import Field


class Manifest(BaseModel):
    format: int = FORMAT
    data_hash: str
    settings: Settings
    portfolio: list[str]  # What was tried; `report.members` has each one's weight.
    contains_training_rows: bool
    target: Field  # Its categories are the classes, in the order of the graph's output.
    fields: list[Field]
    repeats: list[str] = []  # Names that the training table also had more than once.
    encoding: Encoding
    report: Report

    @model_validator(mode="after")
    def _report_fits(self) -> Self:
        if {column.name for column in self.report.columns} != {field.name for field in self.fields}:
            raise ValueError("The report is of other columns.")
        if self.report.ranking and self.report.ranking.positive not in self.target.categories:
            raise ValueError("The report is of other classes.")
        return self


@dataclass(frozen=True)
class Contents:
    manifest: Manifest
    graph: bytes  # float32 `x` (rows, columns) to float32 `probabilities` (rows, classes).
    evidence: dict[int, Floats]


def write_archive(contents: Contents, file: BinaryIO) -> None:
    parts = {
        "manifest.json": contents.manifest.model_dump_json(context=AS_PARTS).encode(),
        "model.onnx": contents.graph,
    }
    for field, table in contents.evidence.items():
        parts[f"evidence/{field}.f32"] = table.astype("<f4").tobytes()
    with zipfile.ZipFile(file, "w") as archive:
        for name, data in parts.items():
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED, compresslevel=1)


def read_archive(data: bytes, name: str) -> Contents:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
            limits.check_unpacked(quoted(name), len(data), unpacked, limits.MODEL_UNPACKED_BYTES)
            stored = json.loads(archive.read("manifest.json"))
            if stored["format"] > FORMAT:
                raise InputError(
                    f"{quoted(name)} has model format {stored['format']}, from a newer Rowcast; this one reads up to "
                    f"format {FORMAT}. Upgrade Rowcast to open it."
                )
            manifest = Manifest.model_validate(upgraded(stored))
            evidence: dict[int, Floats] = {
                items.field: np.frombuffer(archive.read(f"evidence/{items.field}.f32"), "<f4").reshape(
                    items.count + 1, len(items.evidence)
                )
                for items in manifest.encoding.items
                if items.evidence
            }
            return Contents(manifest, archive.read("model.onnx"), evidence)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, TypeError, EOFError, RuntimeError, OSError):
        raise damaged(name) from None


def damaged(name: str) -> InputError:
    return InputError(f"{quoted(name)} is damaged, or is not a Rowcast model file. Copy it again, or train again.")
