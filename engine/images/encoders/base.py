"""What every encoder is given."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from bayeslens.engine.images.metadata import Metadata


@dataclass(frozen=True, eq=False)
class Content:
    """All that goes into one file. Nothing here is converted or left out any more."""

    #: Each is H×W or H×W×C with alpha last, in the order of `Image.indices`. They can be taken once.
    planes: Iterable[np.ndarray]
    axes: str
    shape: tuple[int, ...]
    dtype: np.dtype
    metadata: Metadata
    description: str = ""
    software: str = ""
    quality: int = 95

    def only_plane(self) -> np.ndarray:
        (plane,) = self.planes
        return np.ascontiguousarray(plane)
