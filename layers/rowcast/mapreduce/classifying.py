"""Classifying one split, and merging what the splits show about the file."""

import io
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from rowcast.mapreduce.cluster import Split, merged_left_out
from rowcast.model.model import Model
from rowcast.model.report import LeftOutRows, left_out_lines
from rowcast.model.whole_file import FileSummary, Tally
from rowcast.tables.columns import Coded
from rowcast.tables.table import Origin, Table
from rowcast.tables.writing import Format, write_table

LINE_END = "\r\n"


@dataclass
class Findings:
    tally: Tally
    left_out: list[LeftOutRows] = field(default_factory=list)

    def __iadd__(self, other: "Findings") -> "Findings":
        self.tally.merge(other.tally)
        self.left_out = merged_left_out(self.left_out + other.left_out)
        return self

    def summary(self, model: Model, origin: Origin) -> FileSummary:
        return self.tally.summary(model, origin).model_copy(update={"left_out_rows": self.left_out})


@dataclass(frozen=True)
class Classifier:
    model: Model
    reasons: bool = False
    cutoff: float | None = None

    def answered(self, split: Split, findings: Findings) -> Iterator[Table]:
        """The split's tables with their answers. `findings` is complete once they have run out."""
        for table in split.tables:
            yield findings.tally.answer(self.model, table, self.reasons, self.cutoff).beside(table)
        findings.left_out = merged_left_out(findings.left_out + left_out_lines(split.origin))

    def example(self, header: Table) -> Table:
        """The columns that the result has. A missing input or a bad cut-off is refused here, before any work."""
        blank = replace(header, columns=[Coded.of([""])] * len(header.names), rows=1)
        return Tally(self.model).answer(self.model, blank, self.reasons, self.cutoff).beside(blank)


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
