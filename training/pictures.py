"""The clean pictures that examples are made from."""

import math
from pathlib import Path

import numpy as np
from PIL import Image

from training.drawings import draw_any

_FACE_SHARE, _DRAWN_SHARE = 0.04, 0.1


class Pictures:
    """Random views of the photos in `data`/training/photos, the faces in `data`/london, and drawings."""

    def __init__(self, data: Path) -> None:
        self._photos = _read(data / "training" / "photos", "*.webp")
        self._faces = [face.reduce(2) for face in _read(data / "london", "*.jpg")]

    def sample(self, rng: np.random.Generator, side: int, zoom: float) -> np.ndarray:
        """side×side×3 float32 from 0 to 1, enlarged `zoom` times as far as the source is large enough."""
        choice = rng.random()
        if choice < _DRAWN_SHARE:
            drawing = draw_any(rng, side)
            source = Image.fromarray(np.uint8(np.rint(255 * drawing)))
        else:
            sources = self._faces if choice < _DRAWN_SHARE + _FACE_SHARE else self._photos
            source = sources[rng.integers(len(sources))]
        extent = min(side / zoom, *source.size)
        left, top = (int(rng.uniform(0, length - extent + 1e-9)) for length in source.size)
        method = rng.choice([Image.Resampling.LANCZOS, Image.Resampling.BICUBIC])
        area, box = (left, top, left + math.ceil(extent), top + math.ceil(extent)), (0, 0, extent, extent)
        bands = [band.convert("F").resize((side, side), method, box) for band in source.crop(area).split()]
        return (np.dstack(bands) / np.float32(255)).clip(0, 1)


def _read(folder: Path, pattern: str) -> list[Image.Image]:
    pictures = [Image.open(path).convert("RGB") for path in sorted(folder.glob(pattern))]
    if not pictures:
        raise SystemExit(f"There are no {pattern} files in {folder}; docs/training.md says what goes there.")
    return pictures


def random_grey(rng: np.random.Generator, picture: np.ndarray) -> np.ndarray:
    """H×W from H×W×3, with random weights, so that one photo gives many grey ones."""
    return picture @ rng.dirichlet([2, 3, 1.5]).astype(np.float32)


def log_uniform(rng: np.random.Generator, least: float, most: float) -> float:
    return float(least * (most / least) ** rng.random())
