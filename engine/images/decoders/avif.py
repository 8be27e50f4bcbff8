"""AVIF, through libavif: Pillow's for the header and for 8 bits, and imagecodecs' for more."""

import io
import re
import struct
from pathlib import Path

import numpy as np
from PIL import AvifImagePlugin

from bayeslens.engine.images.decoders.base import Decoder, gather_metadata, refuse_animation
from bayeslens.engine.images.decoders.boxes import cicp_chunks, item_properties, require_items_within_limit
from bayeslens.engine.images.decoders.samples import from_pillow, to_16_bits
from bayeslens.engine.images.metadata.exif import Exif

_EXIF_ITEM = re.compile(rb"\0\0\0(?:\0|\x06Exif\0\0)(?=II\*\0|MM\0\*)")
_HIGH_DEPTH, _TWELVE_BITS = 0x40, 0x20  # In the third byte of the codec's configuration.


class AvifDecoder(Decoder):
    fills_depth = True

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._content = path.read_bytes()
        require_items_within_limit(self._content)
        self._file = AvifImagePlugin.AvifImageFile(io.BytesIO(self._content))
        self.size, info = (self._file.height, self._file.width), self._file.info
        tags = [body for body in item_properties(self._content, b"colr") if body.startswith(b"nclx")]
        # Pillow puts the container's turn into the EXIF, and spoils its accents as it does so.
        self.orientation = Exif.parse(info.get("exif")).orientation or 1
        stored = _EXIF_ITEM.search(self._content) if "exif" in info else None
        self.metadata = gather_metadata(
            Exif.parse(self._content[stored.end() :] if stored else info.get("exif")),
            info.get("xmp"),
            info.get("icc_profile"),
            png_chunks=cicp_chunks(*struct.unpack_from(">HH", tags[0], 4)) if tags else (),
            colour=self._file.mode.startswith("RGB"),
            lossy=True,
        )

    def decode(self) -> np.ndarray:
        if self._file.is_animated:
            raise refuse_animation()
        flags = next((body[2] for body in item_properties(self._content, b"av1C")), 0)
        if not flags & _HIGH_DEPTH:
            return from_pillow(self._file)
        import imagecodecs

        return to_16_bits(imagecodecs.avif_decode(self._content), 12 if flags & _TWELVE_BITS else 10)
