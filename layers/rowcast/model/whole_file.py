"""Classifying a whole file as a stream, in flat memory."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, cast

from rowcast.errors import InputError, quoted
from rowcast.files import PathLike, atomic_write, check_destination
from rowcast.model.amounts.tally import tallied, tally_for
from rowcast.model.answering import Answerer, answerer_for
from rowcast.model.decisions.asking import Asked
from rowcast.model.decisions.lists import Shortlist
from rowcast.model.predictions import Answers, Predictions
from rowcast.model.summary import FileSummary
from rowcast.tables.formats.database import Database, as_database, files_in
from rowcast.tables.output.appending.parts import Part
from rowcast.tables.output.appending.writing import write_appended
from rowcast.tables.output.writing import Format, decimal_mark, format_of, write_table
from rowcast.tables.reading import stream_file
from rowcast.tables.table import Origin, Table

if TYPE_CHECKING:
    from rowcast.model.model import Model


def _ignore(*_: object) -> None:
    pass


class FileClassifier:
    """Go through `parts()`, or call `write()` or `save()`, once; `summary()` is then complete.

    `on_read` hears of the answers for each part of the file, and `on_part` of those for each part of the result, which
    may be only a list. `foretell` hears what the result cannot keep of the file, before it is written; that is among
    the summary's warnings too.
    """

    def __init__(
        self,
        model: "Model",
        path: PathLike | Database,
        asked: Asked | None = None,
        *,
        sheet: str | None = None,
        encoding: str | None = None,
        name: str | None = None,
        on_read: Callable[[Table, Answers], None] = _ignore,
        on_part: Callable[[Table, Answers], None] = _ignore,
        foretell: Callable[[str], None] = _ignore,
    ) -> None:
        self._model, self._answerer = model, answerer_for(model, asked or Asked())
        self._source, self._name = as_database(path) or Path(cast(PathLike, path)), name
        self._on_read, self._on_part, self._foretell = on_read, on_part, foretell
        self._tables = stream_file(path, sheet, model.asked, name, encoding=encoding)
        self._tally, self._origin = tally_for(self._answerer), Origin()
        self._listed: Predictions | None = None

    def parts(self) -> Iterator[tuple[Table, Answers]]:
        """A wholly blank column is known only at the end, so publish nothing before this has run out."""
        top = self._answerer.asked.top
        for table, predictions in [self._likeliest(top)] if top else self._answered():
            self._on_part(table, predictions)
            yield table, predictions

    def _answered(self) -> Iterator[tuple[Table, Answers]]:
        for table in self._tables:
            self._origin = table.origin
            predictions = tallied(self._tally, self._answerer, table)
            self._on_read(table, predictions)
            yield table, predictions
        self._tally.check_filled(self._model)

    def _likeliest(self, count: int) -> tuple[Table, Predictions]:
        assert isinstance(self._answerer, Answerer)
        shortlist = Shortlist(count)
        for table, predictions in self._answered():
            assert isinstance(predictions, Predictions) and predictions.risks is not None
            shortlist.offer(table, predictions.risks)
        [table] = shortlist.tables
        columns, values = self._model.read(table)
        plain = replace(self._answerer.plain(columns, values), positions=shortlist.positions)
        self._listed = self._answerer.explained(plain, columns, values)
        return table, self._listed

    def write(self, file: BinaryIO, format_: Format = "csv") -> FileSummary:
        """The user's own file with the answers in added columns. A list of the likeliest is a new table."""

        def foretell(loss: str) -> None:
            self._origin.warnings.append(loss)
            self._foretell(loss)

        parts = (Part(table, predictions.columns_for(table)) for table, predictions in self.parts())
        if self._answerer.asked.top:
            [part] = parts
            separator = ";" if part.table.origin.separator == ";" else ","
            warnings = write_table([part.joined()], file, format_, separator, decimal_mark(part.table))
        elif isinstance(self._source, Database):
            warnings = write_table((part.joined() for part in parts), file, format_)
        else:
            warnings = write_appended(self._source, self._name or self._source.name, parts, file, format_, foretell)
        self._origin.warnings += warnings
        return self.summary()

    def save(self, output: PathLike) -> FileSummary:
        """In the format that the name's ending asks for."""
        output = Path(output)
        if output.suffix.lower() in (".xls", ".xlsb", ".ods"):
            raise InputError(f"{quoted(output.name)} is a kind of workbook that Rowcast only reads. Write it as xlsx.")
        check_destination(output, *files_in(self._source))
        with atomic_write(output) as file:
            return self.write(file, format_of(output.name))

    def summary(self) -> FileSummary:
        return self._tally.summary(self._model, self._origin, self._listed)
