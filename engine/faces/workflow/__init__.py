"""The work that the window and the command share, from folders to written files."""
