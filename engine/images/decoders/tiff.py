"""TIFF, through tifffile: single images, and stacks whose planes are read as they are asked for."""

import math
import threading
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL.ExifTags import Base
from tifffile import PHOTOMETRIC

from bayeslens.engine.images.decoders import microscopy
from bayeslens.engine.images.decoders.base import (
    DAMAGED,
    MAX_PIXELS,
    Decoder,
    Unusable,
    gather_metadata,
    in_srgb,
    require_within_limit,
    upright,
)
from bayeslens.engine.images.decoders.causes import explaining_causes
from bayeslens.engine.images.decoders.samples import without_false_colour
from bayeslens.engine.images.decoders.tiff_pages import PageKind
from bayeslens.engine.images.image import STACK_AXES, Image, Index, LazyPlanes
from bayeslens.engine.images.metadata import Metadata
from bayeslens.engine.images.metadata.exif import Exif

MAX_PLANES = 1_000_000
_TAG_BYTES = 256  # A short directory.
_SENSOR_DATA = (PHOTOMETRIC.CFA, PHOTOMETRIC.LINEAR_RAW)
_SLIDE_EXTRAS = ("thumbnail", "label", "macro", "overview")
_MOST_TRAILING_CHANNELS, _LEAST_SIDE = 8, 16  # An array of H×W×5 is an image, and not H pages of W×5.


class IsCameraRaw(Exception):
    """The file is built like a TIFF, but holds a sensor's data."""


class TiffDecoder(Decoder):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._tiff = tifffile.TiffFile(path)
        self._lock, self._stamp = threading.Lock(), _stamp(path)
        self._last_page: dict[int, list[np.ndarray]] = {}
        try:
            self._read_header()
        except BaseException:
            self.close()
            raise

    def image(self) -> Image:
        if self._whole_axes:
            require_within_limit(*self.size)
            array = self._series.asarray().reshape([length for length in self._series.shape if length > 1])
            return Image.from_array(array, self._whole_axes, metadata=self.metadata, path=self.path)
        if not self._leading and not self._channel_axis:
            pixels = self._read_page(0)[0]
            from_palette = (
                self._series.keyframe.photometric == PHOTOMETRIC.PALETTE and self._kind.samples >= 3
            )
            return self.upright_image(without_false_colour(pixels) if from_palette else pixels)
        lengths = self._leading | dict(zip("YX", self.upright_size, strict=True))
        if self._kind.samples > 1:
            lengths[self._channel_axis or "S"] = self._kind.samples
        axes = "".join(lengths)
        if self._channels_come_first:
            axes = axes[:-3] + axes[-1] + "YX"
        planes = LazyPlanes(tuple(lengths[axis] for axis in axes), self._kind.dtype, self._read_plane)
        return Image(planes, axes, self.upright_metadata(), self.path)

    def preview(self, size: int) -> np.ndarray | None:
        if self._leading or self._channel_axis or self._whole_axes:
            return None
        smaller = [level.keyframe for series in self._tiff.series for level in series.levels]
        for page in sorted(smaller, key=lambda page: page.size):
            shape = page.imagelength, page.imagewidth
            if shape < self.size and page.dtype == self._kind.dtype and self.suits_as_preview(shape, size):
                with suppress(Exception):  # A damaged preview only costs time.
                    return PageKind(page, measured=False).decode(page, self.path)[0]
        return None

    def close(self) -> None:
        self._tiff.close()

    def _read_header(self) -> None:
        first = self._tiff.pages.first
        require_within_limit(first.imagelength, first.imagewidth)
        if first.is_dng or any(series.keyframe.photometric in _SENSOR_DATA for series in self._tiff.series):
            raise IsCameraRaw
        if any(series.is_multifile for series in self._tiff.series):  # Each file of a set stands for itself.
            self._tiff.close()
            self._tiff = tifffile.TiffFile(self.path, is_ome=False, is_mmstack=False)
        self._series = _main_series(self._tiff)
        page = self._series.keyframe
        self.size = page.imagelength, page.imagewidth
        if page.size > 5 * MAX_PIXELS:
            raise Unusable(f"one page of it has {page.size:,} values, and the limit is {5 * MAX_PIXELS:,}")
        self._kind = PageKind(page, measured=self._tiff.is_imagej or self._tiff.is_ome)
        self._name_axes()
        self._require_all_pages()
        self.metadata = self._read_metadata()
        self.orientation = 1 if self._whole_axes else self.metadata.exif.orientation or 1

    def _name_axes(self) -> None:
        page = self._series.keyframe
        stated = [
            (axis, length)
            for axis, length in zip(self._series.axes, self._series.shape, strict=True)
            if length > 1 or axis in "YX"
        ]
        axes, shape = "".join(axis for axis, _ in stated), tuple(length for _, length in stated)
        self._whole_axes, self._leading, self._channel_axis, self._channels_come_first = "", {}, "", False
        if axes == "QYX" and shape[2] <= _MOST_TRAILING_CHANNELS and min(shape[:2]) >= _LEAST_SIDE:
            axes = "YXC"
        leading = len(shape) - 2 - (page.samplesperpixel > 1)
        inner = axes[leading:]
        if "YX" not in inner or (shape[axes.index("Y")], shape[axes.index("X")]) != self.size:
            # The pages are not the planes, as when tifffile has stored an array of "YXC".
            self._whole_axes = _known_axes(axes)
            self.size = shape[axes.index("Y")], shape[axes.index("X")]
            if math.prod(shape) > 4 * MAX_PIXELS:
                raise Unusable(
                    f"its axes {axes} cannot be read plane by plane, and it is too large to read whole"
                )
            return
        sample_axis = inner.replace("YX", "")
        if sample_axis not in ("", "S"):
            self._kind = replace(self._kind, declared_channels=True)
        named = _known_axes(
            axes[:leading] + ("C" if sample_axis == "S" else sample_axis) * self._kind.has_channels
        )
        self._leading, self._channel_axis = dict(zip(named, shape[:leading], strict=False)), named[leading:]
        self._channels_come_first = sample_axis not in ("", "S") and inner.endswith("YX")

    def _require_all_pages(self) -> None:
        series, count = self._series, math.prod(self._leading.values())
        if count * self._kind.samples > MAX_PLANES:
            raise Unusable(f"it has more planes than the limit of {MAX_PLANES:,}")
        promised = (self._tiff.imagej_metadata or {}).get("images", 1)
        end = (series.dataoffset or 0) + series.nbytes * (series.dataoffset is not None)
        if end > self._tiff.filehandle.size or (promised > 1 and series.kind == "generic"):
            raise Unusable(DAMAGED)
        if series.kind in ("generic", "uniform") and self._lists_lost_pages():
            raise Unusable(DAMAGED)
        if series.kind == "ome" and series.dataoffset is None and any(page is None for page in series):
            raise Unusable("some of the planes that it lists are missing")

    def _lists_lost_pages(self) -> bool:
        """Some programs end a lone page with a pointer to nowhere, but then the file ends with that page."""
        file, first = self._tiff.filehandle, self._tiff.pages.first
        file.seek(self._tiff.pages.next_page_offset or 0)
        following = int.from_bytes(
            file.read(self._tiff.tiff.offsetsize), "little" if self._tiff.byteorder == "<" else "big"
        )
        used = max(first.offset, first.dataoffsets[-1] + first.databytecounts[-1])
        return following >= file.size and (
            len(self._tiff.pages) > 1 or file.size - used > first.nbytes / 8 + _TAG_BYTES
        )

    def _read_metadata(self) -> Metadata:
        page = self._series.keyframe
        with self.path.open("rb") as stream:
            exif = Exif.read(stream).without(Base.ImageDescription)  # Here that is a program's own record.
        packet = page.tags.valueof("XMP")
        metadata = gather_metadata(
            exif,
            packet if isinstance(packet, bytes | str) else None,
            page.tags.valueof("InterColorProfile"),
            lossy=page.compression in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG),
        )
        metadata = replace(metadata, tiff=self._kind.layout)
        with suppress(TypeError, ValueError):
            metadata = replace(metadata, no_data=float(page.tags.valueof("GDAL_NODATA")))
        if self._kind.becomes_srgb:
            metadata = in_srgb(metadata)
        return microscopy.with_its_fields(metadata, self._tiff, self._leading.get("C", self._kind.samples))

    def _read_plane(self, index: Index) -> np.ndarray:
        number = 0
        for at, length in zip(index, self._leading.values(), strict=False):
            number = number * length + range(length)[at]
        number, depth = divmod(number, self._series.keyframe.imagedepth)
        with self._lock, explaining_causes(self.path):
            if _stamp(self.path) != self._stamp:
                raise Unusable("it has changed since it was opened")
            page = self._last_page.get(number)
            if page is None:
                self._tiff.filehandle.open()  # It is not held open, so that it can be moved or replaced.
                with closing(self._tiff.filehandle):
                    page = self._read_page(number)
        plane = page[depth][..., index[-1]] if self._channel_axis else page[depth]
        if plane.size < sum(part.size for part in page):  # Its other planes will be asked for next.
            self._last_page, plane = {number: page}, plane.copy()
        return upright(plane, self.orientation)

    def _read_page(self, number: int) -> list[np.ndarray]:
        """A page's layers in depth, of which nearly every page has one."""
        series, key = self._series, self._series.keyframe
        if series.dataoffset is None or not self._kind.is_plain:
            return self._kind.decode(series[number], self.path)
        start = series.dataoffset + number * key.nbytes  # ImageJ lists only the first page of over 4 GB.
        stored = self._tiff.filehandle.read_array(self._tiff.byteorder + key.dtype.char, key.size, start)
        return self._kind.interpret(stored.reshape(key.shaped))


def _main_series(tiff: Any) -> Any:
    """The one picture or stack in a file, beside its previews and masks."""
    whole = [
        series
        for series in tiff.series
        if not (series.keyframe.is_reduced or series.keyframe.is_mask or series.name.lower() in _SLIDE_EXTRAS)
    ]
    whole = [series for series in whole if not series.keyframe.is_subifd] or whole
    if len(whole) <= 1:
        return whole[0] if whole else max(tiff.series, key=lambda series: series.keyframe.size)
    key = whole[0].keyframe
    if (
        all(
            len(series) == 1 and series.shape == key.shape and series.keyframe.hash == key.hash
            for series in whole
        )
        and not tiff.is_ome
    ):
        pages = [series.keyframe for series in whole]  # They were appended one by one.
        return tifffile.TiffPageSeries(pages, (len(pages), *key.shape), key.dtype, f"I{key.axes}")
    kinds = (
        "separate images or stage positions" if tiff.is_ome else "kinds of page, of different size or type"
    )
    raise Unusable(f"it holds {len(whole)} {kinds}; save each as a file of its own")


def _known_axes(axes: str) -> str:
    """Give axes that have another letter, or one that is taken, a letter that is free."""
    free = [axis for axis in "IZTC" if axis not in axes]
    named = ""
    for axis in axes:
        if axis in named or axis not in (*STACK_AXES, *"YXS"):
            if not free:
                raise Unusable(f"its axes {axes} are more than time, depth, channel and page")
            axis = free.pop(0)
        named += axis
    return named


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns
