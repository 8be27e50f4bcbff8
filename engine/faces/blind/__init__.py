"""The shipped face restorer, which is told nothing of the camera."""
