"""The ranges and the report of a model of an amount."""
