"""Where the eyes lie in an aligned face. Restoring faces and cutting them out both go by this."""

import numpy as np

Size = tuple[int, int]  # Height and width.

DEFAULT_SIZE: Size = (130, 92)
_DEFAULT_EYES = np.array([[26.0, 48.0], [66.0, 48.0]])


def rescale_points(points: np.ndarray, old: Size, new: Size) -> np.ndarray:
    """Carry (…, 2) points along when their image is resized."""
    return (points + 0.5) * (new[1] / old[1], new[0] / old[0]) - 0.5


def eye_places(size: Size = DEFAULT_SIZE) -> np.ndarray:
    """Where the eyes lie in an aligned face of this height and width: 2×2, image-left first."""
    return rescale_points(_DEFAULT_EYES, DEFAULT_SIZE, size)
