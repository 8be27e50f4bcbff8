"""Restoring every face of a photo, and blending it back in."""
