"""Restoring faces from an unknown camera, given clean and degraded faces of different people."""
