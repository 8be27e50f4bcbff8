"""CVAT for images 1.1: faces as shapes of several points, as skeletons, or as groups of single points."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np

from bayeslens.engine.landmarks.annotation import Details, PointState
from bayeslens.engine.landmarks.documents import quoted
from bayeslens.engine.landmarks.formats.entry import Entry, box_between, by_image, decimal, pair_lines
from bayeslens.engine.landmarks.formats.format import Format, without_points
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.remarks import find_remark, listed_names, remark_text
from bayeslens.engine.landmarks.formats.shapes import Drawing, Mark, entries_of
from bayeslens.engine.landmarks.formats.xml_files import parse_xml, root_tag, xml_text
from bayeslens.engine.landmarks.scheme import links_of

_FACE, _BOX = "face", "face box"
_CORNERS = ("xtl", "ytl", "xbr", "ybr")
_ATTRIBUTES = ("identity", "scale")


def read(file: LandmarkFile) -> list[Entry]:
    root = parse_xml(file, file.content)
    if root.find("track") is not None:
        file.note("its tracks through a video were not used; export them as CVAT for images")
    drawings = [_read_image(file, image) for image in root.findall("image")]
    used = {mark.label for drawing in drawings for marks in drawing.marks.values() for mark in marks}
    if not used:
        raise file.unusable("it has no points on images, as CVAT for images writes them")
    # The task's labels have the order in which they were meant.
    listed = [
        name for label in root.iterfind("meta//label") if (name := label.findtext("name", "").strip()) in used
    ]
    entries = entries_of(file, drawings, listed)
    facts = find_remark(file, root.findtext("meta/description", ""))
    names = listed_names(facts)
    for entry in entries if facts.value else ():
        entry.literal, entry.orientation = True, 1
        entry.names = names if len(names) == len(entry.points) and not entry.names else entry.names
    return entries


def _read_image(file: LandmarkFile, image: Element) -> Drawing:
    place = f"image {quoted(image.get('name', ''))}"
    size = file.stated_size(image.get("width"), image.get("height"), place)
    drawing = Drawing(image.get("name", ""), place, size)
    shapes = [(shape, _marks(file, shape, place)) for shape in image if shape.tag in ("points", "skeleton")]
    groups = [shape.get("group_id", "0") for shape, _ in shapes]
    for at, (shape, marks) in enumerate(shapes):
        group: Hashable = groups[at]
        whole = shape.tag == "skeleton" or len(marks) > 1
        if whole and shape.tag == "points" and _is_part(shape, shapes, groups, at):
            marks = [replace(mark, label=f"{shape.get('label', '')} {n}") for n, mark in enumerate(marks, 1)]
        elif whole and (group == "0" or group in drawing.marks):
            group = at
        drawing.marks.setdefault(None if group == "0" else group, []).extend(marks)
        if details := _read_details(file, shape, place):
            drawing.details[None if group == "0" else group] = details
    for shape in image:
        if shape.tag == "box" and not file.number(shape.get("rotation", 0), place):
            corners = (file.number(shape.get(key, ""), place) for key in _CORNERS)
            drawing.add_box(shape.get("group_id", "0"), box_between(*corners))
        elif shape.tag not in ("points", "skeleton"):
            file.note(
                "shapes that are not points were not used", f"{shape.tag} {shape.get('label', '')}".strip()
            )
    return drawing


def _is_part(shape: Element, shapes: list[tuple[Element, list[Mark]]], groups: list[str], at: int) -> bool:
    """Whether a run of points is one of several, such as "jaw" and "nose", that make a face together."""
    nearby = range(max(at - 20, 0), min(at + 20, len(shapes)))
    return any(
        groups[other] == groups[at] and shapes[other][0].get("label") != shape.get("label")
        for other in nearby
    )


def _marks(file: LandmarkFile, shape: Element, place: str) -> list[Mark]:
    if shape.tag == "skeleton":
        return [mark for node in shape.findall("points") for mark in _marks(file, node, place)]
    pairs = [pair.split(",") for pair in shape.get("points", "").strip().rstrip(";").split(";")]
    if any(len(pair) != 2 for pair in pairs):
        raise file.error(place, f"{quoted(shape.get('points', ''))} is not a list of x,y")
    label = shape.get("label", "").strip() if len(pairs) == 1 else ""
    if shape.get("outside") == "1":
        return [Mark(label, np.nan, np.nan)] * len(pairs)
    # On a whole face, "occluded" does not say which points are covered.
    state = PointState.HIDDEN if shape.get("occluded") == "1" and len(pairs) == 1 else PointState.PLACED
    return [Mark(label, file.number(x, place), file.number(y, place), state) for x, y in pairs]


def _read_details(file: LandmarkFile, shape: Element, place: str) -> Details:
    values = {item.get("name", ""): (item.text or "").strip() for item in shape.findall("attribute")}
    file.note_unused("attributes", (name for name in values if name not in _ATTRIBUTES))
    scale = file.number(values.get("scale") or 0, place)
    return Details(values.get("identity", ""), scale if scale > 0 else None)


def write(entries: Sequence[Entry]) -> str:
    as_skeletons = _need_skeletons(entries)
    root = Element("annotations")
    SubElement(root, "version").text = "1.1"
    meta = SubElement(root, "meta")
    labels = SubElement(_element(meta, "task", mode="annotation"), "labels")
    _describe_labels(labels, entries, as_skeletons)
    SubElement(meta, "description").text = remark_text({"points": entries[0].names})
    for number, (name, group) in enumerate(by_image(entries).items()):
        image = SubElement(root, "image", id=str(number), name=name)
        if size := group[0].size:
            image.attrib |= {"width": str(size[0]), "height": str(size[1])}
        for group_id, entry in enumerate(group, 1):
            _write_face(image, entry, str(group_id), as_skeletons)
    return xml_text(root)


def _need_skeletons(entries: Sequence[Entry]) -> bool:
    """A plain run of points opens in any task, but cannot mark one of them as missing or hidden."""
    return len(entries[0].points) == 1 or any((entry.states != PointState.PLACED).any() for entry in entries)


def _element(parent: Element, tag: str, /, **children: str) -> Element:
    element = SubElement(parent, tag)
    for name, text in children.items():
        SubElement(element, name).text = text
    return element


def _describe_labels(labels: Element, entries: Sequence[Entry], as_skeletons: bool) -> None:
    face = _element(labels, "label", name=_FACE, type="skeleton" if as_skeletons else "points")
    attributes = SubElement(face, "attributes")
    for name in _ATTRIBUTES:
        if any(getattr(entry.details, name) for entry in entries):
            _element(attributes, "attribute", name=name, mutable="False", input_type="text", values="")
    if as_skeletons:
        SubElement(face, "svg").text = _skeleton_drawing(max(entries, key=lambda entry: entry.located.sum()))
        for name in entries[0].names:
            _element(labels, "label", name=name, type="points", parent=_FACE)
    if any(entry.details.box for entry in entries):
        _element(labels, "label", name=_BOX, type="rectangle")


def _skeleton_drawing(entry: Entry) -> str:
    """The figure that CVAT needs to define a skeleton: this face, in a square of side 100."""
    left, top, width, height = entry.bounds()
    places = np.nan_to_num(5 + 90 * (entry.points - (left, top)) / max(width, height, 1), nan=50).round(2)
    shapes = []
    for a, b in links_of(entry.lines):
        ends = dict(zip(("x1", "y1", "x2", "y2"), map(str, places[[a, b]].ravel()), strict=True))
        roles = {"data-type": "edge", "data-node-from": str(a + 1), "data-node-to": str(b + 1)}
        shapes.append(Element("line", ends | roles))
    for number, (name, (x, y)) in enumerate(zip(entry.names, places, strict=True), 1):
        ids = {"data-element-id": str(number), "data-node-id": str(number), "data-label-name": name}
        shapes.append(
            Element("circle", {"r": "0.75", "cx": str(x), "cy": str(y), "data-type": "element node"} | ids)
        )
    return "\n".join(tostring(shape, encoding="unicode", short_empty_elements=False) for shape in shapes)


def _write_face(image: Element, entry: Entry, group_id: str, as_skeleton: bool) -> None:
    common = {"source": "manual", "occluded": "0", "z_order": "0", "group_id": group_id}
    pairs = pair_lines(np.nan_to_num(entry.points), ",")
    if as_skeleton:
        face = SubElement(image, "skeleton", {"label": _FACE} | common)
        for name, pair, located, hidden in zip(entry.names, pairs, entry.located, entry.hidden, strict=True):
            flags = {"outside": str(int(not located)), "occluded": str(int(hidden))}
            SubElement(face, "points", {"label": name, "source": "manual", **flags, "points": pair})
    else:
        face = SubElement(image, "points", {"label": _FACE, **common, "points": ";".join(pairs)})
    for name in _ATTRIBUTES:
        if value := getattr(entry.details, name):
            SubElement(face, "attribute", name=name).text = str(value)
    if entry.details.box:
        left, top, width, height = entry.details.box
        corners = zip(_CORNERS, map(decimal, (left, top, left + width, top + height)), strict=True)
        SubElement(image, "box", {"label": _BOX, **common, **dict(corners)})


FORMAT = Format(
    "CVAT for images",
    ".xml",
    "set",
    read,
    write,
    lambda file: root_tag(file) == "annotations",
    holds_hidden=True,
    holds_details=("identity", "scale", "box"),
    size="stated",
    exif="obeyed",
    marks_missing=True,
    objection=without_points,
)
