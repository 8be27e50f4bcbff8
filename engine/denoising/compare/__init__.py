"""Several methods on one image, with their scores."""
