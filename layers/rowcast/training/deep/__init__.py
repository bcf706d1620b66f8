"""`--method deep`: five kinds of network, and a rule that combines them. `planning` and `combining` need no PyTorch."""
