"""The Denoise tab's scoreboard: methods over all the open images."""
