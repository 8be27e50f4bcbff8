"""PNG. Its metadata is read here, so that a long or damaged note never costs the picture."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import PngImagePlugin

from bayeslens.engine.images.decoders.base import (
    DAMAGED,
    Decoder,
    Unusable,
    gather_metadata,
    refuse_animation,
    stated_orientation,
)
from bayeslens.engine.images.decoders.samples import from_pillow
from bayeslens.engine.images.metadata import Resolution
from bayeslens.engine.images.metadata.exif import Exif

_SIGNATURE_BYTES = 8
_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT")
_END = b"\0\0\0\0IEND\xae\x42\x60\x82"
_COLOUR_CHUNKS = (b"cICP", b"gAMA", b"cHRM", b"sRGB", b"mDCV", b"cLLI")
_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_CREDITS = (b"Author", b"Copyright", b"Title", b"Creation Time", b"Source")
_XMP, _OLD_EXIF = b"XML:com.adobe.xmp", (b"Raw profile type exif", b"Raw profile type APP1")
_MOST_INFLATED = 16 << 20
_GREY_TYPES = (0, 4)


class PngDecoder(Decoder):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._pixel_spans = [(0, _SIGNATURE_BYTES)]
        chunks = dict(self._read_chunks())
        if (b"CgBI", b"") in chunks:
            raise Unusable("it is Apple's own variant of PNG; save it again as a standard one")
        named = {kind: body for (kind, _), body in chunks.items()}
        texts = {keyword: _text(kind, body) for (kind, keyword), body in chunks.items() if keyword}
        width, height, self._depth, colour_type = struct.unpack_from(">IIBB", named[b"IHDR"])
        self.size = height, width
        self._frames = int.from_bytes(named.get(b"acTL", b"")[:4], "big")
        x, y, in_metres = struct.unpack_from(">IIB", named.get(b"pHYs", b"").ljust(9, b"\0"))
        exif = Exif.parse(named.get(b"eXIf") or _old_exif(texts))
        self.metadata = gather_metadata(
            exif.with_credits(texts.get(b"Author"), texts.get(b"Copyright")),
            texts.get(_XMP),
            _inflated(named.get(b"iCCP", b"").partition(b"\0")[2][1:]) or None,
            resolution=Resolution.stated(x, y, 1.0 if in_metres else None),
            png_chunks=tuple(
                (kind, body)
                for (kind, keyword), body in chunks.items()
                if kind in _COLOUR_CHUNKS or keyword in _CREDITS
            ),
            colour=colour_type not in _GREY_TYPES,
        )
        self.orientation = stated_orientation(self.metadata)

    def decode(self) -> np.ndarray:
        if self._frames > 1:
            raise refuse_animation()
        content = memoryview(self.path.read_bytes())
        bare = b"".join([*(content[start:end] for start, end in self._pixel_spans), _END])
        if self._depth == 16:  # Pillow would cut colour to 8 bits.
            import imagecodecs

            return imagecodecs.png_decode(bare)
        with PngImagePlugin.PngImageFile(io.BytesIO(bare)) as file:
            return from_pillow(file, self.metadata.icc_profile)

    def _read_chunks(self) -> Iterator[tuple[tuple[bytes, bytes], bytes]]:
        """The bodies of all but the pixels, by type and, for text, keyword."""
        with self.path.open("rb") as stream:
            start = stream.seek(_SIGNATURE_BYTES)
            while len(header := stream.read(8)) == 8:
                length, kind = struct.unpack(">I4s", header)
                if not kind.isalpha():
                    break
                if kind in _PIXEL_CHUNKS:
                    self._pixel_spans.append((start, start + length + 12))
                if kind == b"IEND":
                    break
                if kind not in (b"IDAT", b"fdAT") and length <= _MOST_INFLATED:
                    body = stream.read(length)
                    keyword = body.partition(b"\0")[0] if kind in _TEXT_CHUNKS else b""
                    wanted = kind not in _TEXT_CHUNKS or keyword in (*_CREDITS, _XMP, *_OLD_EXIF)
                    if wanted and stream.read(4) == struct.pack(">I", zlib.crc32(kind + body)):
                        yield (kind, keyword), body
                start = stream.seek(start + length + 12)
        if len(self._pixel_spans) < 3:
            raise Unusable(DAMAGED)


def _text(kind: bytes, body: bytes) -> bytes:
    """A text chunk's text, in UTF-8."""
    rest = body.partition(b"\0")[2]
    if kind == b"iTXt":
        text = rest[2:].split(b"\0", 2)[-1]
        return _inflated(text) if rest.startswith(b"\1") else text
    return (_inflated(rest[1:]) if kind == b"zTXt" else rest).decode("latin-1").encode()


def _inflated(data: bytes) -> bytes:
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(data, _MOST_INFLATED)
    return b""


def _old_exif(texts: dict[bytes, bytes]) -> bytes | None:
    """ImageMagick and GIMP store EXIF in hexadecimal, under three lines of heading."""
    with suppress(ValueError, StopIteration):
        text = next(texts[keyword] for keyword in _OLD_EXIF if keyword in texts)
        return bytes.fromhex(text.split(b"\n", 3)[-1].decode())
    return None
