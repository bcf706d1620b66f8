"""The model file, and the one path from new rows to answers. Imports no training library."""
