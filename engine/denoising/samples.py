"""Clean photos to try things on."""

from importlib.util import find_spec
from pathlib import Path

_SAMPLE_NAMES = (
    *("camera.png", "astronaut.png", "coffee.png", "chelsea.png", "brick.png", "coins.png", "rocket.jpg"),
    *("moon.png", "grass.png", "text.png"),
)


def sample_paths() -> list[Path]:
    """The photos that come with scikit-image. Its own loaders might go to the network."""
    package = find_spec("skimage")
    folder = Path(package.origin or "").parent / "data" if package else Path()
    return [folder / name for name in _SAMPLE_NAMES if (folder / name).is_file()]
