"""The one image type."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images.metadata import Metadata, TiffLayout
from bayeslens.engine.images.pixels import is_gap, peak_of, split_alpha, white_for

#: The axes along which planes are stacked, with their names for the user.
STACK_AXES = {"T": "Time", "Z": "Depth", "C": "Channel", "I": "Page"}
_PLANE_AXES = "YXS"
_SAMPLED_PLANES = 8  # Of each channel. Enough to span a stack, few enough to open one at once.

Index = tuple[int, ...]


@dataclass(frozen=True)
class LazyPlanes:
    """Stands in for the array of a stack that stays on disk. `read` may be called on any thread."""

    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[Index], np.ndarray]


@dataclass(frozen=True, eq=False)
class Image:
    """Pixels in their own units, with what they mean. Make one with `open_image` or `Image.from_array`.

    `axes` has a letter for each dimension. Y and X span a plane, and S holds the samples of its pixels: grey
    or RGB, then alpha if there are 2 or 4. Any letter of `STACK_AXES` makes it a stack of such planes. So
    channels that are not colour (C) are always separate planes, wherever that axis lies.
    """

    source: np.ndarray | LazyPlanes
    axes: str
    metadata: Metadata = field(default_factory=Metadata)
    path: Path | None = None
    #: A white that is known from elsewhere than these pixels.
    known_white: float | None = None

    @classmethod
    def from_array(
        cls,
        array: ArrayLike,
        axes: str | None = None,
        *,
        metadata: Metadata | None = None,
        path: Path | None = None,
    ) -> "Image":
        """Without `axes`, the array is H×W, or H×W×C with 1 to 4 channels and alpha last. It is not copied."""
        pixels, name = np.asarray(array), str(path or "The image")
        if pixels.dtype.kind not in "buif":
            raise BayesLensError(f"{name} must hold real numbers, not {pixels.dtype}.")
        if axes is None:
            if pixels.size == 0 or pixels.ndim not in (2, 3) or pixels[0, 0].size > 4:
                raise BayesLensError(
                    f"{name} must be H×W, or H×W×C with 1 to 4 channels, not {pixels.shape}; "
                    'for a stack, give its axes, such as "ZYX".'
                )
            axes = _PLANE_AXES[: pixels.ndim]
        return cls(pixels, _checked_axes(axes, pixels.shape), metadata or Metadata(), path)

    def with_pixels(self, pixels: np.ndarray) -> "Image":
        """A single plane made from this image, such as a crop, with the same white and metadata.

        `pixels` is H×W or H×W×C with alpha last. Its type is the depth that an export will have.
        """
        metadata = self.metadata
        if pixels.shape[:2] != self.size or self.is_stack:  # Its pixels may have another size and place.
            exif = replace(metadata.exif, geotiff={})
            metadata = replace(metadata, resolution=None, tiff=TiffLayout(), channel_names=(), exif=exif)
        return Image(pixels, _PLANE_AXES[: pixels.ndim], metadata, self.path, self.white)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.source.shape

    @property
    def dtype(self) -> np.dtype:
        return self.source.dtype

    def length(self, axis: str) -> int:
        """The length along a letter's axis, which is 1 if the image lacks it."""
        return self.shape[self.axes.index(axis)] if axis in self.axes else 1

    @property
    def size(self) -> tuple[int, int]:
        """The height and width of a plane."""
        return self.length("Y"), self.length("X")

    @property
    def is_colour(self) -> bool:
        return self.length("S") >= 3

    @property
    def has_alpha(self) -> bool:
        return self.length("S") in (2, 4)

    @property
    def stack_axes(self) -> str:
        """The letters that an index of a plane follows; none for a single plane."""
        return "".join(axis for axis in self.axes if axis in STACK_AXES)

    @property
    def stack_shape(self) -> tuple[int, ...]:
        return tuple(map(self.length, self.stack_axes))

    @property
    def is_stack(self) -> bool:
        return bool(self.stack_axes)

    def indices(self) -> Iterator[Index]:
        """Every plane's index, in the order in which planes are written. A single plane has the index ()."""
        return np.ndindex(*self.stack_shape)

    def channel_of(self, index: Index) -> int:
        return index[self.stack_axes.index("C")] if "C" in self.axes else 0

    def sample_indices(self, channel: int = 0, count: int = _SAMPLED_PLANES) -> list[Index]:
        """Up to `count` planes of one channel, spread evenly from its first to its last."""
        shape = [1 if axis == "C" else self.length(axis) for axis in self.stack_axes]
        total = math.prod(shape)
        places = (np.unravel_index(round(at), shape) for at in np.linspace(0, total - 1, min(count, total)))
        return [
            tuple(
                channel if axis == "C" else int(at) for axis, at in zip(self.stack_axes, place, strict=True)
            )
            for place in places
        ]

    def plane(self, index: Index = ()) -> "Image":
        """One plane, with the axes "YX" or "YXS". That of a file's stack is read now, and not kept."""
        if self.axes in ("YX", "YXS"):
            return self
        source = self.source
        pixels = source.read(index) if isinstance(source, LazyPlanes) else self.planes_of(source)[index]
        return replace(self, source=pixels, axes=_PLANE_AXES[: pixels.ndim])

    def representative_plane(self) -> "Image":
        """One plane to show for the image: the middle one of its first channel, or its RGB if it has that."""
        index = tuple(0 if axis == "C" else self.length(axis) // 2 for axis in self.stack_axes)
        if self.is_stack and self.metadata.tiff.starts_with_rgb:
            colour = np.dstack([self.plane((*index[:-1], channel)).values for channel in range(3)])
            return replace(self, source=colour, axes=_PLANE_AXES)
        return self.plane(index)

    @property
    def pixels(self) -> np.ndarray:
        """All the samples, alpha too, in the order of `axes`. This reads a whole stack into memory."""
        if not isinstance(self.source, LazyPlanes):
            return self.source
        pixels = np.empty(self.shape, self.dtype)
        for index in self.indices():
            self.planes_of(pixels)[index] = self.source.read(index)
        return pixels

    def planes_of(self, array: np.ndarray) -> np.ndarray:
        """A view of an array with this image's axes, in which `view[index]` is a plane."""
        return array.transpose(self._planes_last)

    @property
    def values(self) -> np.ndarray:
        """A single plane's samples without alpha: H×W, or H×W×3."""
        return split_alpha(self._single_plane)[0]

    @property
    def alpha(self) -> np.ndarray | None:
        """A single plane's alpha, H×W."""
        return split_alpha(self._single_plane)[1]

    @cached_property
    def missing(self) -> np.ndarray | None:
        """Where a single plane holds NaN, infinity or the file's no-data value, in the shape of `values`."""
        if self.dtype.kind != "f" and self.metadata.no_data is None:
            return None
        gaps = is_gap(self.values, self.metadata.no_data)
        return gaps if gaps.any() else None

    @cached_property
    def white(self) -> float:
        """The value that stands for white. A stack has one, from a sample of its planes."""
        if self.known_white or self.dtype.itemsize == 1:
            return self.known_white or white_for(0, self.dtype)
        indices = (index for channel in range(self.length("C")) for index in self.sample_indices(channel))
        white = white_for(max(peak_of(self.plane(index).present_values()) for index in indices), self.dtype)
        return 65535.0 if 255 < white < 65535 and self._is_widened_from_bytes() else white

    def present_values(self) -> np.ndarray:
        """A single plane's `values`, or a flat array of those that are not missing if any are."""
        return self.values if self.missing is None else self.values[~self.missing]

    def require_plane(self, purpose: str) -> "Image":
        """Refuse a stack or missing pixels, where `purpose` (such as "Restoring faces") needs a whole plane."""
        name = self.path or "the image"
        if self.is_stack:
            raise BayesLensError(f"{purpose} needs a single image, and {name} is {self.describe_stack()}.")
        if self.missing is not None:
            raise BayesLensError(f"{purpose} needs every pixel, and {name} has missing ones.")
        return self

    def describe_stack(self) -> str:
        """Such as "a stack of 16 planes (depth 8 × channel 2)"."""
        lengths = " × ".join(f"{STACK_AXES[axis].lower()} {self.length(axis)}" for axis in self.stack_axes)
        return f"a stack of {math.prod(self.stack_shape):,} planes ({lengths})"

    def _is_widened_from_bytes(self) -> bool:
        """A 16-bit copy of an 8-bit picture holds multiples of 257, and has its white however dark it is."""
        if self.dtype != np.uint16 or self.is_stack:
            return False
        return not (self.values[0] % 257).any() and not (self.values % 257).any()

    @property
    def _planes_last(self) -> list[int]:
        return [self.axes.index(axis) for axis in self.stack_axes + _PLANE_AXES if axis in self.axes]

    @property
    def _single_plane(self) -> np.ndarray:
        if self.is_stack:
            raise BayesLensError(
                f"{self.path or 'The image'} is {self.describe_stack()}, not a single image."
            )
        return self.plane().pixels


def _checked_axes(axes: str, shape: tuple[int, ...]) -> str:
    letters = axes.upper() if isinstance(axes, str) else "?"
    if not {"Y", "X"} <= set(letters) <= {*STACK_AXES, *_PLANE_AXES} or len(set(letters)) < len(letters):
        raise BayesLensError(
            "axes must have Y and X, and may have T (time), Z (depth), C (channels), I (pages) and "
            f"S (colour samples), each once, not {axes!r}."
        )
    if len(letters) != len(shape) or 0 in shape:
        raise BayesLensError(f"The axes {axes!r} do not fit an image of shape {shape}.")
    if "S" in letters and shape[letters.index("S")] > 4:
        raise BayesLensError("The axis S holds grey or RGB, and perhaps alpha; call other channels C.")
    return letters
