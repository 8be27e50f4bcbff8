"""Learning to undo a camera from simulated pairs."""
