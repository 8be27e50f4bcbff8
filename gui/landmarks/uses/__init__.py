"""What the marked points are used for: pages that take the place of the canvas."""
