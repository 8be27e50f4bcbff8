"""Label Studio's JSON and JSON-MIN: tasks whose key points and rectangles are in per cent of the image."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, unquote
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.details_json import details_as_json, read_details
from bayeslens.engine.landmarks.documents import Node
from bayeslens.engine.landmarks.formats.entry import Entry, Unit, box_between, by_image
from bayeslens.engine.landmarks.formats.format import Format, without_points
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.locate import base_name
from bayeslens.engine.landmarks.formats.remarks import listed_names
from bayeslens.engine.landmarks.formats.shapes import Drawing, Mark, entries_of

_LOCAL_FILES = "/data/local-files/?d="
_ADDRESS = re.compile(r"/data/|\w{2,}://")
_UPLOAD = re.compile(r"/data/upload/(\d+/)?")
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-")  # Label Studio puts it before an uploaded file's name.
_LABEL_KEYS = ("keypointlabels", "labels")
_DOT_WIDTH = 0.5  # Per cent of the image's width; Label Studio only draws by it.


def recognises(file: LandmarkFile) -> bool:
    root = file.json().value
    first = root[0] if isinstance(root, list) and root else root
    if not isinstance(first, dict):
        return False
    full = isinstance(first.get("data"), dict) and not {
        "annotations",
        "completions",
        "predictions",
    }.isdisjoint(first)
    return full or "annotation_id" in first or b'"keypointlabels"' in file.content


def read(file: LandmarkFile) -> list[Entry]:
    root = file.json()
    tasks = root.items() if isinstance(root.value, list) else [root]
    drawings, seen = [], set()
    for task in tasks:
        drawing = _read_task(file, task)
        # JSON-MIN has a row for each annotation of a task.
        if drawing.marks and "annotation_id" in task.value and str(task.value.get("id")) in seen:
            file.note("only one annotation of each task was used", drawing.image)
        elif drawing.marks or drawing.boxes:
            drawings.append(drawing)
            seen.add(str(task.value.get("id")))
    if not any(drawing.marks for drawing in drawings):
        raise file.unusable("its tasks have no key points")
    listed = listed_names(tasks[0].get("meta", {}))
    entries = entries_of(file, drawings, listed)
    for entry in entries:
        entry.unit, entry.literal, entry.orientation = Unit.FRACTIONS, bool(listed), 1 if listed else None
    return entries


def _read_task(file: LandmarkFile, task: Node) -> Drawing:
    is_full = isinstance(task.of(dict).get("data"), dict)
    drawing = Drawing(_image_name(file, task.value["data"] if is_full else task.value), task.place)
    if is_full:
        regions = [(region, region.get("value", {})) for region in _chosen_result(file, task, drawing.image)]
    else:
        lists = [task.get(key) for key, value in task.value.items() if isinstance(value, list)]
        regions = [
            (item, item) for listed in lists for item in listed.items() if isinstance(item.value, dict)
        ]
    # With a separate <Labels> tag, a region's label comes as a second result of the same id.
    label_of = {str(region.value.get("id")): label for region, value in regions if (label := _label(value))}
    shaped = {str(region.value.get("id")) for region, _ in regions if region.value.get("type") != "labels"}
    for region, value in regions:
        key, kind = str(region.value.get("id")), str(region.value.get("type", ""))
        if kind == "labels" and key in shaped:
            continue
        if "x" not in value.of(dict) or "radiusX" in value.value or value.get("rotation", 0).number():
            file.note(
                "results that are not key points were not used", str(region.value.get("from_name", kind))
            )
            continue
        across, down = (region.value.get(f"original_{side}") for side in ("width", "height"))
        drawing.size = file.stated_size(across, down, region.place) or drawing.size
        x, y = (value.get(axis).number() / 100 for axis in "xy")
        if "height" in value.value:
            width, height = (value.get(side).number() / 100 for side in ("width", "height"))
            drawing.add_box(key, box_between(x, y, x + width, y + height))
            drawing.details[key] = read_details(region.get("meta", {}))
        else:
            label = _label(value) or (label_of.get(key, "") if "id" in region.value else "")
            drawing.add(str(region.get("parentID", "").value) or None, Mark(label, x, y))
    return drawing


def _label(value: Node) -> str:
    return next((str(labels[0]) for key in _LABEL_KEYS if (labels := value.get(key, []).of(list))), "")


def _chosen_result(file: LandmarkFile, task: Node, image: str) -> list[Node]:
    """The regions of the ground truth or else the last annotation, and failing that of a prediction."""
    made = [item for key in ("annotations", "completions") for item in task.get(key, []).items()]
    usable = [item for item in made if item.get("result", []).value and not item.value.get("was_cancelled")]
    if any(item.value.get("was_cancelled") and item.value.get("result") for item in made):
        file.note("cancelled annotations were not used", image)
    if not made and (usable := task.get("predictions", []).items()):
        usable = [
            item for item in usable if isinstance(item.value, dict)
        ]  # An export may list only their ids.
        if usable:
            file.note("tasks without an annotation were given their prediction", image)
    if len(usable) > 1:
        file.note("only one annotation of each task was used", image)
    chosen = max(reversed(usable), key=lambda item: item.value.get("ground_truth") is True, default=None)
    return chosen.get("result", []).items() if chosen else []


def _image_name(file: LandmarkFile, data: dict[str, object]) -> str:
    texts = [value for value in data.values() if isinstance(value, str)]
    names = [_from_address(text) for text in texts]
    at = next((at for at, name in enumerate(names) if is_image_name(base_name(name))), None)
    if at is None:
        return next((text for text in texts if text.startswith("data:")), "")
    name = names[at]
    return _UPLOAD_PREFIX.sub("", name) if _UPLOAD.search(texts[at]) and not file.image_named(name) else name


def _from_address(text: str) -> str:
    if not _ADDRESS.match(text):
        return text
    if _LOCAL_FILES in text:
        return unquote(text.partition(_LOCAL_FILES)[2]).replace("\\", "/")
    path = text.partition("?")[0]
    return unquote(
        _UPLOAD.split(path)[-1] if _UPLOAD.search(path) else path.partition("://")[2].partition("/")[2]
    )


def write(entries: Sequence[Entry]) -> str:
    tasks: list[dict[str, object]] = []
    for name, group in by_image(entries).items():
        result = [region for at, entry in enumerate(group, 1) for region in _regions(entry, f"face{at}")]
        tasks.append({"data": {"image": _LOCAL_FILES + quote(name)}, "annotations": [{"result": result}]})
    tasks[0]["meta"] = {"points": entries[0].names}  # The order, with the points that no face has.
    return json.dumps(tasks) + "\n"


def _regions(entry: Entry, face_id: str) -> list[dict[str, object]]:
    """A rectangle with the key points as its children, as Label Studio's own exports to COCO and YOLO need."""
    assert entry.size
    common = {"to_name": "image", "original_width": entry.size[0], "original_height": entry.size[1]}
    common["image_rotation"] = 0
    x, y, width, height = (100 * np.divide(entry.box(), entry.size * 2)).tolist()
    value = {"x": x, "y": y, "width": width, "height": height, "rotation": 0, "rectanglelabels": ["face"]}
    box = {"id": face_id, "type": "rectanglelabels", "from_name": "box", **common, "value": value}
    if meta := details_as_json(replace(entry.details, box=None, curves=())):
        box["meta"] = meta
    point = {"parentID": face_id, "type": "keypointlabels", "from_name": "points", **common}
    per_cent = (100 * entry.points / entry.size).tolist()
    values = {
        at: {"x": per_cent[at][0], "y": per_cent[at][1]} for at in np.flatnonzero(entry.located).tolist()
    }
    return [box] + [
        {
            "id": f"{face_id}-{at}",
            **point,
            "value": xy | {"width": _DOT_WIDTH, "keypointlabels": [entry.names[at]]},
        }
        for at, xy in values.items()
    ]


def labelling_interface(entries: Sequence[Entry], target: Path) -> dict[Path, str]:
    """A project shows only the labels that its interface defines."""
    view = Element("View")
    SubElement(view, "Image", name="image", value="$image", zoom="true")
    SubElement(SubElement(view, "RectangleLabels", name="box", toName="image"), "Label", value="face")
    points = SubElement(view, "KeyPointLabels", name="points", toName="image")
    for at, name in enumerate(entries[0].names):
        SubElement(points, "Label", value=name, model_index=str(at))
    indent(view)
    return {target.with_suffix(".interface.xml"): tostring(view, encoding="unicode") + "\n"}


FORMAT = Format(
    "Label Studio",
    ".json",
    "set",
    read,
    write,
    recognises,
    holds_details=("identity", "scale", "box"),
    size="needed",
    exif="obeyed",
    marks_missing=True,
    objection=without_points,
    companions=labelling_interface,
)
