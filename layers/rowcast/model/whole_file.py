"""Classifying a whole file as a stream, in flat memory."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, BinaryIO

from rowcast.files import PathLike
from rowcast.model.predictions import Predictions
from rowcast.model.summary import FileSummary, Tally
from rowcast.tables.reading import stream_file
from rowcast.tables.table import Origin, Table
from rowcast.tables.writing import Format, write_table

if TYPE_CHECKING:
    from rowcast.model.model import Model


class FileClassifier:
    """Go through `parts()` or call `write()`, once; `summary()` is then complete."""

    def __init__(
        self,
        model: "Model",
        path: PathLike,
        *,
        reasons: bool = False,
        cutoff: float | None = None,
        sheet: str | None = None,
        name: str | None = None,
    ) -> None:
        self._model, self._reasons, self._cutoff = model, reasons, cutoff
        self._tables = stream_file(path, sheet, model.inputs, name)
        self._tally, self._origin = Tally(model), Origin()

    def parts(self) -> Iterator[tuple[Table, Predictions]]:
        """A wholly blank column is known only at the end, so publish nothing before this has run out."""
        for table in self._tables:
            self._origin = table.origin
            yield table, self._tally.answer(self._model, table, self._reasons, self._cutoff)
        self._tally.check_filled(self._model)

    def write(self, file: BinaryIO, format_: Format = "csv") -> FileSummary:
        write_table((predictions.beside(table) for table, predictions in self.parts()), file, format_)
        return self.summary()

    def summary(self) -> FileSummary:
        return self._tally.summary(self._model, self._origin)
