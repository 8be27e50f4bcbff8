"""The two papers' figures, as data."""
