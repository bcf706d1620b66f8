"""Lambda entry points. Each parses its event, calls one step and returns."""
