"""From folders to restored files, as the window and the command share it."""
