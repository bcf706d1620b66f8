"""Turns an upload into a job, profiles its table and starts the state machine."""
