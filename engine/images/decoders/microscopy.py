"""The fields of ImageJ and OME files that a result keeps: pixel size, time step, and the channels' names."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from bayeslens.engine.images.metadata import Metadata, Resolution

_METRES = {"nm": 1e-9, "mm": 1e-3, "cm": 1e-2, "m": 1.0, "inch": 0.0254} | dict.fromkeys(
    ("um", "µm", "μm", "\\u00B5m", "micron", "microns"), 1e-6
)
_IMAGEJ_STRUCTURE = ("ImageJ", "images", "channels", "slices", "frames", "hyperstack", "axes", "order")
_PRIVATE_LINE = re.compile(r"^.*(serial|gps|latitude|longitude).*\n?", re.IGNORECASE | re.MULTILINE)
_OME_PIXELS = re.compile("(PhysicalSize[XYZ]|TimeIncrement)(Unit)?")
_OME_CHANNEL = re.compile("Name|Color|Fluor|(ExcitationWavelength|EmissionWavelength|PinholeSize)(Unit)?")
_OME_PLANE = re.compile("(DeltaT|ExposureTime|Position[XYZ])(Unit)?")


def with_its_fields(metadata: Metadata, tiff: Any, channels: int) -> Metadata:
    if tiff.is_ome:
        with suppress(SyntaxError, ValueError, StopIteration):  # tifffile has read it as plain pages.
            return _with_ome(metadata, tiff.ome_metadata, channels)
    return _with_imagej(metadata, tiff.imagej_metadata, channels) if tiff.imagej_metadata else metadata


def _with_imagej(metadata: Metadata, stated: dict[str, Any], channels: int) -> Metadata:
    fields = {name: value for name, value in stated.items() if name not in _IMAGEJ_STRUCTURE}
    if "Info" in fields:
        fields["Info"] = _PRIVATE_LINE.sub("", str(fields["Info"]))
    labels = fields.get("Labels", [])
    labels = [labels] if isinstance(labels, str) else labels
    names = (
        tuple(label.partition("\n")[0] for label in labels[:channels]) if len(labels) >= channels > 1 else ()
    )
    resolution, unit = metadata.resolution, _METRES.get(str(fields.get("unit")))
    if unit:
        resolution = replace(resolution or Resolution(1, 1), unit=unit)
    return replace(
        metadata, tiff=replace(metadata.tiff, imagej=fields), channel_names=names, resolution=resolution
    )


def _with_ome(metadata: Metadata, text: str, channels: int) -> Metadata:
    from defusedxml import ElementTree

    image = next(ElementTree.fromstring(text).iterfind("{*}Image"))
    pixels = next(image.iterfind("{*}Pixels"))
    fields: dict[str, Any] = _matching(pixels, _OME_PIXELS)
    if name := image.get("Name"):
        fields["Name"] = name
    if date := image.findtext("{*}AcquisitionDate"):
        fields["AcquisitionDate"] = date
    fields["Channel"] = [_matching(channel, _OME_CHANNEL) for channel in pixels.iterfind("{*}Channel")]
    slowest_first = [f"The{axis}" for axis in reversed(pixels.get("DimensionOrder", "XYCZT")[2:])]
    planes = sorted(
        pixels.iterfind("{*}Plane"), key=lambda plane: [int(plane.get(axis, 0)) for axis in slowest_first]
    )
    fields["Plane"] = [_matching(plane, _OME_PLANE) for plane in planes]
    names = tuple(channel.get("Name", "") for channel in fields["Channel"])
    x, y = (
        float(fields.get(f"PhysicalSize{axis}", 0))
        * _METRES.get(fields.get(f"PhysicalSize{axis}Unit", "µm"), 0)
        for axis in "XY"
    )
    return replace(
        metadata,
        tiff=replace(metadata.tiff, ome=fields),
        channel_names=names if len(names) == channels and any(names) else (),
        resolution=metadata.resolution or (Resolution.stated(1e-6 / x, 1e-6 / y, 1e-6) if x and y else None),
    )


def _matching(element: Any, names: re.Pattern[str]) -> dict[str, str]:
    return {name: value for name, value in element.items() if names.fullmatch(name)}
