"""The image with its points."""
