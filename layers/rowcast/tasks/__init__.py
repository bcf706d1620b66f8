"""What is predicted. A task owns the target, the strata, the loss with the graph's head, and the metrics."""
