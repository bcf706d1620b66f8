"""`rowcast predict`"""

import shutil
import sys
import tempfile
from argparse import Namespace
from collections import deque
from pathlib import Path
from typing import BinaryIO, cast

from pydantic_core import to_json

from rowcast.cli.sources import inputs_of, source_of
from rowcast.errors import counted, quoted
from rowcast.files import check_destination
from rowcast.messages import Message, as_option, spelled
from rowcast.model.decisions.asking import Asked
from rowcast.model.model import load
from rowcast.model.predictions import Answers
from rowcast.model.summary import FileSummary
from rowcast.model.whole_file import FileClassifier
from rowcast.tables.table import Table

_IN_MEMORY = 8_000_000


def run(arguments: Namespace) -> None:
    model, output = load(arguments.model), arguments.output and Path(arguments.output)
    if output:
        check_destination(output, arguments.model, *inputs_of(arguments))
    source = source_of(arguments)
    model = model.with_related(arguments.related, source, arguments.encoding)
    said = set[str]()

    def say_once(note: str) -> None:
        if note not in said:
            said.add(note)
            print(note, file=sys.stderr)

    # A late line may still make the file unusable, and then nothing must have been printed.
    with tempfile.SpooledTemporaryFile(_IN_MEMORY) as spool:

        def print_records(_: Table, predictions: Answers) -> None:
            if arguments.json:
                spool.write((b"," if spool.tell() else b'{"predictions":[') + to_json(predictions.records())[1:-1])

        options = {name: getattr(arguments, name) for name in ("sheet", "encoding")}
        asked = Asked.among(vars(arguments))
        classifier = FileClassifier(model, source, asked, **options, on_part=print_records, foretell=say_once)
        if output:
            classifier.save(output)
        elif arguments.json:
            deque(classifier.parts(), maxlen=0)
        else:
            classifier.write(cast(BinaryIO, spool))
        summary = classifier.summary()
        if arguments.json:
            spool.write(b'],"summary":' + summary.model_dump_json(context=spelled(as_option)).encode() + b"}\n")
        spool.seek(0)
        shutil.copyfileobj(spool, sys.stdout.buffer)
    if not arguments.json:
        if output:
            print(f"Wrote {counted(summary.top.rows if summary.top else summary.rows, 'row')} to {output}.")
        for note in notes_on(summary):
            say_once(note)


def notes_on(summary: FileSummary) -> list[str]:
    notes = [Message(warning).render(as_option) for warning in summary.warnings]
    notes += [rows.in_words() for rows in summary.left_out_rows]
    notes += [f"Column {quoted(drift.column)} {drift.note}." for drift in summary.drift]
    if summary.unusual_rows:
        notes.append(f"Values unlike any in training were found in {counted(summary.unusual_rows, 'row')}.")
    notes += filter(
        None,
        [summary.drift_note, summary.decision, summary.score.summary if summary.score else None, summary.score_note],
    )
    return list(dict.fromkeys(notes))
