"""A table to examples: the target's classes, the columns that may be inputs, and the rows that belong together.

Needs no training library, so a table can be checked and described wherever it can be read.
"""
