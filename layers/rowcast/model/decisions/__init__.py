"""From probabilities to actions: the rule, what it does on held-out rows, and lists and what-ifs under it."""
