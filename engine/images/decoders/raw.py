"""Camera raw files, developed by LibRaw: 16-bit sRGB, the camera's white balance, and no denoising."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rawpy
from PIL.ExifTags import Base

from bayeslens.engine.images.decoders.base import DAMAGED, Decoder, Unusable, gather_metadata, in_srgb
from bayeslens.engine.images.decoders.boxes import boxes
from bayeslens.engine.images.decoders.jpeg import JpegDecoder
from bayeslens.engine.images.image import Image
from bayeslens.engine.images.metadata.exif import GPS_TAGS, Exif
from bayeslens.engine.images.metadata.ifd import DirectoryReader

#: The camera's exposure is kept, since brightening to a share of clipped pixels would lose highlights.
DEVELOPMENT: dict[str, Any] = {
    "output_bps": 16,
    "use_camera_wb": True,
    "no_auto_bright": True,
    "gamma": (2.4, 12.92),
}
_ORIENTATION_OF_FLIP = (1, 2, 4, 3, 5, 8, 6, 7)
_UNKNOWN = "LibRaw does not know this camera or kind of raw file, or its header is damaged"
_CR3_HEADER_BYTES = 1 << 20
_CR3_XMP = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")


class RawDecoder(Decoder):
    fills_depth = True

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._raw = rawpy.RawPy()
        try:
            self._raw.open_file(str(path))
        except rawpy.LibRawFileUnsupportedError as error:
            raise Unusable(_UNKNOWN) from error
        sizes = self._raw.sizes
        self.size, self.orientation = (sizes.height, sizes.width), _ORIENTATION_OF_FLIP[sizes.flip & 7]
        exif, packet = self._read_tags()
        self.metadata = replace(in_srgb(gather_metadata(exif, packet, lossy=True)), resolution=None)

    def image(self) -> Image:
        try:
            pixels = self._raw.postprocess(**DEVELOPMENT)
        except rawpy.LibRawFileUnsupportedError as error:
            raise Unusable(_UNKNOWN) from error
        except rawpy.LibRawDataError as error:
            raise Unusable(DAMAGED) from error
        self.orientation = 1  # LibRaw has turned it.
        return self.upright_image(pixels[..., 0] if pixels.shape[2] == 1 else pixels)

    def preview(self, size: int) -> np.ndarray:
        with suppress(Exception):  # A missing or damaged preview only costs time.
            thumbnail = self._raw.extract_thumb()
            small = (
                JpegDecoder(self.path, thumbnail.data).decode(size)
                if isinstance(thumbnail.data, bytes)
                else thumbnail.data
            )
            # Cameras crop their previews or add bars, so only the way that it lies is checked.
            if max(small.shape[:2]) >= size and (small.shape[0] > small.shape[1]) == (
                self.size[0] > self.size[1]
            ):
                return small
        return self._raw.postprocess(
            **DEVELOPMENT | {"half_size": True, "user_flip": 0, "output_bps": 8}
        ).squeeze()

    def close(self) -> None:
        self._raw.close()

    def _read_tags(self) -> tuple[Exif, bytes | None]:
        with self.path.open("rb") as stream:
            if stream.read(12).endswith(b"ftypcrx "):
                stream.seek(0)
                return _cr3_tags(stream.read(_CR3_HEADER_BYTES))
            exif, reader = Exif.read(stream), DirectoryReader(stream)
            packet = reader.read(reader.first, [Base.XMLPacket]).get(Base.XMLPacket)
        if not exif.photo:  # Fujifilm and others keep them in the preview.
            with suppress(Exception), rawpy.RawPy() as raw:
                raw.open_file(str(self.path))
                metadata = JpegDecoder(self.path, raw.extract_thumb().data).metadata
                if metadata.exif.photo:
                    return metadata.exif, metadata.xmp
        return exif, packet.data if packet else None


def _cr3_tags(header: bytes) -> tuple[Exif, bytes | None]:
    """Each directory lies in a box of its own, as a small TIFF file."""
    inner = {
        kind: bytes(body)
        for name, outer in boxes(header, b"moov")
        if name == b"uuid"
        for kind, body in boxes(outer[16:])
    }
    gps = DirectoryReader(io.BytesIO(inner.get(b"CMT4", b"")))
    exif = replace(
        Exif.parse(inner.get(b"CMT1")),
        photo=Exif.parse(inner.get(b"CMT2")).photo,
        gps=gps.read(gps.first, GPS_TAGS),
    )
    packets = (bytes(body[16:]) for kind, body in boxes(header) if kind == b"uuid" and body[:16] == _CR3_XMP)
    return exif, next(packets, None)
