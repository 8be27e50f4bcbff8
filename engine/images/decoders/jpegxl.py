"""JPEG XL, through libjxl. imagecodecs gives only its pixels, so the header is read here (ISO/IEC 18181-1)."""

import ctypes
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import imagecodecs
import numpy as np

from bayeslens.engine.images.decoders.base import (
    Decoder,
    Unusable,
    gather_metadata,
    refuse_animation,
    require_within_limit,
)
from bayeslens.engine.images.decoders.boxes import boxes
from bayeslens.engine.images.decoders.samples import to_16_bits
from bayeslens.engine.images.metadata.exif import Exif
from bayeslens.engine.jobs import thread_count
from bayeslens.engine.runtime import libjxl

_BARE_SIGNATURE = b"\xff\x0a"
_RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))
# Each number is stored in one of four ways: as an offset plus so many bits.
_SIDE = ((1, 9), (1, 13), (1, 18), (1, 30))
_PREVIEW_EIGHTHS = ((16, 0), (32, 0), (1, 5), (33, 9))
_PREVIEW_SIDE = ((1, 6), (65, 8), (321, 10), (1345, 12))
_INTEGER_BITS = ((8, 0), (10, 0), (12, 0), (1, 6))
_COLOUR_ENCODING_EVENT, _PROFILE_OF_PIXELS = 0x100, 1
_MOST_INFLATED = 16 << 20


class JpegXlDecoder(Decoder):
    fills_depth = True

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._content = path.read_bytes()
        parts = (
            {b"jxlc": memoryview(self._content)}
            if self._content.startswith(_BARE_SIGNATURE)
            else _parts(self._content)
        )
        self._read_header(_Bits(parts[b"jxlc"] if b"jxlc" in parts else parts[b"jxlp"][4:]))
        require_within_limit(*self.size)
        exif = bytes(parts.get(b"Exif", b""))
        self.metadata = gather_metadata(
            Exif.parse(exif[4 + int.from_bytes(exif[:4], "big") :]),
            bytes(parts.get(b"xml ", b"")) or None,
            _colour_profile(self._content),
            lossy=True,
        )

    def decode(self) -> np.ndarray:
        pixels = imagecodecs.jpegxl_decode(self._content, keeporientation=True, numthreads=thread_count())
        if pixels.shape[:2] != self.size or pixels.ndim > 3:
            raise Unusable("it has channels beside colour and alpha; save it as TIFF")
        if pixels.ndim == 2 and self._bits >= 16:  # Measurements, as in a TIFF of that kind.
            self.metadata, self.fills_depth = replace(self.metadata, is_photo=False), False
        if self._bits < 8:
            pixels = np.rint(pixels * np.float32(255 / (2**self._bits - 1))).astype(np.uint8)
        return to_16_bits(pixels, self._bits)

    def _read_header(self, bits: "_Bits") -> None:
        self.size, self._bits = bits.size(), 8
        if bits.take(1):  # All the rest is as by default.
            return
        if bits.take(1):
            self.orientation = bits.take(3) + 1
            if bits.take(1):
                bits.size()  # At which to show it.
            if bits.take(1):
                side = _PREVIEW_EIGHTHS if bits.take(1) else _PREVIEW_SIDE
                bits.number(side)
                if not bits.take(3):
                    bits.number(side)
            if bits.take(1):
                raise refuse_animation()
        self._bits = 32 if bits.take(1) else bits.number(_INTEGER_BITS)


class _Bits:
    def __init__(self, codestream: memoryview) -> None:
        self._rest = int.from_bytes(codestream[len(_BARE_SIGNATURE) : 64], "little")

    def take(self, count: int) -> int:
        self._rest, value = divmod(self._rest, 1 << count)
        return value

    def number(self, ways: tuple[tuple[int, int], ...]) -> int:
        offset, count = ways[self.take(2)]
        return offset + self.take(count)

    def size(self) -> tuple[int, int]:
        small = self.take(1)
        height = 8 * (self.take(5) + 1) if small else self.number(_SIDE)
        if ratio := self.take(3):
            return height, height * _RATIOS[ratio - 1][0] // _RATIOS[ratio - 1][1]
        return height, 8 * (self.take(5) + 1) if small else self.number(_SIDE)


def _parts(content: bytes) -> dict[bytes, memoryview]:
    """The first box of each type, with compressed metadata unpacked."""
    parts: dict[bytes, memoryview] = {}
    for kind, body in boxes(content):
        if kind == b"brob" and body[:4] in (b"Exif", b"xml ") and bytes(body[:4]) not in parts:
            with suppress(imagecodecs.BrotliError):
                parts[bytes(body[:4])] = memoryview(imagecodecs.brotli_decode(body[4:], out=_MOST_INFLATED))
        parts.setdefault(kind, body)
    return parts


def _colour_profile(content: bytes) -> bytes | None:
    library = libjxl()
    if library is None:
        return None
    library.JxlDecoderCreate.restype = ctypes.c_void_p
    decoder, size = ctypes.c_void_p(library.JxlDecoderCreate(None)), ctypes.c_size_t()
    try:
        library.JxlDecoderSubscribeEvents(decoder, _COLOUR_ENCODING_EVENT)
        library.JxlDecoderSetInput(decoder, content, ctypes.c_size_t(len(content)))
        if library.JxlDecoderProcessInput(decoder) != _COLOUR_ENCODING_EVENT:
            return None
        library.JxlDecoderGetICCProfileSize(decoder, _PROFILE_OF_PIXELS, ctypes.byref(size))
        profile = ctypes.create_string_buffer(size.value)
        failed = library.JxlDecoderGetColorAsICCProfile(decoder, _PROFILE_OF_PIXELS, profile, size)
        return None if failed else profile.raw
    finally:
        library.JxlDecoderDestroy(decoder)
