"""Answers rows of JSON, from models that stay loaded between calls."""
