"""What the samples of a TIFF page mean."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from PIL.ExifTags import Base
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, TIFF

from bayeslens.engine.images.decoders.base import DAMAGED, Unusable, upright
from bayeslens.engine.images.decoders.samples import from_cmyk, from_pillow, straighten_alpha
from bayeslens.engine.images.metadata import TiffLayout
from bayeslens.engine.runtime import without_pillows_size_guard

_FAX = (COMPRESSION.CCITTRLE, COMPRESSION.CCITTFAX3, COMPRESSION.CCITTFAX4)
_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)
_GREYS = (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE, PHOTOMETRIC.PALETTE)
_COLOURS = (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR, PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB)
_RAMP_STEPS = 128  # A table that brightens in at least so many steps, and never darkens, shows a quantity.
_UNDO_ORIENTATION = {6: 8, 8: 6}


@dataclass(frozen=True, eq=False)
class PageKind:
    """Turns pages like `key` into grey, RGB or separate channels, with straight alpha last."""

    key: Any
    #: Whether a microscope's format says that the values are measurements, however they are coloured.
    measured: bool
    #: Whether the file's axes say that the samples are not colour.
    declared_channels: bool = False

    def __post_init__(self) -> None:
        key = self.key
        if key.dtype is None or key.dtype.kind not in "buif":
            raise Unusable(
                f"its samples ({key.dtype or f'{key.bitspersample} bits'}) are not plain real numbers"
            )
        if key.photometric not in (*_GREYS, *_COLOURS) or (
            key.photometric == PHOTOMETRIC.CIELAB and key.bitspersample > 8
        ):
            raise Unusable(
                f"its colours are {getattr(key.photometric, 'name', 'of an unknown kind')}; save it as RGB or grey"
            )

    @property
    def samples(self) -> int:
        """Of a decoded pixel."""
        if self._palette is not None:
            return self._palette.shape[1] + self.key.samplesperpixel - 1
        return self.key.samplesperpixel - (self.key.photometric == PHOTOMETRIC.SEPARATED)

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(np.uint8) if self.key.dtype == bool else self.key.dtype

    @property
    def has_channels(self) -> bool:
        """Whether it has samples that are neither colour nor alpha."""
        extra = self.key.extrasamples
        # OpenCV writes RGBA without saying what the fourth sample is.
        has_alpha = extra[0] in _ALPHAS if extra else self.samples == 4 and self._is_colour
        return self.declared_channels or self.samples > (3 if self._is_colour else 1) + has_alpha

    @property
    def becomes_srgb(self) -> bool:
        return self.key.photometric in (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB)

    @property
    def is_plain(self) -> bool:
        """Whether tifffile's samples are all that is needed. For the rest, libtiff is right where it is not."""
        key = self.key
        jpeg = key.compression == COMPRESSION.JPEG and key.planarconfig == 1
        return not (
            key.compression in (*_FAX, COMPRESSION.OJPEG)
            or key.compression not in TIFF.DECOMPRESSORS
            or key.photometric == PHOTOMETRIC.CIELAB
            or (key.photometric == PHOTOMETRIC.YCBCR and not jpeg)
        )

    @property
    def layout(self) -> TiffLayout:
        key = self.key
        straight = (EXTRASAMPLE.UNASSALPHA if kind in _ALPHAS else kind for kind in key.extrasamples)
        return TiffLayout(
            planar=key.planarconfig == 2,
            starts_with_rgb=self._is_colour and self.has_channels and not self.declared_channels,
            extra_samples=() if self.declared_channels else tuple(map(int, straight)),
            lookup_table=key.colormap
            if key.photometric == PHOTOMETRIC.PALETTE and self._palette is None
            else None,
            inverted=key.photometric == PHOTOMETRIC.MINISWHITE and self.measured,
        )

    def decode(self, page: Any, path: Path) -> list[np.ndarray]:
        """Each of a page's layers in depth, as H×W or H×W×samples, not yet turned upright."""
        if not self.is_plain:
            return [self._decode_with_libtiff(page, path)]
        end = max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=False)))
        if end > page.parent.filehandle.size and self.key.compression == COMPRESSION.JPEG:
            raise Unusable(DAMAGED)  # libjpeg would fill the rest with grey.
        return self.interpret(page.asarray(squeeze=False))

    def interpret(self, stored: np.ndarray) -> list[np.ndarray]:
        """`stored` is separate samples × depth × H × W × interleaved samples."""
        return [self._interpret_layer(layer) for layer in stored.swapaxes(0, 1)]

    def _interpret_layer(self, stored: np.ndarray) -> np.ndarray:
        key = self.key
        pixels = stored[0] if len(stored) == 1 else np.moveaxis(stored[..., 0], 0, -1)
        bits = key.bitspersample if isinstance(key.bitspersample, int) else 8  # tifffile stretches 5-6-5.
        if self._palette is not None:
            pixels = np.dstack(
                [self._palette[pixels[..., 0].astype(np.intp)], pixels[..., 1:].astype(np.uint8)]
            )
        elif bits < 8:
            pixels = (pixels.astype(np.uint16) * 255 // (2**bits - 1)).astype(np.uint8)
        full = 1.0 if pixels.dtype.kind == "f" else 2 ** (max(8, bits) - (pixels.dtype.kind == "i")) - 1
        if key.extrasamples[:1] == (EXTRASAMPLE.ASSOCALPHA,):
            end = pixels.shape[2] - len(key.extrasamples) + 1
            pixels = np.dstack([straighten_alpha(pixels[..., :end], full), pixels[..., end:]])
        if key.photometric == PHOTOMETRIC.SEPARATED:
            pixels = from_cmyk(pixels, full, key.tags.valueof("InterColorProfile"))
        if key.photometric == PHOTOMETRIC.MINISWHITE and not self.measured:
            pixels[..., 0] = full - pixels[..., 0]
        return pixels[..., 0] if pixels.shape[2] == 1 else pixels

    @property
    def _is_colour(self) -> bool:
        return self.key.photometric in _COLOURS or (self._palette is not None and self._palette.shape[1] == 3)

    @cached_property
    def _palette(self) -> np.ndarray | None:
        """N×1 greys or N×3 colours; None if there is none, or if it only colours values that are data."""
        key = self.key
        if key.photometric != PHOTOMETRIC.PALETTE or self.measured or key.bitspersample > 8:
            return None
        colours = (key.colormap >> 8 if key.colormap.max() > 255 else key.colormap).T.astype(np.uint8)
        if (colours == colours[:, :1]).all():
            return colours[:, :1]
        steps = np.diff(colours.astype(int), axis=0)
        return None if steps.min() >= 0 and steps.any(axis=1).sum() >= _RAMP_STEPS else colours

    def _decode_with_libtiff(self, page: Any, path: Path) -> np.ndarray:
        from PIL import TiffImagePlugin

        if self.key.compression not in TiffImagePlugin.COMPRESSION_INFO:
            name = getattr(self.key.compression, "name", self.key.compression)
            raise Unusable(f"its compression ({name}) is not supported; save it with LZW or ZIP")
        with without_pillows_size_guard(), TiffImagePlugin.TiffImageFile(str(path)) as file:
            file.seek(page.index)
            orientation = int(file.getexif().get(Base.Orientation, 1))
            file.load()
            return upright(from_pillow(file), _UNDO_ORIENTATION.get(orientation, orientation))
