"""Saved restorers. docs/restorer-format.md describes their files."""
