"""Learning from free text: fetching the encoder, sizing the work, and fitting `features.text.TextScores`."""
