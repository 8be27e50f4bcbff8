"""Whole images: patches, colour, noise, groups of similar patches, and baselines."""
