"""Keeps callers with no valid token or key from the functions behind API Gateway."""
