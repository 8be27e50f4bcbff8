"""Running the face restorer's network on a face of any size. Planes are C×H×W from 0 to 255."""

import math
from typing import NamedTuple

import numpy as np

from bayeslens.engine.denoising.tiles import Tile, square_tiles
from bayeslens.engine.faces.alignment import eye_places, rescale_points
from bayeslens.engine.faces.blind.inputs import OPPONENT, UNIT, guides, network_input
from bayeslens.engine.faces.resampling import has_colour, resampled, with_channels
from bayeslens.engine.jobs import parallel_map, stage
from bayeslens.engine.networks import run_network

#: The network's coarsest cells are this wide, as JPEG's blocks are. It does best where the two coincide.
STRIDE = 8
#: The most pixels between the eyes that it was trained on.
LARGEST_EYE_DISTANCE = 200
_TILE, _MARGIN = 640, 64


class _View(NamedTuple):
    """One way to show a face to the network."""

    guided: bool = True
    mirrored: bool = False
    shift: int = 0


# The network errs a little differently in each of these views, and their mean is truer than any one. It takes four
# times as long, so only small faces get it.
_VIEWS = (_View(), _View(mirrored=True), _View(shift=3), _View(guided=False, mirrored=True, shift=5))
_MOST_PIXELS_FOR_ALL_VIEWS = 300**2


def restore_blind(planes: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    """The planes without their blur, coarse pixels, noise and JPEG blocks, given the 2×2 eyes of their face."""
    distance = float(np.linalg.norm(eyes[1] - eyes[0]))
    if distance <= LARGEST_EYE_DISTANCE:
        return planes + _correction(planes, eyes)
    # Noise and JPEG blocks lie on the photo's own pixels, but so large a face's blur shows only in a smaller copy.
    with stage(0, 0.8):
        fine = planes + _correction(planes, eyes)
    size = planes.shape[1:]
    half = math.ceil(size[0] / 2), math.ceil(size[1] / 2)
    if min(half) < STRIDE:
        return fine
    with stage(0.8, 1):
        coarse = restore_blind(resampled(planes, half), rescale_points(eyes, (size[0], size[1]), half))
    return fine + resampled(coarse - resampled(fine, half), size)


def restore_aligned(faces: np.ndarray) -> np.ndarray:
    """`restore_blind` for N×C×H×W aligned faces."""
    eyes = eye_places((faces.shape[2], faces.shape[3]))
    return np.stack(parallel_map(lambda face: restore_blind(face, eyes), faces))


def _correction(planes: np.ndarray, eyes: np.ndarray) -> np.ndarray:
    in_colour, correction = bool(has_colour(planes[None])[0]), np.empty_like(planes)
    seen = planes if in_colour else with_channels(planes[None], 1)[0]
    views = _VIEWS if planes[0].size <= _MOST_PIXELS_FOR_ALL_VIEWS else _VIEWS[:1]
    to_levels = (OPPONENT if in_colour else OPPONENT[:1, :1]).T * (255 * UNIT / len(views))

    def correct(tile: Tile) -> None:
        rows, columns = (
            np.arange(max(span.start - _MARGIN, 0), min(span.stop + _MARGIN, length))
            for span, length in zip(tile, planes.shape[1:], strict=True)
        )
        window = seen[:, rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1] / np.float32(255)
        inputs = network_input(with_channels(window[None], 3)[0], guides([eyes], rows, columns))
        down, across = tile
        found = np.sum([_seen_in(view, inputs) for view in views], axis=0)[
            : len(to_levels),
            down.start - rows[0] : down.stop - rows[0],
            across.start - columns[0] : across.stop - columns[0],
        ]
        correction[:, down, across] = np.tensordot(to_levels, found, 1)

    parallel_map(correct, square_tiles(planes.shape[1:], _TILE))
    return correction


def _seen_in(view: _View, inputs: np.ndarray) -> np.ndarray:
    """The network's 3×H×W output for its 8×H×W input."""
    shift, (height, width), way = view.shift, inputs.shape[1:], -1 if view.mirrored else 1
    padded = np.pad(
        inputs, [(0, 0), *((shift, -(side + shift) % STRIDE) for side in (height, width))], "symmetric"
    )
    if not view.guided:
        padded[-2:] = 0
    found = run_network("face-restorer", padded[None, ..., ::way])[0, ..., ::way]
    return found[:, shift : shift + height, shift : shift + width]
