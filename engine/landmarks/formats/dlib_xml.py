"""dlib's imglab XML: images, boxes and named parts, in whole pixels."""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement
from xml.sax.saxutils import quoteattr

import numpy as np

from bayeslens.engine.landmarks.annotation import Box, Details
from bayeslens.engine.landmarks.documents import quoted
from bayeslens.engine.landmarks.formats.entry import Entry, box_between, by_image
from bayeslens.engine.landmarks.formats.format import Format, without_points
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.remarks import find_remark, listed_names, remark_text
from bayeslens.engine.landmarks.formats.shapes import label_order
from bayeslens.engine.landmarks.formats.xml_files import parse_xml, root_tag, xml_text
from bayeslens.engine.landmarks.notes import some
from bayeslens.engine.landmarks.scheme import dlib_scheme
from bayeslens.engine.landmarks.scheme_matching import are_dlib_five

# A point that is missing from every face would otherwise vanish and shift the rest.
_COUNT_COMMENT = "Each face has {} parts, numbered from 0."
_AS_STORED = " EXIF orientation is ignored."
_BOX_SIDES = ("left", "top", "width", "height")
_RAW_NAME = re.compile(r"(?<=<image file=)'(.{0,4096}?)'(?=\s*/?>|\s+\w+=)")
_BARE_AMPERSAND = re.compile(r"&(?!#?\w+;)")


def read(file: LandmarkFile) -> list[Entry]:
    root = parse_xml(file, _mended(file.content))
    boxes = [
        (image, f"image {quoted(image.get('file', ''))}, box {at}", box)
        for image in root.iter("image")
        for at, box in enumerate(image.findall("box"), 1)
    ]
    pointless = [place for _, place, box in boxes if box.find("part") is None]
    if len(pointless) == len(boxes):
        raise file.unusable("it has no box with parts")
    file.note_unused("boxes without parts", pointless)
    boxes = [(image, place, box) for image, place, box in boxes if box.find("part") is not None]
    labels = sorted({_name(part) for _, _, box in boxes for part in box.findall("part")})
    comment = " ".join(root.findtext("comment", "").split())
    own = re.match(_COUNT_COMMENT.format(r"(\d{1,4})"), comment)
    labels, first_number = label_order(labels + (_part_names(int(own[1])) if own else []))
    file.require_room(len(boxes), len(labels))
    names = tuple(labels) if first_number is None else listed_names(find_remark(file, comment))
    index = {label: at for at, label in enumerate(labels)}
    entries = []
    for image, place, box in boxes:
        entry = Entry(_read_parts(file, place, box, index), image.get("file", ""), place)
        entry.size = file.stated_size(image.get("width"), image.get("height"), place)
        entry.names = names if len(names) == len(labels) else ()
        entry.first_number = None if own else first_number
        entry.details = _read_details(file, place, box, entry)
        entry.literal = bool(own)
        if "orientation" in image.attrib:  # imglab drops it, and the image must then tell.
            entry.orientation = file.integer(image.get("orientation"), place, "the orientation", 1, 8)
        elif own and _AS_STORED not in comment:  # The first release wrote upright points.
            entry.orientation = 1
        entries.append(entry)
    if (
        len(labels) == 5
        and not names
        and not own
        and are_dlib_five(np.array([e.points for e in entries]), expected=True)
    ):
        return [replace(entry, names=dlib_scheme().names) for entry in entries]
    return entries


def _mended(content: bytes) -> bytes:
    """dlib declares ISO-8859-1 whatever it writes, and escapes nothing."""
    with suppress(UnicodeDecodeError):
        text = content.decode("utf-8-sig").replace("encoding='ISO-8859-1'", "encoding='UTF-8'", 1)
        text = _RAW_NAME.sub(lambda name: name[0] if _is_escaped(name[1]) else quoteattr(name[1]), text)
        return _BARE_AMPERSAND.sub("&amp;", text).encode()
    return content


def _is_escaped(name: str) -> bool:
    return not any(letter in name for letter in "<'") and not _BARE_AMPERSAND.search(name)


def _name(part: Element) -> str:
    return part.get("name", "").strip()


def _part_names(count: int) -> list[str]:
    """Numbers of one width, since dlib sorts them as text."""
    return [str(at).zfill(max(2, len(str(count - 1)))) for at in range(count)]


def _read_parts(file: LandmarkFile, place: str, box: Element, index: dict[str, int]) -> np.ndarray:
    parts = {_name(part): part for part in box.findall("part")}
    if "" in parts:
        raise file.error(place, "a part has no name")
    if len(parts) < len(box.findall("part")):
        raise file.error(place, "the box has two parts of one name")
    points = np.full((len(index), 2), np.nan)
    points[[index[name] for name in parts]] = [
        [file.number(part.get(axis, ""), place) for axis in "xy"] for part in parts.values()
    ]
    return points


def _read_details(file: LandmarkFile, place: str, box: Element, entry: Entry) -> Details:
    file.note_unused("attributes of boxes", (key for key in box.attrib if key not in (*_BOX_SIDES, "scale")))
    left, top, width, height, scale = (file.number(box.get(key, 0), place) for key in (*_BOX_SIDES, "scale"))
    only_bounds = (left, top, width, height) == _whole_bounds(entry)
    sides = None if only_bounds else box_between(left, top, left + width, top + height)
    return Details(box.findtext("label", "").strip(), scale if scale > 0 else None, sides)


def _whole_bounds(entry: Entry) -> Box:
    """dlib's width counts both the first pixel and the last."""
    left, top, width, height = replace(entry, points=np.rint(entry.points)).bounds()
    return left, top, width + 1, height + 1


def write(entries: Sequence[Entry]) -> str:
    root = Element("dataset")
    SubElement(root, "name").text = "Landmarks"
    names = _part_names(len(entries[0].points))
    remark = remark_text({"points": entries[0].names} if entries[0].unusual_order else {}, " ")
    SubElement(root, "comment").text = _COUNT_COMMENT.format(len(names)) + _AS_STORED + remark
    images = SubElement(root, "images")
    for name, group in by_image(entries).items():
        image = SubElement(images, "image", file=name)
        if size := group[0].size:
            image.attrib |= {"width": str(size[0]), "height": str(size[1])}
        if orientation := group[0].orientation:
            image.set("orientation", str(orientation))
        for entry in group:
            left, top, width, height = (
                str(round(side)) for side in entry.details.box or _whole_bounds(entry)
            )
            box = SubElement(image, "box", top=top, left=left, width=width, height=height)
            if entry.details.scale:
                box.set("scale", repr(entry.details.scale))
            if entry.details.identity:
                SubElement(box, "label").text = entry.details.identity
            for part, (x, y) in zip(names, entry.points.tolist(), strict=True):
                if not math.isnan(x):
                    SubElement(box, "part", name=part, x=str(round(x)), y=str(round(y)))
    return xml_text(root)


def advice(entries: Sequence[Entry]) -> str | None:
    escaped = [entry.image for entry in entries if any(letter in entry.image for letter in '&<>"')]
    return f'dlib misreads &, <, > and " in a name, so it will not find {some(escaped)}.' if escaped else None


FORMAT = Format(
    "dlib XML",
    ".xml",
    "set",
    read,
    write,
    lambda file: root_tag(file) == "dataset",
    holds_details=("identity", "scale", "box"),
    size="stated",
    links_image=True,
    exif="always ignored",
    marks_missing=True,
    objection=without_points,
    advice=advice,
)
