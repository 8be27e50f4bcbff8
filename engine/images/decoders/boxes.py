"""The nested boxes that HEIC, AVIF, JPEG XL and Canon's CR3 are made of."""

import struct
from collections.abc import Iterator

from bayeslens.engine.images.decoders.base import require_within_limit

_VERSIONED = (b"meta", b"iref")  # Four bytes come before the boxes inside these.


def boxes(data: bytes | memoryview, *path: bytes) -> Iterator[tuple[bytes, memoryview]]:
    """The type and body of each box, inside the boxes whose types `path` gives."""
    rest = memoryview(data)
    while len(rest) >= 8:
        length, kind = struct.unpack_from(">I4s", rest)
        start = 16 if length == 1 else 8
        length = int.from_bytes(rest[8:16], "big") if length == 1 else length or len(rest)
        if length < start:
            return
        if not path:
            yield kind, rest[start:length]
        elif kind == path[0]:
            yield from boxes(rest[start + 4 * (kind in _VERSIONED) : length], *path[1:])
        rest = rest[length:]


def item_properties(content: bytes, wanted: bytes) -> list[bytes]:
    """The bodies of one type of property, of all the images in a HEIC or AVIF file."""
    return [bytes(body) for kind, body in boxes(content, b"meta", b"iprp", b"ipco") if kind == wanted]


def require_items_within_limit(content: bytes) -> None:
    """Asked before the library is, whose own limits would make a large file look damaged."""
    for extent in item_properties(content, b"ispe"):
        width, height = struct.unpack_from(">II", extent, 4)
        require_within_limit(height, width)


def cicp_chunks(primaries: int, transfer: int) -> tuple[tuple[bytes, bytes], ...]:
    """PNG's tag for decoded RGB with these numbers of ITU-T H.273, unless they leave something unspecified."""
    known = all(0 < number < 256 and number != 2 for number in (primaries, transfer))
    return ((b"cICP", bytes([primaries, transfer, 0, 1])),) if known else ()
