"""Reading, writing and scoring images."""
