"""The record that describes a landmark format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from bayeslens.engine.landmarks.formats.entry import Entry
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile

DETAILS = ("identity", "scale", "box", "curves")


@dataclass(frozen=True)
class Format:
    """How to recognise, read and write one format, and what it can hold.

    `writer` returns the text of one file. It gets only faces that the format can hold, in pixels, with their
    states, names and lines. Without one, the format is only read.
    """

    title: str
    suffix: str
    one_file_per: Literal["face", "image", "set"]
    read: Callable[[LandmarkFile], list[Entry]]
    writer: Callable[[Sequence[Entry]], str] | None = None
    # Tells it from other formats with this suffix.
    recognises: Callable[[LandmarkFile], bool] = lambda file: True
    # Its files share one description of the points, though each has one image.
    one_scheme: bool = False
    holds_missing: bool = True
    holds_hidden: bool = False
    holds_details: tuple[str, ...] = ()
    # The image's size: whether the files state it, and whether they cannot be written without it.
    size: Literal["unused", "stated", "needed"] = "unused"
    # Its tools open the image by a path from the file.
    links_image: bool = False
    # What its tools do with EXIF orientation. Where it is ignored, points are written as the image is stored,
    # and where it is always ignored, they are read so too unless the evidence is against it.
    exif: Literal["obeyed", "either", "ignored", "always ignored"] = "either"
    # Every point says whether it is there, so that (0, 0) is hardly a way to say "missing".
    marks_missing: bool = False
    # Its files number the first pixel 0 or 1, as `pts_origin` says.
    has_origin: bool = False
    # Where the files of a folder of images go, if not to the folder of the same name.
    folder_for: Callable[[str], str] = lambda folder: folder
    # Why a face cannot be written.
    objection: Callable[[Entry], str | None] = lambda entry: None
    # What users of its tools should be told about this export.
    advice: Callable[[Sequence[Entry]], str | None] = lambda entries: None
    # Further files that its tools need, from the faces and the export's file or folder.
    companions: Callable[[Sequence[Entry], Path], dict[Path, str]] = lambda entries, target: {}


def without_points(entry: Entry) -> str | None:
    """The objection of formats that list only the points that have a position."""
    return None if entry.located.any() else "the format cannot hold a face whose points are all missing"
