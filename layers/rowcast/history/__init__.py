"""Execution profiles, and what they say to try on a new table. Trains nothing, and reads a bounded amount."""
