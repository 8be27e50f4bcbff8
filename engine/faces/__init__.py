"""Face restoration from unpaired clean and degraded sets."""
