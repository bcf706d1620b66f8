"""Writing rows with their answers: as a new file, or appended to the user's own."""
