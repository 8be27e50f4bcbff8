"""Knowing an image again: by its bytes under another name, and by its look after an edit."""

import hashlib
import os
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import image_size, read_thumbnail

# Released records hold fingerprints of this many blocks, so neither number may change.
_BLOCK, _BLOCKS = 8192, 8
# Any edit of these changes the file's length or its last block, so their fingerprint is enough.
_COMPRESSED = (".jpg", ".jpeg", ".png", ".webp", ".heic", ".heif", ".avif")
_MOST_HASHED = 256 << 20  # Bytes, or a second. Larger files are stacks, in which samples find noise.

LOOK_SIDE = 24
_THUMBNAIL_SIDE = 4 * LOOK_SIDE
# Correlations of two looks' gradients. On the London, IMM and BioID photos, changes of tone and blur stayed above
# 0.95 and thresholding above 0.43. Two photos of one set reached 0.91, with medians from 0.02 to 0.54.
_ALIKE, _UNLIKE = 0.93, 0.3
# Painting over a part leaves this share of the other steps between cells as they were, within 2 grey levels.
_UNTOUCHED_SHARE, _LEAST_STEP, _STEP_TOLERANCE = 0.75, 8, 2
_SAME_SHAPE = 0.01  # Resizing rounds each side to whole pixels.


class Stamp(NamedTuple):
    """What the disk says of a file, which changes whenever the file is written, replaced or renamed."""

    size: int
    modified: int  # Nanoseconds.
    changed: int
    inode: int

    def arrived_since(self, moment: int) -> bool:
        """Whether the file may have been written or renamed since. Windows keeps no such time."""
        return os.name == "nt" or self.changed >= moment


def stamp_of(path: Path | str) -> Stamp | None:
    try:
        status = os.stat(path)  # noqa: PTH116  (`Path` is several times slower, and trees are large.)
    except (OSError, ValueError):
        return None
    return Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


class Likeness(IntEnum):
    UNLIKE = 0
    UNSURE = 1
    ALIKE = 2
    SAME = 3


@dataclass(frozen=True)
class Look:
    """An image's upright size, and the mean grey of each of `LOOK_SIDE`×`LOOK_SIDE` cells, row by row."""

    width: int
    height: int
    cells: bytes

    def likeness(self, other: "Look") -> Likeness:
        """Whether points marked on one would fit the other, once they are scaled with it."""
        if abs(self.width * other.height / (self.height * other.width) - 1) > _SAME_SHAPE:
            return Likeness.UNLIKE
        if self == other:
            return Likeness.SAME
        own, theirs = self._steps(), other._steps()
        if not own.std() or not theirs.std():
            return Likeness.UNSURE
        correlation = np.corrcoef(own, theirs)[0, 1]
        kept = np.abs(own - theirs)[np.abs(own) >= _LEAST_STEP] <= _STEP_TOLERANCE
        if correlation > _ALIKE or kept.sum() > _UNTOUCHED_SHARE * max(len(kept), LOOK_SIDE):
            return Likeness.ALIKE
        resized = (self.width, self.height) != (other.width, other.height)  # It may as well be a crop.
        return Likeness.UNLIKE if correlation < _UNLIKE or resized else Likeness.UNSURE

    def _steps(self) -> np.ndarray:
        grid = np.frombuffer(self.cells, np.uint8).reshape(LOOK_SIDE, LOOK_SIDE).astype(float)
        return np.r_[np.diff(grid, axis=0).ravel(), np.diff(grid, axis=1).ravel()]


@dataclass(frozen=True)
class Signature:
    """What a record keeps of the image that was marked. The first release kept only the fingerprint."""

    fingerprint: str = ""
    digest: str = ""
    look: Look | None = None
    stamp: Stamp | None = None

    @property
    def size(self) -> int:
        """Of the file, in bytes; −1 if unknown."""
        size = self.fingerprint.partition("-")[0]
        return int(size) if size.isdecimal() and len(size) < 20 else -1


@dataclass(frozen=True)
class Content:
    """An image's file as it was at `stamp`. Each part is read when first needed, and is empty if it is too late."""

    path: Path
    stamp: Stamp

    @cached_property
    def fingerprint(self) -> str:
        """The size, and a hash of evenly spaced samples of the bytes."""
        size, samples = self.stamp.size, []
        try:
            with self.path.open("rb", buffering=0) as stream:
                for block in range(_BLOCKS if size > _BLOCK else 1):
                    stream.seek(max(size - _BLOCK, 0) * block // (_BLOCKS - 1))
                    samples.append(stream.read(_BLOCK))
        except OSError:
            return ""
        return f"{size}-{short_hash(b''.join(samples))}" if self._is_current() else ""

    @property
    def needs_digest(self) -> bool:
        """Whether two images could differ only between the fingerprint's samples."""
        return (
            _BLOCKS * _BLOCK < self.stamp.size <= _MOST_HASHED and self.path.suffix.lower() not in _COMPRESSED
        )

    @cached_property
    def digest(self) -> str:
        """A hash of all the bytes, where the fingerprint is not enough."""
        try:
            digest = short_hash(self.path.read_bytes()) if self.needs_digest else ""
        except OSError:
            return ""
        return digest if self._is_current() else ""

    @cached_property
    def look(self) -> Look | None:
        try:
            height, width = image_size(self.path)
            small = Image.fromarray(read_thumbnail(self.path, _THUMBNAIL_SIDE)).convert("L")
        except BayesLensError:
            return None
        cells = small.resize((LOOK_SIDE, LOOK_SIDE), Image.Resampling.BOX).tobytes()
        return Look(width, height, cells) if self._is_current() else None

    def signature(self) -> Signature:
        """The first call decodes the image."""
        return Signature(self.fingerprint, self.digest, self.look, self.stamp)

    def matches(self, signature: Signature) -> bool:
        """Whether these are the bytes that the signature was taken of."""
        if self.stamp.size != signature.size:
            return False
        return self.stamp == signature.stamp or (
            self.fingerprint == signature.fingerprint
            and (not signature.digest or self.digest in ("", signature.digest))
        )

    def _is_current(self) -> bool:
        return stamp_of(self.path) == self.stamp


# One object for each state of a file, so that what a background job has read is not read again.
content_at = lru_cache(maxsize=20_000)(Content)


def content_of(path: Path) -> Content | None:
    stamp = stamp_of(path)
    return stamp and content_at(path, stamp)


def short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:20]
