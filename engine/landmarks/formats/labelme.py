"""labelme JSON: shapes of type "point", with `group_id` telling faces apart."""

import json
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.details_json import details_as_json, read_details
from bayeslens.engine.landmarks.documents import Node
from bayeslens.engine.landmarks.formats.entry import Entry, box_between
from bayeslens.engine.landmarks.formats.format import DETAILS, Format, without_points
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.shapes import Drawing, Mark, entries_of
from bayeslens.engine.landmarks.scheme import distinct

# labelme keeps keys that it does not know. These hold the order of all points, and each group's details.
_NAMES, _DETAILS = "pointNames", "faceDetails"


def read(file: LandmarkFile) -> list[Entry]:
    root = file.json()
    size = file.stated_size(root.get("imageWidth", 0).value, root.get("imageHeight", 0).value, "imageWidth")
    drawing = Drawing(root.get("imagePath", "").of(str), "shapes", size)
    shapes = root.get("shapes").items()
    for shape in shapes:
        _add_shape(file, drawing, shape)
    if shapes and not drawing.marks:
        raise file.unusable("none of its shapes is a point")
    details = root.get(_DETAILS, {})
    drawing.details = {group: read_details(details.get(group)) for group in details.of(dict)}
    listed = distinct(name.of(str) for name in root.get(_NAMES, []).items())
    entries = entries_of(file, [drawing], listed)
    return [replace(entry, literal=True, orientation=1) for entry in entries] if listed else entries


def _add_shape(file: LandmarkFile, drawing: Drawing, shape: Node) -> None:
    kind = shape.get("shape_type", "polygon").of(str).strip().lower()
    group = shape.get("group_id", "").key() or None
    label, positions = shape.get("label", "").key(), shape.get("points", [])
    if kind == "point":
        if len(positions.of(list)) != 1:
            raise positions.error(f"a point has one position, not {len(positions.value)}")
        hidden = shape.get("flags", {}).get("hidden", False).value is True
        state = PointState.HIDDEN if hidden else PointState.PLACED
        drawing.add(group, Mark(label, *positions.items()[0].pair(), state))
    elif kind == "rectangle" and len(positions.of(list)) in (2, 4):  # X-AnyLabeling gives all four corners.
        corners = positions.items()
        drawing.add_box(group, box_between(*corners[0].pair(), *corners[len(corners) // 2].pair()))
    else:
        file.note("shapes that are not points were not used", f"{kind} {label}".strip())


def write(entries: Sequence[Entry]) -> str:
    shapes, details = [], {}
    for group, entry in enumerate(entries, 1):
        if entry.details.box:
            left, top, width, height = entry.details.box
            shapes.append(_shape("rectangle", "face", [[left, top], [left + width, top + height]], group))
        for at in np.flatnonzero(entry.located):
            shape = _shape("point", entry.names[at], [entry.points[at].tolist()], group)
            shapes.append(
                shape | {"flags": {"hidden": True}} if entry.states[at] == PointState.HIDDEN else shape
            )
        if rest := details_as_json(replace(entry.details, box=None)):
            details[group] = rest
    across, down = entries[0].size or (None, None)
    image = {"imagePath": entries[0].image, "imageData": None, "imageHeight": down, "imageWidth": across}
    own = {_NAMES: entries[0].names, **({_DETAILS: details} if details else {})}
    return json.dumps({"version": "5.0.0", "flags": {}, "shapes": shapes, **image, **own}) + "\n"


def _shape(kind: str, label: str, points: list[list[float]], group: int) -> dict[str, object]:
    return {
        "label": label,
        "points": points,
        "group_id": group,
        "description": "",
        "shape_type": kind,
        "flags": {},
    }


FORMAT = Format(
    "labelme",
    ".json",
    "image",
    read,
    write,
    lambda file: file.json_has("shapes"),
    holds_hidden=True,
    holds_details=DETAILS,
    size="stated",
    links_image=True,
    exif="obeyed",
    marks_missing=True,
    objection=without_points,
)
