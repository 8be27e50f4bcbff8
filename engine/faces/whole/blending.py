"""How much of each restored face is shown where, so that no seam shows round it or between neighbours."""

from collections.abc import Sequence

import numpy as np
import scipy

from bayeslens.engine.faces.alignment import Alignment
from bayeslens.engine.faces.blind.inputs import face_coordinates
from bayeslens.engine.faces.blind.surroundings import Window, window_round
from bayeslens.engine.faces.resampling import resampled, with_channels
from bayeslens.engine.landmarks.geometry import EyeFrame

# A head, with its hair and beard, is a rounded box of these half sides, in eye distances, this far below the eyes.
_HALF_WIDTH, _HALF_HEIGHT, _DROP = 1.45, 1.95, 0.25
_FADED_OUT = 1.35  # In half sides.
# Where heads overlap, the nearer one's weight grows by this power, so that each face is restored as itself.
_NEARNESS = 8
_CROP_FEATHER = 0.3  # In eye distances.
_COARSE = 0.8  # Below this fineness of its photo, a crop is smoothed before it is put back.
_OUTLINE = np.exp(2j * np.pi * np.arange(32) / 32)


def head_window(eyes: np.ndarray, size: tuple[int, ...]) -> Window:
    """The part of a photo that restoring this face may change."""
    edge = _FADED_OUT * _OUTLINE / np.cbrt(np.abs(_OUTLINE.real) ** 3 + np.abs(_OUTLINE.imag) ** 3)
    outline = EyeFrame.of(eyes).to_pixels(edge.real * _HALF_WIDTH + 1j * (edge.imag * _HALF_HEIGHT + _DROP))
    return window_round(outline, 1, size)


def head_weight(eyes: np.ndarray, others: Sequence[np.ndarray], size: tuple[int, ...]) -> np.ndarray:
    """H×W: a head's share of each pixel. The shares of all heads add up to at most 1."""
    rows, columns = np.arange(size[0]), np.arange(size[1])

    def cover_and_claim(pair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        across, down = face_coordinates(pair, rows, columns)
        across, down = np.abs(across) / _HALF_WIDTH, np.abs(down - _DROP) / _HALF_HEIGHT
        reach = np.cbrt(across * across * across + down * down * down)
        cover = _eased((_FADED_OUT - reach) / (_FADED_OUT - 1))
        return cover, cover / (reach + 0.1) ** _NEARNESS if others else cover

    cover, claim = cover_and_claim(eyes)
    claims = claim + np.float32(1e-12)
    for other_cover, other_claim in map(cover_and_claim, others):
        cover = np.maximum(cover, other_cover)
        claims += other_claim
    return cover * claim / claims


def with_crop(planes: np.ndarray, crop: np.ndarray, alignment: Alignment, keep_detail: bool) -> np.ndarray:
    """C×H×W planes with an aligned C×h×w face put back in its place. A grey face leaves their colour alone.

    With `keep_detail` they keep whatever is too fine for the crop to hold.
    """
    channels = min(len(planes), len(crop))
    seen, crop = (with_channels(part[None], channels)[0] for part in (planes, crop))
    if keep_detail:
        crop = crop - np.stack([alignment.cut(plane) for plane in seen])
    window = window_round(alignment.corners, 2, planes.shape[1:])
    x, y = np.moveaxis(alignment.to_face(np.moveaxis(np.mgrid[window][::-1], 0, 2)), 2, 0)
    if not x.size:
        return planes
    inside = (x > -1) & (x < crop.shape[2]) & (y > -1) & (y < crop.shape[1])
    # The edge of the photo is no seam, so the crop does not fade there.
    width = 2 * round(_CROP_FEATHER * abs(alignment.frame.span) / 2) + 1
    weight = scipy.ndimage.minimum_filter(inside.astype(np.float32), width, mode="nearest")
    weight = _eased(scipy.ndimage.uniform_filter(weight, width, mode="nearest"))
    if alignment.fineness < _COARSE:
        coarse = tuple(max(round(side * alignment.fineness), 1) for side in alignment.size)
        crop = resampled(resampled(crop, coarse), alignment.size)
    change = np.stack([scipy.ndimage.map_coordinates(plane, (y, x), mode="nearest") for plane in crop])
    if not keep_detail:
        change -= seen[:, window[0], window[1]]
    result = planes.copy()
    result[:, window[0], window[1]] += weight * change
    return result


def _eased(share: np.ndarray) -> np.ndarray:
    share = share.clip(0, 1)
    return share * share * (3 - 2 * share)
