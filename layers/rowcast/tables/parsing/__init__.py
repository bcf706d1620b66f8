"""What one cell spells: a number, a date, a place on a scale, or words."""
