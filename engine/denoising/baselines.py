"""scikit-image's denoisers, to compare with."""

from functools import partial

import numpy as np

from bayeslens.engine.denoising.patchwise.patches import at_least
from bayeslens.engine.denoising.patchwise.plan import NoisyImage
from bayeslens.engine.denoising.tiles import Tile, square_tiles

# Larger images go in overlapping tiles, so that memory is bounded and the work can be cancelled.
_TILE, _OVERLAP = 1024, 32
# sym8 needs this many pixels for one level.
_SMALLEST = 32
# scikit-image's own choice is a single level at 256×256, which scores 2 dB less at σ 25.
_WAVELET_LEVELS = 4


class BaselinePlan:
    def __init__(self, image: NoisyImage, method: str) -> None:
        self._image, self._method = image, method
        self.tiles = square_tiles(image.pixels.shape, _TILE)

    def render(self, tile: Tile) -> np.ndarray:
        rows, columns = tile
        top, left = max(rows.start - _OVERLAP, 0), max(columns.start - _OVERLAP, 0)
        part = self._image.pixels[top : rows.stop + _OVERLAP, left : columns.stop + _OVERLAP]
        planes = self._image.planes(at_least(part, _SMALLEST)).astype(float)
        removed = planes - _denoise(planes, self._method)
        return self._image.without(
            tile, removed[:, rows.start - top : rows.stop - top, columns.start - left : columns.stop - left]
        )


def _denoise(planes: np.ndarray, method: str) -> np.ndarray:
    """σ is 1. All three work in opponent colours, where they do better than in RGB."""
    from skimage import restoration

    if method == "tv":
        return restoration.denoise_tv_chambolle(planes, weight=0.8, channel_axis=0)
    if method == "nl-means":
        pixels, channel_axis = (planes[0], None) if len(planes) == 1 else (planes, 0)
        result = restoration.denoise_nl_means(pixels, 5, 6, h=0.6, sigma=1.0, channel_axis=channel_axis)
        return result.reshape(planes.shape)
    import pywt

    levels = min(_WAVELET_LEVELS, pywt.dwt_max_level(min(planes.shape[1:]), "sym8"))
    shrink = partial(restoration.denoise_wavelet, wavelet="sym8", wavelet_levels=levels, rescale_sigma=False)
    with np.errstate(invalid="ignore", divide="ignore"):  # In flat areas it divides 0 by 0.
        kept = np.array([shrink(plane, 1.0) for plane in planes])
    return np.where(np.isnan(kept), planes, kept)
