"""The service on one machine: its ports on a folder, SQLite and a worker process."""
