"""A job from its start to its end: its states, its steps, and what runs beside them."""
