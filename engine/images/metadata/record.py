"""The metadata of an image, in a form that belongs to no one format."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

import numpy as np
from PIL.ExifTags import Base

from bayeslens.engine.images.metadata.exif import Exif
from bayeslens.engine.images.metadata.ifd import ASCII, RATIONAL, SHORT, Entry
from bayeslens.engine.images.metadata.profiles import fitted_profile
from bayeslens.engine.images.metadata.xmp import filtered_xmp

INCH, CENTIMETRE = 0.0254, 0.01
_IMAGEJ_UNITS = re.compile(r"min|max|Ranges|cf|c\d|vunit")  # Its display range and its calibration.


@dataclass(frozen=True)
class Resolution:
    """Pixels per unit, along x and y. `unit` is its length in metres, or None if only their ratio is known."""

    x: float
    y: float
    unit: float | None = None

    @classmethod
    def stated(cls, x: float, y: float, unit: float | None) -> "Resolution | None":
        """None for the zeros, and the 1:1 without a unit, that files hold when they have nothing to say."""
        sound = all(1e-9 < value < 2**32 for value in (x, y))
        return cls(x, y, unit) if sound and (unit or (x, y) != (1, 1)) else None

    def per(self, unit: float) -> tuple[float, float]:
        scale = unit / self.unit if self.unit else 1
        return self.x * scale, self.y * scale


@dataclass(frozen=True, eq=False)
class TiffLayout:
    """How a TIFF file was arranged, so that a result can be arranged alike."""

    #: ImageJ's or OME's own fields, as tifffile takes them. At most one is given.
    imagej: Mapping[str, Any] | None = None
    ome: Mapping[str, Any] | None = None
    #: For channels that are stored as the samples of one page.
    planar: bool = False
    starts_with_rgb: bool = False
    extra_samples: tuple[int, ...] = ()
    #: How a viewer should colour measured values: with a 3×N table, or with zero as white.
    lookup_table: np.ndarray | None = None
    inverted: bool = False


@dataclass(frozen=True, eq=False)
class Metadata:
    icc_profile: bytes | None = None
    #: Whether the profile was made here, from the colour tags of a file that had none.
    profile_is_derived: bool = False
    exif: Exif = field(default_factory=Exif)
    #: The packet as it was read. An export keeps only a part.
    xmp: bytes | None = None
    resolution: Resolution | None = None
    #: PNG's colour tags and credits, as (type, body).
    png_chunks: tuple[tuple[bytes, bytes], ...] = ()
    tiff: TiffLayout = field(default_factory=TiffLayout)
    #: One for each position on the C axis, or none.
    channel_names: tuple[str, ...] = ()
    #: The value that marks a missing pixel, beside NaN and infinity.
    no_data: float | None = None
    #: Whether it came from a camera or in a lossy format, so that its values are not counts of anything.
    is_photo: bool = False

    def for_export(self, size: tuple[int, int], colour: bool, keep_place: bool) -> "Metadata":
        """What belongs in an upright copy of this height and width, in colour or in grey."""
        return replace(
            self,
            icc_profile=fitted_profile(self.icc_profile, colour),
            exif=self.exif.for_export(size, keep_place),
            xmp=filtered_xmp(self.xmp, keep_place),
        )

    def for_other_units(self) -> "Metadata":
        """Without what refers to the stored values, for a copy in which they are scaled."""
        imagej = self.tiff.imagej
        kept = imagej and {name: value for name, value in imagej.items() if not _IMAGEJ_UNITS.fullmatch(name)}
        return replace(self, no_data=None, tiff=replace(self.tiff, imagej=kept, lookup_table=None))

    def exif_block(self, software: str = "") -> bytes:
        """For formats that store EXIF as one block. It is empty if there is nothing to say."""
        more = {Base.Software: Entry(ASCII, f"{software}\0".encode())} if software else {}
        if self.resolution and self.resolution.unit and (software or self.exif.main):
            for tag, count in zip(
                (Base.XResolution, Base.YResolution), self.resolution.per(INCH), strict=True
            ):
                ratio = Fraction(min(count, 2**31)).limit_denominator(max(1, int(2**20 / max(count, 1))))
                more[tag] = Entry.of(RATIONAL, *ratio.as_integer_ratio())
            more[Base.ResolutionUnit] = Entry.of(SHORT, 2)
        return self.exif.block({int(tag): entry for tag, entry in more.items()})
