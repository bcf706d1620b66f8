"""Classifying a whole file as a stream, in flat memory."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from rowcast.errors import InputError, quoted
from rowcast.files import PathLike, atomic_write, check_destination, existing_file
from rowcast.model.predictions import Predictions
from rowcast.model.summary import FileSummary, Tally
from rowcast.tables.output.appending.parts import Part
from rowcast.tables.output.appending.writing import write_appended
from rowcast.tables.output.writing import Format, format_of
from rowcast.tables.reading import stream_file
from rowcast.tables.table import Origin, Table

if TYPE_CHECKING:
    from rowcast.model.model import Model


def _ignore(*_: object) -> None:
    pass


class FileClassifier:
    """Go through `parts()`, or call `write()` or `save()`, once; `summary()` is then complete.

    `on_part` hears of each part's answers. `foretell` hears what the result cannot keep of the file, before it is
    written; that is among the summary's warnings too.
    """

    def __init__(
        self,
        model: "Model",
        path: PathLike,
        *,
        reasons: bool = False,
        cutoff: float | None = None,
        sheet: str | None = None,
        encoding: str | None = None,
        name: str | None = None,
        on_part: Callable[[Table, Predictions], None] = _ignore,
        foretell: Callable[[str], None] = _ignore,
    ) -> None:
        self._model, self._reasons, self._cutoff = model, reasons, cutoff
        self._path, self._name = Path(path), name or Path(path).name
        self._on_part, self._foretell = on_part, foretell
        self._tables = stream_file(path, sheet, model.inputs, name, encoding=encoding)
        self._tally, self._origin = Tally(model), Origin()

    def parts(self) -> Iterator[tuple[Table, Predictions]]:
        """A wholly blank column is known only at the end, so publish nothing before this has run out."""
        for table in self._tables:
            self._origin = table.origin
            predictions = self._tally.answer(self._model, table, self._reasons, self._cutoff)
            self._on_part(table, predictions)
            yield table, predictions
        self._tally.check_filled(self._model)

    def write(self, file: BinaryIO, format_: Format = "csv") -> FileSummary:
        """The user's own file with the answers in added columns."""

        def foretell(loss: str) -> None:
            self._origin.warnings.append(loss)
            self._foretell(loss)

        parts = (Part(table, predictions.columns_for(table)) for table, predictions in self.parts())
        warnings = write_appended(self._path, self._name, parts, file, format_, foretell)
        self._origin.warnings += warnings
        return self.summary()

    def save(self, output: PathLike) -> FileSummary:
        """In the format that the name's ending asks for."""
        output = Path(output)
        if output.suffix.lower() in (".xls", ".xlsb", ".ods"):
            raise InputError(f"{quoted(output.name)} is a kind of workbook that Rowcast only reads. Write it as xlsx.")
        check_destination(output, existing_file(self._path))
        with atomic_write(output) as file:
            return self.write(file, format_of(output.name))

    def summary(self) -> FileSummary:
        return self._tally.summary(self._model, self._origin)
