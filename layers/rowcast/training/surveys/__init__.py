"""Trying many candidates on a table, and learning portfolios from the results."""
