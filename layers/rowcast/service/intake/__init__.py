"""From an upload and its options to the table that a job works on."""
