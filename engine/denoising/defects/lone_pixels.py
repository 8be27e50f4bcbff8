"""Hot and dead pixels. Optics spread any real spot over its neighbours, and these stand alone."""

import numpy as np

from bayeslens.engine.denoising.noise.shot_estimate import find_shot_noise
from bayeslens.engine.denoising.tiles import float_type
from bayeslens.engine.kernels import kernel

# A lone pixel is further from its neighbours than this many times what 98% of all pixels are (7σ in white
# noise), and than this many times the spread of the 24 pixels round it.
_BEYOND_THE_REST, _BEYOND_THE_SPREAD = 2.8, 8.0
# In counted light it is also this many σ out, so that one large pulse of a photomultiplier is not one.
_BEYOND_SHOT_NOISE = 6.5
# The nearest pixels of a real spot get more than this share of its height. Noise may raise those of a hot
# pixel by the second share of the least height that counts.
_LEAST_SPREAD, _CHANCE = 0.055, 0.06
_SAMPLED_ROWS = 128


def remove_lone_pixels(pixels: np.ndarray, ignored: np.ndarray | None) -> tuple[np.ndarray, list[str]]:
    """An H×W image with lone pixels filled from their neighbours, and notes of how many there were."""
    least = _BEYOND_THE_REST * _usual_difference(pixels)
    if least == 0:
        return pixels, []
    repaired = np.array(pixels, float_type(pixels), order="C")
    places, values = _find(repaired, least)
    old = repaired.flat[places]
    lone = np.ones(len(places), bool) if ignored is None else ~ignored.flat[places]
    repaired.flat[places] = values
    if lone.any() and (noise := find_shot_noise(repaired, ignored)):
        lone &= np.abs(noise.stabilise(old) - noise.stabilise(values)) > _BEYOND_SHOT_NOISE
    repaired.flat[places[~lone]] = old[~lone]
    counts = {"hot": np.count_nonzero(lone & (old > values)), "dead": np.count_nonzero(lone & (old < values))}
    notes = [
        f"{count:,} {kind} pixel{'s' * int(count > 1)} removed" for kind, count in counts.items() if count
    ]
    return repaired if notes else pixels, notes


def _usual_difference(pixels: np.ndarray) -> float:
    """How far 98% of the pixels are, at most, from the median of their four neighbours."""
    rows = np.arange(1, len(pixels) - 1, max(len(pixels) // _SAMPLED_ROWS, 1))
    above, middle, below = (pixels[rows + shift].astype(float) for shift in (-1, 0, 1))
    nearest = np.array([above[:, 1:-1], below[:, 1:-1], middle[:, :-2], middle[:, 2:]])
    median = (nearest.sum(axis=0) - nearest.min(axis=0) - nearest.max(axis=0)) / 2
    return float(np.quantile(np.abs(middle[:, 1:-1] - median), 0.98))


@kernel
def _find(pixels: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The flat indices of the pixels that stand alone by `least` or more, and the value that each should have."""
    height, width = pixels.shape
    places, values = [0], [0.0]
    for y in range(height):
        up, down = abs(y - 1), height - 1 - abs(height - 2 - y)
        for x in range(width):
            left, right = abs(x - 1), width - 1 - abs(width - 2 - x)
            nearest = pixels[up, x], pixels[down, x], pixels[y, left], pixels[y, right]
            beside = (max(min(nearest[:2]), min(nearest[2:])) + min(max(nearest[:2]), max(nearest[2:]))) / 2
            if abs(pixels[y, x] - beside) > least:
                ground, spread = _surroundings(pixels, y, x)
                rise = pixels[y, x] - ground
                is_far = abs(rise) > max(least, _BEYOND_THE_SPREAD * spread)
                if is_far and (beside - ground) / rise < _LEAST_SPREAD + _CHANCE * least / abs(rise):
                    places.append(y * width + x)
                    values.append((beside + ground) / 2)
    return np.array(places)[1:], np.array(values)[1:]


@kernel
def _surroundings(pixels: np.ndarray, y: int, x: int) -> tuple[float, float]:
    """The median of the rim of the 5×5 square round a pixel, and the standard deviation of the whole square.

    The latter leaves out the centre and the two extremes of the rest, since one may be a second lone pixel.
    """
    rim, others = [], []
    for row in range(max(y - 2, 0), min(y + 3, pixels.shape[0])):
        for column in range(max(x - 2, 0), min(x + 3, pixels.shape[1])):
            distance = max(abs(row - y), abs(column - x))
            if distance > 0:
                others.append(np.float64(pixels[row, column]))
            if distance == 2:
                rim.append(others[-1])
    return np.sort(np.array(rim))[len(rim) // 2], np.sort(np.array(others))[1:-1].std()
