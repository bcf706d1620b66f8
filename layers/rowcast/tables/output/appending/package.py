"""The zip that an xlsx file is: finding its parts by their relationships, and copying it with some of them changed.

Parts are handled as Latin-1 text, which maps bytes to characters one to one, and what is added to them is ASCII. So
whatever is not changed stays the same bytes.
"""

import io
import posixpath
import re
import shutil
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import BinaryIO, NamedTuple, TextIO
from urllib.parse import unquote
from xml.etree import ElementTree

from rowcast.tables.output.appending.markup import unescaped

CONTENT_TYPES = "[Content_Types].xml"
_COMPRESSION = 4  # Nearly as small as zlib's usual 6, in well under half the time.


class Relationship(NamedTuple):
    kind: str  # The last word of its type, such as "worksheet".
    part: str


class Package:
    """Raises KeyError for a part that is not there, and ElementTree.ParseError for one that is no XML."""

    def __init__(self, path: Path) -> None:
        self._archive = zipfile.ZipFile(path)
        self._entries = {_key(entry.filename): entry for entry in self._archive.infolist() if not entry.is_dir()}

    def close(self) -> None:
        self._archive.close()

    def open(self, part: str) -> TextIO:
        return io.TextIOWrapper(self._archive.open(self._entries[_key(part)]), "latin-1", newline="")

    def read(self, part: str) -> str:
        with self.open(part) as stream:
            return stream.read()

    def parse(self, part: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(self._entries[_key(part)]))

    def size(self, part: str) -> int:
        return self._entries[_key(part)].file_size

    def relationships(self, part: str) -> dict[str, Relationship]:
        """By id. Those of the package itself are those of the part with no name."""
        if _key(relationships_part(part)) not in self._entries:
            return {}
        folder = posixpath.join("/", posixpath.dirname(part))
        return {
            one.attrib["Id"]: Relationship(
                one.attrib["Type"].rpartition("/")[2],
                posixpath.normpath(posixpath.join(folder, one.attrib["Target"].replace("\\", "/"))),
            )
            for one in self.parse(relationships_part(part))
            if one.get("TargetMode") != "External"
        }

    def related(self, part: str, kind: str) -> list[str]:
        return [one.part for one in self.relationships(part).values() if one.kind == kind]

    def sheet_part(self, book: str, name: str) -> str:
        """The part that holds a sheet of the workbook whose main part is `book`."""
        for sheet in self.parse(book).iterfind("{*}sheets/{*}sheet"):
            if name in (sheet.attrib["name"], unescaped(sheet.attrib["name"])):
                ids = [value for attribute, value in sheet.items() if attribute.endswith("}id")]
                return self.relationships(book)["".join(ids)].part
        raise KeyError(name)

    def copy(self, file: BinaryIO, changed: Mapping[str, Iterable[str] | None], largest: int) -> None:
        """`changed` gives some parts new text, in pieces, or drops them. None of them exceeds `largest` bytes."""
        changed = {_key(part): pieces for part, pieces in changed.items()}
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=_COMPRESSION) as result:
            for key, entry in self._entries.items():
                if key not in changed:
                    with self._archive.open(entry) as old, result.open(entry.filename, "w") as new:
                        shutil.copyfileobj(old, new)
                elif (pieces := changed[key]) is not None:
                    # Older spreadsheets cannot open Zip64, so it is used only where it may be needed.
                    with result.open(entry.filename, "w", force_zip64=largest > zipfile.ZIP64_LIMIT) as new:
                        new.writelines(piece.encode("latin-1") for piece in pieces)


def relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _key(part: str) -> str:
    """Parts' names are URIs in which case does not count."""
    return re.sub(r"\\", "/", unquote(part)).lstrip("/").lower()
