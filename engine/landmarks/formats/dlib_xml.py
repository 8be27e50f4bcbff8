"""dlib's imglab XML: images, boxes and named parts, in whole pixels."""

import math
import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, ParseError, SubElement, indent, tostring
from xml.parsers.expat import ErrorString

import numpy as np
from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.documents import NotLandmarks, quoted
from bayeslens.engine.landmarks.formats.source import Source, bounds, by_image, label_order

# A point that is missing from every face would otherwise vanish and shift the rest.
_COUNT_COMMENT = "Each face has {} parts, numbered from 0."


def read(source: Source) -> list[Annotation]:
    root = _parse(source)
    boxes = [
        (image, f"image {quoted(image.get('file', ''))}, box {at}", box)
        for image in root.iter("image")
        for at, box in enumerate(image.findall("box"), 1)
        if box.find("part") is not None
    ]
    labels = sorted({_name(part) for _, _, box in boxes for part in box.findall("part")})
    stated = re.fullmatch(_COUNT_COMMENT.format(r"(\d{1,4})"), root.findtext("comment", "").strip())
    if stated:
        labels += _part_names(int(stated[1]))
    labels, numbered = label_order(labels)
    source.require_room(len(boxes), len(labels))
    index, names = {label: at for at, label in enumerate(labels)}, () if numbered else tuple(labels)
    faces = []
    for image, place, box in boxes:
        parts = {index[_name(part)]: part for part in box.findall("part")}
        if "" in index and index[""] in parts:
            raise source.error(place, "a part has no name")
        if len(parts) < len(box.findall("part")):
            raise source.error(place, "the box has two parts of one name")
        points = np.full((len(labels), 2), np.nan)
        points[list(parts)] = [
            [source.number(part.get(axis, ""), place) for axis in "xy"] for part in parts.values()
        ]
        name = image.get("file", "")
        size = source.stated_size(image.get("width"), image.get("height"), place)
        faces.append(
            source.face(place, points, name, source.finder.named(name, source.path), size=size, names=names)
        )
    return faces


def _name(part: Element) -> str:
    return part.get("name", "").strip()


def _part_names(count: int) -> list[str]:
    return [str(at).zfill(max(2, len(str(count - 1)))) for at in range(count)]


def _parse(source: Source) -> Element:
    try:
        root: Element = fromstring(source.content.lstrip())
    except ParseError as error:
        skipped = source.content.count(b"\n", 0, len(source.content) - len(source.content.lstrip()))
        raise source.error(
            error.position[0] + skipped, f"not valid XML ({ErrorString(error.code)})"
        ) from error
    except DefusedXmlException as error:
        raise source.error("", "XML that defines entities is not read") from error
    except (LookupError, ValueError) as error:
        raise source.error(1, "the encoding that it declares cannot be read; save it as UTF-8") from error
    if root.tag != "dataset":
        raise source.error("", f"dlib's XML starts with <dataset>, not {quoted(root.tag)}", NotLandmarks)
    return root


def write(faces: Sequence[Annotation]) -> str:
    root = Element("dataset")
    SubElement(root, "name").text = "Landmarks"
    names = _part_names(len(faces[0].points))
    SubElement(root, "comment").text = _COUNT_COMMENT.format(len(names))
    images = SubElement(root, "images")
    for name, group in by_image(faces).items():
        image = SubElement(images, "image", file=name)
        if size := group[0].size:
            image.attrib |= {"width": str(size[0]), "height": str(size[1])}
        for face in group:
            left, top, width, height = map(round, bounds(face))
            box = SubElement(
                image, "box", top=str(top), left=str(left), width=str(width + 1), height=str(height + 1)
            )
            for part, (x, y) in zip(names, face.points.tolist(), strict=True):
                if not math.isnan(x):
                    SubElement(box, "part", name=part, x=str(round(x)), y=str(round(y)))
    indent(root)
    return f"<?xml version='1.0' encoding='UTF-8'?>\n{tostring(root, encoding='unicode')}\n"
