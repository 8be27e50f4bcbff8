"""Landmark files of other tools. Each format is a module with `read` and `write`, listed in `FORMATS`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.formats import asf, coco, dlib_xml, labelme, ljson, pts, table, tem, tps
from bayeslens.engine.landmarks.formats.source import Source


@dataclass(frozen=True)
class Format:
    """`write` gets faces with names, lines and, where known, sizes, and only faces that the format can hold."""

    title: str
    suffix: str
    one_file_per: Literal["face", "image", "set"]
    read: Callable[[Source], list[Annotation]]
    write: Callable[[Sequence[Annotation]], str]
    holds_missing: bool = True
    holds_hidden: bool = False
    size: Literal["unused", "stated", "needed"] = "unused"
    links_image: bool = False  # Its readers open the image by a path from the file.
    objection: Callable[[Annotation], str | None] = lambda face: None


def _without_points(face: Annotation) -> str | None:
    return None if face.located.any() else "the format cannot hold a face whose points are all missing"


FORMATS = {
    "csv": Format("CSV table", ".csv", "set", table.read, table.write_csv),
    "coco": Format("COCO keypoints", ".json", "set", coco.read, coco.write, holds_hidden=True, size="stated"),
    "pts": Format("iBUG points", ".pts", "face", pts.read, pts.write, holds_missing=False),
    "dlib": Format(
        "dlib XML",
        ".xml",
        "set",
        dlib_xml.read,
        dlib_xml.write,
        size="stated",
        links_image=True,
        objection=_without_points,
    ),
    "labelme": Format(
        "labelme",
        ".json",
        "image",
        labelme.read,
        labelme.write,
        holds_hidden=True,
        size="stated",
        links_image=True,
        objection=_without_points,
    ),
    "ljson": Format("LJSON 3", ".ljson", "image", ljson.read, ljson.write),
    "ljson2": Format("LJSON 2", ".ljson", "face", ljson.read, ljson.write_version_2),
    "tem": Format("WebMorph template", ".tem", "face", tem.read, tem.write, holds_missing=False),
    "asf": Format(
        "AAM shape", ".asf", "face", asf.read, asf.write, holds_missing=False, size="needed", links_image=True
    ),
    "tps": Format(
        "TPS", ".tps", "set", tps.read, tps.write, size="needed", links_image=True, objection=tps.objection
    ),
    "celeba": Format("CelebA list", ".txt", "set", table.read, table.write_celeba, holds_missing=False),
}

SUFFIXES = {form.suffix: key for key, form in reversed(FORMATS.items())} | {".tsv": "csv"}
WRITABLE = FORMATS
