"""Classifying one split, and merging what the splits show about the file."""

import io
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from rowcast.columns.base import Field
from rowcast.columns.spelling import MOST_DOUBTFUL, settled
from rowcast.mapreduce.cluster import Cluster, Split, merged_left_out
from rowcast.model.amounts.answers import AmountAnswerer
from rowcast.model.amounts.tally import AmountTally, tallied, tally_for
from rowcast.model.answering import Answerer
from rowcast.model.model import Model
from rowcast.model.report import LeftOutRows, left_out_lines
from rowcast.model.summary import FileSummary, Tally
from rowcast.tables.columns import Coded
from rowcast.tables.output.writing import Format, write_table
from rowcast.tables.table import Origin, SpellingClues, Table

LINE_END = "\r\n"
_Told = dict[str, tuple[float, SpellingClues]]  # By column, with the position of its proof, or infinity.


@dataclass
class Findings:
    tally: Tally | AmountTally
    left_out: list[LeftOutRows] = field(default_factory=list)
    parts: int = 0  # The tasks that had rows.

    def __iadd__(self, other: "Findings") -> "Findings":
        self.tally.merge(other.tally)
        self.left_out = merged_left_out(self.left_out + other.left_out)
        self.parts += other.parts
        return self

    def summary(self, model: Model, origin: Origin) -> FileSummary:
        return self.tally.summary(model, origin).model_copy(update={"left_out_rows": self.left_out})


@dataclass(frozen=True)
class Classifier:
    answerer: Answerer | AmountAnswerer
    clues: dict[str, SpellingClues] = field(default_factory=dict)  # From `spelling_of`.

    def tally(self) -> Tally | AmountTally:
        return tally_for(self.answerer)

    def answered(self, split: Split, findings: Findings) -> Iterator[Table]:
        """The split's tables with their answers. `findings` is complete once they have run out."""
        for table in split.tables:
            table.origin.clues, findings.parts = dict(self.clues), 1
            yield tallied(findings.tally, self.answerer, table).beside(table)
        findings.left_out = merged_left_out(findings.left_out + left_out_lines(split.origin))

    def example(self, header: Table) -> Table:
        """The columns that the result has. A missing input is refused here, before any work."""
        blank = replace(header, columns=[Coded.of([""])] * len(header.names), rows=1)
        return tallied(self.tally(), self.answerer, blank).beside(blank)


def spelling_of(cluster: Cluster, model: Model) -> dict[str, SpellingClues]:
    """What the whole table shows of its decimal marks and date orders, so that all splits are read alike."""
    header, target = cluster.header, model.manifest.target
    read = [*model.fields, target] if len(header.matches(target.name)) == 1 else model.fields
    fields = [field for field in read if field.may_differ(header.origin)]
    told = cluster.reduce(partial(_told_by, fields), _merged) if fields else {}
    return {name: clues for name, (_, clues) in told.items()}


def _told_by(fields: Sequence[Field], split: Split) -> _Told:
    told: _Told = {}
    for positions, table in split.blocks():
        found = table.origin.clues = {name: clues for name, (_, clues) in told.items() if clues.proof}
        settled(fields, [table.position(field.name) for field in fields], table)
        told = _merged(told, {name: (positions[0] if one.proof else math.inf, one) for name, one in found.items()})
    return told


def _merged(one: _Told, other: _Told) -> _Told:
    merged = one | other
    for name in one.keys() & other.keys():
        position, earlier = min(one[name], other[name], key=lambda told: told[0])
        doubtful = sorted(one[name][1].doubtful | other[name][1].doubtful)[:MOST_DOUBTFUL]
        merged[name] = position, SpellingClues(set(doubtful), earlier.proof)
    return merged


def as_text(tables: Iterable[Table], format_: Format) -> Iterator[str]:
    """One CSV or TSV file, in pieces that each lack their last line's end."""

    def text(table: Table) -> str:
        file = io.BytesIO()
        write_table([table], file, format_)
        return file.getvalue().decode("utf-8-sig")

    header = ""
    for table in tables:
        yield text(table).removeprefix(header).removesuffix(LINE_END)
        header = header or text(table.take(np.arange(0)))
