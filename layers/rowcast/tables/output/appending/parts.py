"""What is added to a file, part by part."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rowcast.tables.columns import Integers
from rowcast.tables.table import Table


class Part(NamedTuple):
    """Some rows as they were read, and the columns to add to them."""

    table: Table
    added: Table

    @property
    def lines(self) -> Integers:
        """The line of the file, or row of the sheet, on which each row starts. Empty where the reader cannot say."""
        return np.arange(0) if self.table.lines is None else self.table.lines

    def joined(self) -> Table:
        """One table, whose columns have the names that the file gave them, even blank or repeated ones."""
        origin = self.table.origin
        names = [
            "" if origin.has_header and name in origin.nameless else origin.doubled.get(name, name)
            for name in self.table.names
        ]
        return replace(self.table, names=names + self.added.names, columns=self.table.columns + self.added.columns)
