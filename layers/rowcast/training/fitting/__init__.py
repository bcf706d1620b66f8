"""From examples and a plan to a graph and its held-out answers: folds, features, cross-validation and the blend."""
