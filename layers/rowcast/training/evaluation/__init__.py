"""From held-out answers to the report: its figures, the checks on them, and its words."""
