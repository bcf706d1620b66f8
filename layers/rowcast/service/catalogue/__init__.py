"""Named models and their versions: publishing, the gate, the rule in use, and keeping them warm."""
