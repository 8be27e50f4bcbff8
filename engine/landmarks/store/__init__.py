"""A folder's landmarks on disk, and which image each belongs to."""
