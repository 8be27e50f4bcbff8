"""COCO keypoints: x, y and a flag for each point."""

import json
from collections.abc import Sequence
from dataclasses import replace

from bayeslens.engine.landmarks.annotation import Details, Lines
from bayeslens.engine.landmarks.details_json import details_as_json, read_box, read_details
from bayeslens.engine.landmarks.documents import Node, quoted
from bayeslens.engine.landmarks.formats.entry import Entry, Size, by_image
from bayeslens.engine.landmarks.formats.flags import apply_flags, flags_of
from bayeslens.engine.landmarks.formats.format import DETAILS, Format
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.shapes import label_order
from bayeslens.engine.landmarks.notes import some
from bayeslens.engine.landmarks.scheme import distinct, links_of

_DESCRIPTION = "Landmarks from BayesLens"
_OTHER_SHAPES = ("segmentation", "face_kpts", "foot_kpts", "lefthand_kpts", "righthand_kpts")


def recognises(file: LandmarkFile) -> bool:
    return file.json_has("annotations") and not file.json_has("data", "shapes")


def read(file: LandmarkFile) -> list[Entry]:
    root = file.json()
    images = _read_images(file, root)
    categories = {
        item.get("id").key(): _read_category(file, item) for item in root.get("categories", []).items()
    }
    info = root.value.get("info")
    is_own = isinstance(info, dict) and info.get("description") == _DESCRIPTION
    entries: list[Entry] = []
    kinds: dict[str, None] = {}
    flags, pointless = [], []
    for item in root.get("annotations").items():
        listed = item.get("keypoints", [])
        if not listed.of(list):
            pointless.append(item.place)
            continue
        count, extra = divmod(len(listed.value), 3)
        if extra:
            raise listed.error(f"{len(listed.value)} numbers do not make triples of x, y and a flag")
        file.require_room(len(entries) + 1, count)
        table = file.numbers(listed.value, listed.place).reshape(count, 3)
        image_id = item.get("image_id")
        if image_id.key() not in images:
            file.left_out.append(str(image_id.error(f"no image has the id {quoted(image_id.value)}")))
            continue
        name, size = images[image_id.key()]
        title, names, lines = categories.get(item.get("category_id", "").key(), ("", (), ()))
        if names and len(names) != count:
            raise listed.error(f"there are {count} points, but the category names {len(names)}")
        kinds[title] = None
        entry = Entry(table[:, :2], name, listed.place, size=size, details=_read_details(file, item))
        entry.names, entry.lines = _telling(names), lines
        entry.literal, entry.orientation = is_own, 1 if is_own else None
        entries.append(entry)
        flags.append(table[:, 2])
    if pointless and not entries and not file.left_out:
        raise file.unusable("its annotations have no keypoints")
    file.note_unused("annotations without keypoints", pointless)
    if len(kinds) > 1:
        file.note("its categories are not kept apart", *kinds)
    apply_flags(file, entries, flags)
    return entries


def _read_images(file: LandmarkFile, root: Node) -> dict[str, tuple[str, Size | None]]:
    if "images" not in root.value:
        raise file.unusable('it has "annotations", but not the "images" of COCO')
    images = {}
    for image in root.get("images").items():
        if image.get("id").key() in images:
            raise image.error(f"another image has the id {quoted(image.get('id').value)} too")
        size = file.stated_size(image.get("width", 0).value, image.get("height", 0).value, image.place)
        images[image.get("id").key()] = image.get("file_name").of(str), size
    return images


def _read_category(file: LandmarkFile, category: Node) -> tuple[str, tuple[str, ...], Lines]:
    title = str(category.get("name", "").value)
    names = distinct(str(name) for name in category.get("keypoints", []).of(list))
    if not names:
        return title, (), ()
    skeleton = category.get("skeleton", [])
    # The standard counts from 1, but some tools write 0.
    first = 0 if any(isinstance(link, list) and 0 in link for link in skeleton.of(list)) else 1
    return title, names, file.links(skeleton, len(names), first)


def _telling(names: tuple[str, ...]) -> tuple[str, ...]:
    """Nothing for names that only count the points, as CVAT's do."""
    if names[:1] not in (("0",), ("1",)):
        return names
    labels, first_number = label_order(names)
    return () if first_number is not None and tuple(labels) == names else names


def _read_details(file: LandmarkFile, item: Node) -> Details:
    file.note_unused("parts of the annotations", (key for key in _OTHER_SHAPES if item.value.get(key)))
    box = read_box(item.get("bbox", []))
    if not isinstance(attributes := item.value.get("attributes"), dict):
        return Details(box=box)
    file.note_unused("attributes", (key for key, value in attributes.items() if value and key not in DETAILS))
    return replace(read_details(item.get("attributes")), box=box)


def write(entries: Sequence[Entry]) -> str:
    images: list[dict[str, object]] = []
    items: list[dict[str, object]] = []
    for image_id, (name, group) in enumerate(by_image(entries).items(), 1):
        size = {"width": group[0].size[0], "height": group[0].size[1]} if group[0].size else {}
        images.append({"id": image_id, "file_name": name, **size})
        items += [
            {"id": at, "image_id": image_id, **_item(entry)} for at, entry in enumerate(group, len(items) + 1)
        ]
    category = {
        "id": 1,
        "name": "face",
        "supercategory": "person",
        "keypoints": entries[0].names,
        "skeleton": [(a + 1, b + 1) for a, b in links_of(entries[0].lines)],
    }
    head = {"info": {"description": _DESCRIPTION}, "licenses": []}
    return json.dumps({**head, "images": images, "annotations": items, "categories": [category]}) + "\n"


def _item(entry: Entry) -> dict[str, object]:
    flags, box = flags_of(entry), entry.box()
    pairs = zip(entry.points.tolist(), flags, strict=True)
    attributes = details_as_json(
        replace(entry.details, box=None)
    )  # Where CVAT and Datumaro keep such things.
    return {
        "category_id": 1,
        "keypoints": [value for point, flag in pairs for value in ((*point, flag) if flag else (0, 0, 0))],
        "num_keypoints": len(flags) - flags.count(0),
        "bbox": box,
        "area": box[2] * box[3],
        "iscrowd": 0,
        "segmentation": [],  # CVAT refuses an annotation without it.
        **({"attributes": attributes} if attributes else {}),
    }


def advice(entries: Sequence[Entry]) -> str | None:
    unsized = [entry.image for entry in entries if not entry.size]
    return (
        f"mmpose and CVAT need each image's size, but {some(unsized)} could not be found."
        if unsized
        else None
    )


FORMAT = Format(
    "COCO keypoints",
    ".json",
    "set",
    read,
    write,
    recognises,
    holds_hidden=True,
    holds_details=DETAILS,
    size="stated",
    exif="obeyed",
    marks_missing=True,
    advice=advice,
)
