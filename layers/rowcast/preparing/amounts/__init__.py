"""An amount as the target: how its cells are spelled, whether its numbers are codes, and what a user should know."""

from rowcast.preparing.amounts.reading import as_classes, read_amounts

__all__ = ["as_classes", "read_amounts"]
