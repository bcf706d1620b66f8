"""Related tables: a recipe turns them into more columns of the main table, in training and in predicting alike.

`preparing.related` writes the recipe. Following it needs numpy and DuckDB, which `timeline` loads on first use.
"""
