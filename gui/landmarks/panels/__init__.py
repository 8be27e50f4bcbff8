"""The column beside the canvas."""
