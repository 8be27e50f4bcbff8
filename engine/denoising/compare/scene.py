"""What is to be denoised: a picture, and where its noise comes from."""

from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from bayeslens.engine.images import Picture, join_alpha, read_picture, split_alpha, white_level, write_image

NOISE_KINDS = ("white", "camera")

_SAMPLE_NAMES = (
    *("camera.png", "astronaut.png", "coffee.png", "chelsea.png", "brick.png", "coins.png", "rocket.jpg"),
    *("moon.png", "grass.png", "text.png"),
)


def sample_paths() -> list[Path]:
    """The photos that come with scikit-image. Its own loaders might go to the network."""
    package = find_spec("skimage")
    folder = Path(package.origin or "").parent / "data" if package else Path()
    return [folder / name for name in _SAMPLE_NAMES if (folder / name).is_file()]


@dataclass(frozen=True, eq=False)
class Source:
    """An image file, as read."""

    path: Path
    picture: Picture
    white: float

    @classmethod
    def read(cls, path: Path) -> "Source":
        picture = read_picture(path)
        return cls(path, picture, white_level(picture.pixels))

    @property
    def colour(self) -> np.ndarray:
        return split_alpha(self.picture.pixels)[0]

    @property
    def is_large(self) -> bool:
        """Whether results take so long, and so much memory, that they should be shown as they grow."""
        return self.colour.shape[0] * self.colour.shape[1] >= 1_500_000

    def write_like(self, path: Path, colour: np.ndarray, description: str) -> None:
        """Write new pixels with this file's depth, alpha and colour profile."""
        original = self.picture.pixels
        if original.dtype.kind == "u" and colour.max() > self.white and self.white > 255:
            colour = np.minimum(colour, self.white)  # 12-bit data stays 12-bit.
        write_image(
            path,
            join_alpha(colour, split_alpha(original)[1]),
            dtype=original.dtype,
            icc_profile=self.picture.icc_profile,
            description=description,
        )


@dataclass(frozen=True)
class Scene:
    source: Source
    #: One of NOISE_KINDS to add to a clean source, or None if the source is noisy already.
    added: str | None = None
    #: The noise level; None has it estimated.
    sigma: float | None = None
    seed: int = 0

    def facts(self, sigma: float) -> dict[str, object]:
        """For the record of an export, given the σ that was used."""
        noise = {"added_noise": self.added, "noise_seed": self.seed} if self.added else {}
        return {
            "source": self.source.path.name,
            "sigma": sigma,
            "sigma_estimated": self.sigma is None,
            **noise,
        }
