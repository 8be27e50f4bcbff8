"""Landmarks in tables, as spreadsheets, scripts and people save them."""
