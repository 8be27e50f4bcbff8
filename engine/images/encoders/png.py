"""PNG. Pillow cannot write 16-bit colour and imagecodecs writes no metadata, so that is added here."""

import struct
import zlib
from collections.abc import Iterator
from typing import BinaryIO

import imagecodecs

from bayeslens.engine.images.encoders.base import Content

_HEADER_BYTES = 33
_LARGEST_NUMBER = 2**31 - 1


def encode(stream: BinaryIO, content: Content) -> None:
    encoded = memoryview(imagecodecs.png_encode(content.only_plane(), level=2))
    stream.write(encoded[:_HEADER_BYTES])
    for kind, body in _chunks(content):
        stream.write(struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body)))
    stream.write(encoded[_HEADER_BYTES:])


def _chunks(content: Content) -> Iterator[tuple[bytes, bytes]]:
    metadata = content.metadata
    if content.software:
        yield b"tEXt", b"Software\0" + content.software.encode()
    has_profile = metadata.icc_profile and not metadata.profile_is_derived
    if metadata.icc_profile and (
        has_profile or b"cICP" in dict(metadata.png_chunks)
    ):  # Few programs read cICP.
        yield b"iCCP", b"profile\0\0" + zlib.compress(metadata.icc_profile)
    yield from (chunk for chunk in metadata.png_chunks if not (has_profile and chunk[0] == b"sRGB"))
    if content.description:
        yield b"iTXt", b"Description\0\0\0\0\0" + content.description.encode(errors="replace")
    if resolution := metadata.resolution:
        x, y = (round(count) for count in resolution.per(1))
        if min(x, y) > 0 and max(x, y) <= _LARGEST_NUMBER:
            yield b"pHYs", struct.pack(">IIB", x, y, resolution.unit is not None)
    if exif := metadata.exif_block():
        yield b"eXIf", exif
    if metadata.xmp:
        yield b"iTXt", b"XML:com.adobe.xmp\0\0\0\0\0" + metadata.xmp
