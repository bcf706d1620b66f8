"""`rowcast predict`"""

import shutil
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from pydantic_core import to_json

from rowcast.errors import counted, quoted
from rowcast.files import atomic_write, check_destination, existing_file
from rowcast.model.model import load
from rowcast.model.summary import FileSummary
from rowcast.model.whole_file import FileClassifier
from rowcast.tables.table import Table
from rowcast.tables.writing import format_of, write_table

_IN_MEMORY = 8_000_000


def run(arguments: Namespace) -> None:
    model, output = load(arguments.model), arguments.output and Path(arguments.output)
    if output:
        check_destination(output, existing_file(arguments.file), arguments.model)
    classifier = FileClassifier(
        model, arguments.file, reasons=arguments.reasons, cutoff=arguments.cutoff, sheet=arguments.sheet
    )
    # A late line may still make the file unusable, and then nothing must have been printed.
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as spool:
        printed: BinaryIO = spool  # type: ignore[assignment]

        def tables() -> Iterator[Table]:
            for index, (table, predictions) in enumerate(classifier.parts()):
                if arguments.json:
                    printed.write((b"," if index else b'{"predictions":[') + to_json(predictions.records())[1:-1])
                if output or not arguments.json:
                    yield predictions.beside(table)

        if output:
            with atomic_write(output) as file:
                write_table(tables(), file, format_of(output.name))
        else:
            write_table(tables(), printed)
        summary = classifier.summary()
        if arguments.json:
            printed.write(b'],"summary":' + summary.model_dump_json().encode() + b"}\n")
        printed.seek(0)
        shutil.copyfileobj(printed, sys.stdout.buffer)
    if not arguments.json:
        if output:
            print(f"Wrote {counted(summary.rows, 'row')} to {output}.")
        for note in notes_on(summary):
            print(note, file=sys.stderr)


def notes_on(summary: FileSummary) -> list[str]:
    notes = summary.warnings + [rows.in_words() for rows in summary.left_out_rows]
    notes += [f"Column {quoted(drift.column)} {drift.note}." for drift in summary.drift]
    if summary.unusual_rows:
        notes.append(f"Values unlike any in training were found in {counted(summary.unusual_rows, 'row')}.")
    if score := summary.score:
        notes.append(f"The file has the true answer for {counted(score.rows, 'row')}: {score.accuracy:.1%} were right.")
    return notes
