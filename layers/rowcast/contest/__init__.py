"""Whether a new model may take an old one's place. `judging.judge` gives the one verdict that every interface shows."""
