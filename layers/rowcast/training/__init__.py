"""Examples to a model with its report: folds, blending, scoring, and building the history."""
