"""TIFF, written a page at a time, as plain pages or in ImageJ's or OME's arrangement."""

import math
import struct
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import tifffile
from PIL.ExifTags import IFD, Base

from bayeslens.engine.images.encoders.base import Content
from bayeslens.engine.images.image import STACK_AXES
from bayeslens.engine.images.metadata.ifd import LONG, LONG8, Entry
from bayeslens.engine.images.metadata.record import CENTIMETRE, INCH

_CLASSIC_BYTES = 2**32 - 2**26  # What 32-bit offsets reach, less room for tags and for data that grows.
_IMAGEJ_TYPES = ("uint8", "uint16", "int16", "float32")
_PLAIN = ("YX", "YXS", "SYX", "YXC")
_GDAL_NODATA = 42113
# tifffile refuses to write pointers to EXIF, so it is given unused tags that sort into the same places.
_PLACEHOLDERS = {IFD.Exif: IFD.Exif - 1, IFD.GPSInfo: IFD.GPSInfo + 1}


def encode(stream: BinaryIO, content: Content) -> None:
    pages, metadata = _Pages(content), content.metadata
    layout, large = metadata.tiff, math.prod(content.shape) * content.dtype.itemsize > _CLASSIC_BYTES
    imagej = layout.imagej is not None and pages.suit_imagej
    ome = layout.ome is not None and "I" not in pages.leading
    big = large and not imagej
    options: dict[str, Any] = {"compression": "zlib", "compressionargs": {"level": 1}}
    if imagej:  # ImageJ reads a hyperstack as one uncompressed block.
        options = {"metadata": _imagej_fields(content) | {"axes": pages.axes}, "truncate": large}
    elif ome:
        options["metadata"] = _ome_fields(content, pages)
    else:
        options["description"] = content.description.encode(errors="replace") or None
        options["metadata"] = {"axes": pages.named_axes} if pages.named_axes not in _PLAIN else None
    with tifffile.TiffWriter(stream, bigtiff=big, byteorder="<", imagej=imagej, ome=ome) as writer:
        writer.write(
            iter(pages),
            shape=pages.shape,
            dtype=content.dtype,
            iccprofile=metadata.icc_profile,
            software=content.software or False,
            extratags=list(_extra_tags(content, big)),
            **pages.interpretation(imagej),
            **_resolution(content, imagej),
            **options,
        )
    if metadata.exif.photo or metadata.exif.gps:
        _link_exif(stream, content, big)


class _Pages:
    """Gathers planes into pages: channels that followed X in the source are the samples of one page again."""

    def __init__(self, content: Content) -> None:
        self._content, self._layout = content, content.metadata.tiff
        lengths = dict(zip(content.axes, content.shape, strict=True))
        self._joins_channels = (
            content.axes[-3:-1] == "YX" and content.axes[-1] in STACK_AXES and "S" not in lengths
        )
        self._samples = content.shape[-1] if self._joins_channels else lengths.get("S", 1)
        self._planar = self._joins_channels and self._layout.planar and self._samples > 1
        self.leading = "".join(
            axis for axis in content.axes[: -1 if self._joins_channels else None] if axis in STACK_AXES
        )
        self.axes = self.leading + ("YX" if self._samples == 1 else "SYX" if self._planar else "YXS")
        self.shape = tuple((lengths | {"S": self._samples})[axis] for axis in self.axes)

    def __iter__(self) -> Iterator[np.ndarray]:
        planes = iter(self._content.planes)
        for first in planes:
            if self._joins_channels and self._samples > 1:
                channels = [first, *(next(planes) for _ in range(self._samples - 1))]
                first = np.stack(channels, axis=0 if self._planar else -1)
            yield np.ascontiguousarray(first, self._content.dtype.newbyteorder("<"))

    @property
    def named_axes(self) -> str:
        """`axes`, with the source's own letter for interleaved samples that are not colour."""
        interleaved = self._joins_channels and self.axes[-1] == "S" and not self._layout.starts_with_rgb
        return self._content.axes if interleaved else self.axes

    @property
    def suit_imagej(self) -> bool:
        dtype = self._content.dtype
        samples_fit = self._samples == 1 or (
            self._samples == 3 and dtype == np.uint8 and not self._joins_channels
        )
        return (
            samples_fit
            and dtype.name in _IMAGEJ_TYPES
            and self.leading == "".join(a for a in "TZC" if a in self.leading)
        )

    def interpretation(self, imagej: bool) -> dict[str, Any]:
        layout, dtype = self._layout, self._content.dtype
        if self._samples == 1:
            table = layout.lookup_table
            if table is not None and dtype.kind == "u" and table.shape == (3, 256**dtype.itemsize):
                return {
                    "photometric": "minisblack" if imagej and dtype.itemsize > 1 else "palette",
                    "colormap": table,
                }
            return {"photometric": "miniswhite" if layout.inverted else "minisblack"}
        rgb = layout.starts_with_rgb if self._joins_channels else self._samples >= 3
        count = self._samples - (3 if rgb else 1)
        extra = (
            (*layout.extra_samples, *[0] * count)[:count] if self._joins_channels else ["unassalpha"] * count
        )
        return {
            "photometric": "rgb" if rgb else "minisblack",
            "planarconfig": "separate" if self._planar else "contig",
            "extrasamples": extra or None,
        }


def _imagej_fields(content: Content) -> dict[str, Any]:
    fields = dict(content.metadata.tiff.imagej or {})
    if info := "\n".join(filter(None, [fields.get("Info"), content.description])):
        fields["Info"] = info  # ImageJ keeps the description for itself.
    # Its own fields begin in lower case, and are ASCII with Java's escapes.
    return {
        name: "".join(c if c.isascii() else f"\\u{ord(c):04X}" for c in value)
        if name[:1].islower() and isinstance(value, str)
        else value
        for name, value in fields.items()
        if name.isascii()
    }


def _ome_fields(content: Content, pages: _Pages) -> dict[str, Any]:
    fields = dict(content.metadata.tiff.ome or {})
    lengths = dict(zip(pages.axes, pages.shape, strict=True))
    counts = {"Channel": lengths.get("C", 1), "Plane": math.prod(lengths[axis] for axis in pages.leading)}
    for name, count in counts.items():
        if len(fields.get(name, ())) != count:
            fields.pop(name, None)
    return (
        fields | {"axes": pages.axes} | ({"Description": content.description} if content.description else {})
    )


def _resolution(content: Content, imagej: bool) -> dict[str, Any]:
    resolution = content.metadata.resolution
    if resolution is None:
        return {}
    units = {INCH: "inch", CENTIMETRE: "centimeter"}
    if resolution.unit in units or resolution.unit is None or imagej:  # ImageJ names its unit elsewhere.
        return {
            "resolution": (resolution.x, resolution.y),
            "resolutionunit": units.get(resolution.unit or 0, "none"),
        }
    return {"resolution": resolution.per(CENTIMETRE), "resolutionunit": "centimeter"}


def _extra_tags(content: Content, big: bool) -> Iterator[tuple]:
    metadata, exif = content.metadata, content.metadata.exif
    tags = {**exif.without(Base.ImageDescription).main, **exif.geotiff}
    if metadata.xmp:
        tags[Base.XMLPacket] = Entry(1, metadata.xmp)
    if metadata.no_data is not None:
        tags[_GDAL_NODATA] = Entry(2, f"{metadata.no_data:.17g}\0".encode())
    for pointer, directory in ((IFD.Exif, exif.photo), (IFD.GPSInfo, exif.gps)):
        if directory:
            tags[_PLACEHOLDERS[pointer]] = Entry.of(LONG8 if big else LONG, 0)
    for tag, entry in tags.items():
        if entry.kind <= LONG8:
            is_text = entry.data and entry.kind in (1, 2, 7)
            yield int(tag), entry.kind, entry.count, entry.data if is_text else entry.numbers, True


def _link_exif(stream: BinaryIO, content: Content, big: bool) -> None:
    pointers = content.metadata.exif.append_subdirectories(stream, big=big)
    stream.seek(0)
    with tifffile.TiffFile(stream) as tiff:
        places = {tag: tiff.pages.first.tags[_PLACEHOLDERS[IFD(tag)]].offset for tag in pointers}
    for tag, entry in pointers.items():
        stream.seek(places[tag])
        stream.write(struct.pack("<HHQ" if big else "<HHI", tag, entry.kind, 1) + entry.data)
