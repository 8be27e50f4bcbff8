"""TIFF's directories of tags, in which EXIF is stored too, copied without interpreting them.

Pillow's EXIF writer guesses each tag's type anew and turns "©" into "?", and tifffile writes no EXIF.
"""

import io
import struct
from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np

ASCII, SHORT, LONG, RATIONAL, UNDEFINED, LONG8 = 2, 3, 4, 5, 7, 16

# For each type: numpy's name for its numbers, and how many of them make a value.
_TYPES = {
    **dict.fromkeys((1, ASCII, UNDEFINED, 129), ("u1", 1)),
    **{SHORT: ("u2", 1), LONG: ("u4", 1), RATIONAL: ("u4", 2), 6: ("i1", 1), 8: ("i2", 1), 9: ("i4", 1)},
    **{10: ("i4", 2), 11: ("f4", 1), 12: ("f8", 1), 13: ("u4", 1), LONG8: ("u8", 1), 18: ("u8", 1)},
}
_BIG_TIFF_VERSION = 43
_MOST_ENTRIES = 1000
_MOST_BYTES = 16 << 20  # Of one directory's values. An XMP packet with a long history has a few megabytes.


@dataclass(frozen=True)
class Entry:
    """A tag's type, and its values as little-endian bytes."""

    kind: int
    data: bytes

    @classmethod
    def of(cls, kind: int, *numbers: int) -> "Entry":
        return cls(kind, np.array(numbers, f"<{_TYPES[kind][0]}").tobytes())

    @property
    def numbers(self) -> list:
        return np.frombuffer(self.data, f"<{_TYPES[self.kind][0]}").tolist()

    @property
    def count(self) -> int:
        return len(self.data) // _value_size(self.kind)

    @property
    def value(self) -> float:
        """The first, or 0 if there is none."""
        first, second, *_ = *self.numbers[:2], 0, 0
        return first if _TYPES[self.kind][1] == 1 else first / second if second else 0

    @property
    def offset(self) -> int:
        """`value` where it is a whole number, as a place or length in a file is, and otherwise 0."""
        return value if isinstance(value := self.value, int) else 0


Directory = Mapping[int, Entry]


class DirectoryReader:
    """Reads from a stream that starts with a TIFF header. A damaged directory gives the tags that are sound."""

    def __init__(self, stream: BinaryIO) -> None:
        self._stream, self._length = stream, stream.seek(0, io.SEEK_END)
        header = self.bytes_at(0, 16).ljust(16, b"\0")
        self._order = ">" if header.startswith(b"MM") else "<"
        big = self._number("H", header[2:]) == _BIG_TIFF_VERSION
        self._count, self._pointer = ("Q", "Q") if big else ("H", "I")
        self._width = struct.calcsize(self._pointer)
        self.first = self._number(self._pointer, header[self._width :]) if header[:2] in (b"II", b"MM") else 0

    def read(self, offset: int, wanted: Container[int]) -> dict[int, Entry]:
        found, budget = {}, _MOST_BYTES
        for tag, kind, count, field in self._table(offset)[0]:
            if (
                tag not in wanted
                or kind not in _TYPES
                or not 0 < (size := count * _value_size(kind)) <= budget
            ):
                continue
            budget -= size
            data = (
                field[:size]
                if size <= self._width
                else self.bytes_at(self._number(self._pointer, field), size)
            )
            if len(data) == size:
                name = _TYPES[kind][0]
                found[tag] = Entry(kind, np.frombuffer(data, self._order + name).astype(f"<{name}").tobytes())
        return found

    def following(self, offset: int) -> int:
        """The offset of the next directory, or 0."""
        return self._number(self._pointer, self.bytes_at(self._table(offset)[1], self._width))

    def bytes_at(self, offset: int, size: int) -> bytes:
        if not 0 <= offset < self._length:
            return b""
        self._stream.seek(offset)
        return self._stream.read(max(0, min(size, self._length - offset)))

    def _table(self, offset: int) -> tuple[list[tuple], int]:
        """The rows of a directory, and where they end."""
        if offset <= 0:
            return [], -1
        row = struct.Struct(f"{self._order}HH{self._pointer}{self._width}s")
        count = min(self._number(self._count, self.bytes_at(offset, 8)), _MOST_ENTRIES)
        start = offset + struct.calcsize(self._count)
        table = self.bytes_at(start, count * row.size)
        return list(row.iter_unpack(table[: len(table) - len(table) % row.size])), start + len(table)

    def _number(self, code: str, data: bytes) -> int:
        return struct.unpack_from(self._order + code, data.ljust(8, b"\0"))[0]


def append_directory(stream: BinaryIO, directory: Directory, *, big: bool = False) -> int:
    """Write a directory at the end of a little-endian TIFF stream, and return its offset."""
    count, pointer = ("Q", "Q") if big else ("H", "I")
    width = struct.calcsize(pointer)
    stream.write(bytes(stream.seek(0, io.SEEK_END) % 2))
    table = struct.pack(f"<{count}", len(directory))
    for tag, entry in sorted(directory.items()):
        field = entry.data
        if len(field) > width:
            field = struct.pack(f"<{pointer}", stream.tell())
            stream.write(entry.data + bytes(len(entry.data) % 2))
        table += struct.pack(f"<HH{pointer}{width}s", tag, entry.kind, entry.count, field)
    offset = stream.tell()
    stream.write(table + bytes(width))
    return offset


def _value_size(kind: int) -> int:
    name, parts = _TYPES[kind]
    return int(name[1]) * parts
