"""Chooses the models to try, from the history, and the smallest place that fits them."""
