"""Learning a camera from unpaired sets, and judging it."""
