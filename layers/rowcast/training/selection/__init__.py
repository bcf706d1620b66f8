"""Feature selection: a search for the fewest columns that predict as well, as a map over rows and a reduce."""
