"""What is particular to a model of an amount: its scale and ranges, its report, its answers and their score."""
