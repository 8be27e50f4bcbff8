"""Pictures without faces: what lies behind a head, in front of it, or in its place."""

from pathlib import Path

import cv2
import numpy as np

from training.pictures import log_uniform

_WITH_FACES = Path(__file__).with_name("photos-with-faces.txt")


class Backdrops:
    def __init__(self, data: Path) -> None:
        left_out = _WITH_FACES.read_text(encoding="utf-8").splitlines()
        paths = sorted((data / "training" / "photos").glob("*.webp"))
        self.photos = [
            cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths if path.stem not in left_out
        ]
        self._pyramids = [[photo, half := cv2.pyrDown(photo), cv2.pyrDown(half)] for photo in self.photos]

    def view(self, rng: np.random.Generator, size: tuple[int, int], most_step: float = 2) -> np.ndarray:
        """Any part of any photo, from 0 to 1, with up to `most_step` of its pixels to one."""
        angle = rng.normal(0, 0.1) if rng.random() < 0.6 else rng.uniform(0, 2 * np.pi)
        step = log_uniform(rng, 0.25, most_step) * np.exp(1j * angle)
        return self.part(rng.integers(len(self.photos)), complex(*rng.uniform(0, 512, 2)), step, size)

    def part(self, photo: int, centre: complex, step: complex, size: tuple[int, int]) -> np.ndarray:
        level = int(np.clip(np.log2(abs(step)) + 0.4, 0, 2))
        pixels = self._pyramids[photo][level]
        return resampled(pixels, centre / 2**level, step / 2**level, size, cv2.BORDER_REFLECT)


def resampled(
    pixels: np.ndarray,
    centre: complex,
    step: complex,
    size: tuple[int, int],
    border: int = cv2.BORDER_CONSTANT,
) -> np.ndarray:
    """Bytes as floats from 0 to 1. The result's middle is at `centre`, and its rows run along `step`."""
    corner = centre - step * complex(size[0] - 1, size[1] - 1) / 2
    mapping = np.array([[step.real, -step.imag, corner.real], [step.imag, step.real, corner.imag]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(pixels, mapping, size, flags=flags, borderMode=border) * np.float32(1 / 255)


def smooth_noise(rng: np.random.Generator, size: tuple[int, int], cells: int) -> np.ndarray:
    return cv2.resize(rng.standard_normal((cells, cells), np.float32), size, interpolation=cv2.INTER_CUBIC)
