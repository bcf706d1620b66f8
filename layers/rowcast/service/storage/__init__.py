"""The records and files that the service keeps, and removing them."""
