"""Which lines of a sheet or text file are the header, which are data, and which are totals or notes."""
