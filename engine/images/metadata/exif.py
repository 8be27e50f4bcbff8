"""The EXIF tags that belong to the picture.

Tags are kept by name, so serial numbers, maker notes, the thumbnail and whatever is unknown stay out.
"""

import io
from dataclasses import dataclass, field, replace
from typing import BinaryIO

from PIL.ExifTags import IFD, Base

from bayeslens.engine.images.metadata.ifd import (
    ASCII,
    LONG,
    LONG8,
    SHORT,
    Directory,
    DirectoryReader,
    Entry,
    append_directory,
)

MAIN_NAMES = """
    Make Model DateTime Artist Copyright ImageDescription Rating RatingPercent WhitePoint PrimaryChromaticities
    XPTitle XPComment XPAuthor XPKeywords XPSubject
""".split()  # noqa: SIM905
PHOTO_NAMES = """
    ExifVersion FlashPixVersion ColorSpace Gamma
    DateTimeOriginal DateTimeDigitized OffsetTime OffsetTimeOriginal OffsetTimeDigitized
    SubsecTime SubsecTimeOriginal SubsecTimeDigitized
    ExposureTime FNumber ExposureProgram ExposureMode ExposureBiasValue ExposureIndex ShutterSpeedValue
    ApertureValue MaxApertureValue BrightnessValue MeteringMode LightSource WhiteBalance Flash GainControl
    ISOSpeedRatings SensitivityType StandardOutputSensitivity RecommendedExposureIndex ISOSpeed
    LensMake LensModel LensSpecification FocalLength FocalLengthIn35mmFilm DigitalZoomRatio
    SubjectDistance SubjectDistanceRange FocalPlaneXResolution FocalPlaneYResolution FocalPlaneResolutionUnit
    SensingMethod FileSource SceneType SceneCaptureType CustomRendered Contrast Saturation Sharpness
""".split()  # noqa: SIM905
MAIN_TAGS = frozenset(Base[name].value for name in MAIN_NAMES)
PHOTO_TAGS = frozenset(Base[name].value for name in PHOTO_NAMES)
GPS_TAGS = range(32)
_INTEROP_INDEX = 1  # "R03" here is how a camera says Adobe RGB.
_GEOTIFF_TAGS = frozenset((33550, 33922, 34264, 34735, 34736, 34737))
_GEOMETRY_TAGS = frozenset((Base.Orientation, Base.XResolution, Base.YResolution, Base.ResolutionUnit))
_COLOUR_TAGS = frozenset((Base.WhitePoint, Base.PrimaryChromaticities, Base.ColorSpace, Base.Gamma))
PREFIX = b"Exif\0\0"
_LONGEST_VALUE = 4096  # Bytes. All the tags together must fit into one segment of a JPEG.


@dataclass(frozen=True)
class Exif:
    main: Directory = field(default_factory=dict)
    photo: Directory = field(default_factory=dict)
    interop: Directory = field(default_factory=dict)
    #: The place: where the camera stood, and where a map lies.
    gps: Directory = field(default_factory=dict)
    geotiff: Directory = field(default_factory=dict)
    #: Orientation and resolution as stored, which an export states anew.
    geometry: Directory = field(default_factory=dict)

    @classmethod
    def parse(cls, block: bytes | None) -> "Exif":
        return cls.read(io.BytesIO((block or b"").removeprefix(PREFIX)))

    @classmethod
    def read(cls, stream: BinaryIO) -> "Exif":
        """From a TIFF file, a raw file that is built like one, or an EXIF block."""
        reader = DirectoryReader(stream)

        def below(directory: Directory, pointer: int) -> int:
            return directory[pointer].offset if pointer in directory else 0

        pointers = reader.read(reader.first, (IFD.Exif, IFD.GPSInfo))
        photo = below(pointers, IFD.Exif)
        return cls(
            reader.read(reader.first, MAIN_TAGS),
            reader.read(reader.first, PHOTO_TAGS) | reader.read(photo, PHOTO_TAGS),
            reader.read(below(reader.read(photo, [IFD.Interop]), IFD.Interop), [_INTEROP_INDEX]),
            reader.read(below(pointers, IFD.GPSInfo), GPS_TAGS),
            reader.read(reader.first, _GEOTIFF_TAGS),
            reader.read(reader.first, _GEOMETRY_TAGS),
        )

    @property
    def orientation(self) -> int | None:
        entry = self.geometry.get(Base.Orientation)
        return int(entry.value) if entry and entry.value in range(1, 9) else None

    @property
    def is_from_camera(self) -> bool:
        return Base.FNumber in self.photo or Base.FocalLength in self.photo

    def with_credits(self, author: bytes | None, rights: bytes | None) -> "Exif":
        """Fill in an author and a copyright that the file gives elsewhere."""
        given = {Base.Artist: author, Base.Copyright: rights}
        credits: dict[int, Entry] = {tag: Entry(ASCII, text + b"\0") for tag, text in given.items() if text}
        return replace(self, main=credits | dict(self.main))

    def without(self, *tags: int) -> "Exif":
        main, photo = (
            {tag: entry for tag, entry in part.items() if tag not in tags} for part in (self.main, self.photo)
        )
        return replace(self, main=main, photo=photo)

    def without_colour(self) -> "Exif":
        """For pixels that are no longer in the colour space of their file."""
        return replace(self.without(*_COLOUR_TAGS), interop={})

    def for_export(self, size: tuple[int, int], keep_place: bool) -> "Exif":
        """The tags of an upright copy of this height and width."""
        main, photo, gps = (
            {tag: entry for tag, entry in part.items() if len(entry.data) <= _LONGEST_VALUE}
            for part in (self.main, self.photo, self.gps if keep_place else {})
        )
        if photo:
            photo[Base.ExifImageHeight], photo[Base.ExifImageWidth] = (
                Entry.of(LONG, length) for length in size
            )
        if main or photo or self.orientation:
            main[Base.Orientation] = Entry.of(SHORT, 1)
        return Exif(main, photo, self.interop, gps, self.geotiff if keep_place else {})

    def append_subdirectories(self, stream: BinaryIO, *, big: bool = False) -> dict[int, Entry]:
        """Write them at the end of a TIFF stream, and return the main directory's pointers to them."""

        def pointer(directory: Directory) -> Entry:
            return Entry.of(LONG8 if big else LONG, append_directory(stream, directory, big=big))

        pointers: dict[int, Entry] = {}
        if self.photo:
            pointers[IFD.Exif] = pointer(
                {**self.photo, **({IFD.Interop: pointer(self.interop)} if self.interop else {})}
            )
        if self.gps:
            pointers[IFD.GPSInfo] = pointer(self.gps)
        return pointers

    def block(self, more: Directory) -> bytes:
        """The EXIF block, without its prefix, with `more` in its main directory. Empty if there are no tags."""
        stream = io.BytesIO(b"II*\0\0\0\0\0")
        main = {**self.main, **more, **self.append_subdirectories(stream)}
        offset = append_directory(stream, main)
        stream.seek(4)
        stream.write(offset.to_bytes(4, "little"))
        return stream.getvalue() if main else b""


def embedded_thumbnail(block: bytes | None) -> bytes:
    """The small JPEG in an EXIF block, or nothing."""
    reader = DirectoryReader(io.BytesIO((block or b"").removeprefix(PREFIX)))
    tags = Base.JpegIFOffset, Base.JpegIFByteCount
    found = reader.read(reader.following(reader.first), tags)
    return reader.bytes_at(*(found[tag].offset for tag in tags)) if len(found) == 2 else b""
