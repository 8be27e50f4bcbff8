"""The one plane of an image file on which its points are marked."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.files import PathLike
from bayeslens.engine.images import Image, open_image


@dataclass(frozen=True)
class View:
    """`plane` has no gaps. `remark` says how it was taken from the file, if the file holds more."""

    plane: Image
    remark: str = ""

    @property
    def pixels(self) -> np.ndarray:
        """H×W, or H×W×C with alpha last."""
        return self.plane.pixels


def read_view(path: PathLike) -> View:
    """A single image as it is, and the first plane of a stack. Missing pixels get the darkest value."""
    image = open_image(path)
    plane, remark = image.plane(next(image.indices())), ""
    if image.is_stack:
        remark = f"{path} is {image.describe_stack()}. Its first plane is shown, and the points hold for all."
    if plane.missing is not None:
        present, pixels = plane.present_values(), plane.pixels.copy()
        gaps = np.atleast_3d(plane.missing)
        np.atleast_3d(pixels)[..., : gaps.shape[2]][gaps] = present.min() if present.size else 0
        plane = Image.from_array(pixels, metadata=plane.metadata, path=plane.path)
    return View(plane, remark)
