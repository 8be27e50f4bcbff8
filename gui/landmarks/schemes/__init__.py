"""Choosing and making schemes."""
