"""The choices that every batch of images offers, in the commands and in the window."""

from collections.abc import Mapping
from typing import Any

from bayeslens.engine.images import DEPTHS, WRITABLE_SUFFIXES, ExportOptions
from bayeslens.engine.options import Option

_FORMATS = ("auto", *(suffix[1:] for suffix in WRITABLE_SUFFIXES))
_FORMAT_TIP = (
    "The format of the files in an output folder. By default, TIFF for TIFF and raw files, else PNG."
)
_DEPTH_TIP = "Bits for each sample. By default, as in the source, or float where rounding would lose light."

EXPORT_OPTIONS = (
    Option(
        "format",
        "Format",
        "auto",
        _FORMAT_TIP,
        choices=_FORMATS,
        choice_labels={
            name: ("PNG, or TIFF for TIFF and raw" if name == "auto" else f".{name}", _FORMAT_TIP)
            for name in _FORMATS
        },
    ),
    Option(
        "depth",
        "Depth",
        "auto",
        _DEPTH_TIP,
        choices=DEPTHS,
        choice_labels={
            "auto": ("As in the source", _DEPTH_TIP),
            "8": ("8 bits", _DEPTH_TIP),
            "16": ("16 bits", _DEPTH_TIP),
        },
    ),
    Option(
        "quality",
        "JPEG quality",
        ExportOptions.quality,
        "From 1 to 100. Lower values give smaller JPEG files with more flaws.",
        (1, 100),
        only_with=("format", ("jpg", "jpeg")),
    ),
    Option(
        "keep_place",
        "Keep the GPS position",
        False,
        "Keep where each photo was taken. Anyone who gets the files can then read it.",
    ),
)


def export_options(values: Mapping[str, Any]) -> ExportOptions:
    """From the values of `EXPORT_OPTIONS`."""
    suffix = None if values["format"] == "auto" else values["format"]
    return ExportOptions(suffix, values["depth"], values["quality"], values["keep_place"])
