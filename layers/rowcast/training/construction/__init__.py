"""Finding the features of several columns that help a table: candidates, their gains, and the search."""
