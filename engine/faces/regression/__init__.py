"""The restorers that need no model of the camera, the paper's among them."""
