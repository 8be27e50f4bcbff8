"""The one plane of an image file on which its points are marked."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bayeslens.engine.files import PathLike
from bayeslens.engine.images import Image, display_levels, open_image


@dataclass(frozen=True)
class View:
    """`plane` has no gaps. `remark` says how it was taken from the file, if the file holds more."""

    plane: Image
    levels: tuple[float, float]  # The values to show as black and as white.
    remark: str = ""

    @property
    def pixels(self) -> np.ndarray:
        """H×W, or H×W×C with alpha last."""
        return self.plane.pixels


def read_view(path: PathLike) -> View:
    """A single image as it is, and one plane of a stack. Missing pixels get the darkest value."""
    image = open_image(path)
    plane, remark = image.representative_plane(), ""
    levels = display_levels(plane)
    if image.is_stack:
        remark = (
            f"{Path(path).name} is {image.describe_stack()}. The middle plane of its first channel is shown, "
            "and the points that you mark hold for every plane."
        )
    if plane.missing is not None:
        present, pixels = plane.present_values(), plane.pixels.copy()
        gaps = np.atleast_3d(plane.missing)
        np.atleast_3d(pixels)[..., : gaps.shape[2]][gaps] = present.min() if present.size else 0
        plane = Image.from_array(pixels, metadata=plane.metadata, path=plane.path)
    return View(plane, levels, remark)
