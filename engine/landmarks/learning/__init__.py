"""Finding eyes and suggesting points, from the faces finished so far."""
