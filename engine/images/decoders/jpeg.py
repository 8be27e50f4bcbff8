"""JPEG. Of a phone's several frames only the first is the photo; the rest are previews and depth maps."""

import io
import re
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import numpy as np
import PIL.Image
from PIL import JpegImagePlugin

from bayeslens.engine.images.decoders.base import (
    DAMAGED,
    Decoder,
    Unusable,
    gather_metadata,
    in_srgb,
    require_within_limit,
    stated_orientation,
)
from bayeslens.engine.images.decoders.samples import from_pillow
from bayeslens.engine.images.metadata import Resolution
from bayeslens.engine.images.metadata.exif import Exif, embedded_thumbnail
from bayeslens.engine.images.metadata.record import CENTIMETRE, INCH
from bayeslens.engine.runtime import without_pillows_size_guard

_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")  # Any but a stuffed byte, a restart and padding.
_END = b"\xff\xd9"
_SCAN, _PROGRESSIVE_FRAMES, _COEFFICIENTS = 0xDA, (0xC2, 0xCA), 64
# Data for a decoder that wants more than the file has, whichever restart marker it is waiting for.
# It starts with ones, since a decoder makes up for missing data with zeros.
_FILLER = b"\xff\0" + b"\x5a\xa7\x3c" * 20
_BAIT = _FILLER + b"".join(bytes([0xFF, restart]) + _FILLER[2:] for restart in range(0xD0, 0xD8))
_LARGE = 2_000_000  # Pixels. Below this, importing a faster decoder costs more than it saves.
_IPTC_RESOURCE, _IPTC_AUTHOR, _IPTC_RIGHTS = 0x0404, b"\x1c\x02\x50", b"\x1c\x02\x74"


class _JpegFile(JpegImagePlugin.JpegImageFile):
    def __init__(self, stream: BinaryIO) -> None:
        with without_pillows_size_guard():
            super().__init__(stream)

    def getexif(self) -> PIL.Image.Exif:
        """None of it: Pillow would parse it as it opens the file, and warn of every flaw."""
        return PIL.Image.Exif()


class JpegDecoder(Decoder):
    """Reads `path`, or `content` where the JPEG lies inside another file."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        super().__init__(path)
        self._content = content
        with self._open() as stream:
            header = _JpegFile(stream)
        self.size, self._mode, self._info = (header.height, header.width), header.mode, header.info
        info = header.info
        iptc = info.get("photoshop", {}).get(_IPTC_RESOURCE, b"")
        exif = Exif.parse(info.get("exif")).with_credits(
            _iptc_field(iptc, _IPTC_AUTHOR), _iptc_field(iptc, _IPTC_RIGHTS)
        )
        x, y = info.get("jfif_density", (0, 0))
        resolution = Resolution.stated(x, y, {1: INCH, 2: CENTIMETRE}.get(info.get("jfif_unit", 0)))
        self.metadata = gather_metadata(
            exif, info.get("xmp"), info.get("icc_profile"), resolution=resolution, lossy=True
        )
        self.orientation = stated_orientation(self.metadata)
        if header.mode == "CMYK":
            self.metadata = in_srgb(self.metadata)

    def decode(self, at_least: int | None = None) -> np.ndarray:
        """With `at_least`, at the smallest of JPEG's reduced scales that leaves so many pixels across."""
        require_within_limit(*self.size)
        with self._open() as stream:
            content = stream.read()
        end, all_scans = _end_of_scans(content, len(self._mode))
        if content.startswith(_END, end):
            return self._pixels(content, at_least)
        # Phones leave the end marker out. No pixel is missing if what follows the data makes no difference.
        data = content[:end].rstrip(b"\xff")
        pixels = self._pixels(data + _END, at_least)
        if not (all_scans and np.array_equal(pixels, self._pixels(data + _BAIT + _END, at_least))):
            raise Unusable(DAMAGED)
        return pixels

    def preview(self, size: int) -> np.ndarray:
        with suppress(Exception):  # A damaged preview only costs time.
            small = JpegDecoder(self.path, embedded_thumbnail(self._info.get("exif")))
            if self.suits_as_preview(small.size, size):
                return small.decode()
        return self.decode(size)

    def _open(self) -> BinaryIO:
        return self.path.open("rb") if self._content is None else io.BytesIO(self._content)

    def _pixels(self, content: bytes, at_least: int | None) -> np.ndarray:
        if at_least is None and self._mode != "CMYK" and self.size[0] * self.size[1] > _LARGE:
            import imagecodecs

            # It decodes straight into the array and lets other threads run, which Pillow's copies do not.
            return imagecodecs.jpeg8_decode(
                content, outcolorspace="RGB" if self._mode == "RGB" else "GRAYSCALE"
            )
        with _JpegFile(io.BytesIO(content)) as file:
            if at_least:
                file.draft(None, (at_least, at_least))
            return from_pillow(file, self._info.get("icc_profile"))


def _end_of_scans(content: bytes, components: int) -> tuple[int, bool]:
    """Where the picture's data ends, and whether there was a scan for the last bit of every coefficient."""
    at, progressive, unsent = 2, False, _COEFFICIENTS * components
    while marker := _MARKER.search(content, at):
        code, start = marker[0][1], marker.end()
        at = start + int.from_bytes(content[start : start + 2], "big")
        if unsent <= 0 or marker[0] == _END or at > len(content):
            return marker.start(), unsent <= 0
        progressive = progressive or code in _PROGRESSIVE_FRAMES
        if code == _SCAN:
            first, last, bits = content[at - 3 : at] if progressive else (0, _COEFFICIENTS - 1, 0)
            unsent -= 0 if bits & 0xF else content[start + 2] * (last - first + 1)
    return len(content), unsent <= 0


def _iptc_field(records: bytes, tag: bytes) -> bytes:
    rest = records.partition(tag)[2]
    return rest[2 : 2 + int.from_bytes(rest[:2], "big")]
