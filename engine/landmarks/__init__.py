"""Facial landmarks: schemes, the store, suggestions, review and file formats."""
