"""Makes the shipped models. It needs PyTorch, and is not installed with the program."""
