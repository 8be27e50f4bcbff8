"""Drawing figures with matplotlib."""
