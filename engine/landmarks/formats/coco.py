"""COCO keypoints: x, y and a flag for each point."""

from collections.abc import Sequence

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation, Lines, PointState
from bayeslens.engine.landmarks.documents import Node, json_text, quoted
from bayeslens.engine.landmarks.formats.source import Source, bounds, by_image, read_links
from bayeslens.engine.landmarks.scheme import distinct, links_of

_STATE_OF_FLAG = np.array([PointState.MISSING, PointState.HIDDEN, PointState.PLACED], np.uint8)


def read(source: Source) -> list[Annotation]:
    root = source.json()
    images = {}
    for image in root.get("images").items():
        if _identity(image.get("id")) in images:
            raise image.error(f"another image has the id {quoted(image.get('id').value)} too")
        size = source.stated_size(image.get("width", 0).value, image.get("height", 0).value, image.place)
        images[_identity(image.get("id"))] = image.get("file_name").of(str), size
    categories = {
        _identity(item.get("id")): _read_category(item) for item in root.get("categories", []).items()
    }
    faces: list[Annotation] = []
    for entry in root.get("annotations").items():
        listed = entry.get("keypoints", [])
        if not listed.of(list):
            continue
        count, extra = divmod(len(listed.value), 3)
        if extra:
            raise listed.error(f"{len(listed.value)} numbers do not make triples of x, y and a flag")
        source.require_room(len(faces) + 1, count)
        table = source.numbers(listed.value, listed.place).reshape(count, 3)
        if not {0, 1, 2}.issuperset(table[:, 2].tolist()):
            raise listed.error("every third number must be 0, 1 or 2")
        image_id = entry.get("image_id")
        if _identity(image_id) not in images:
            raise image_id.error(f"no image has the id {quoted(image_id.value)}")
        name, size = images[_identity(image_id)]
        names, lines = categories.get(_identity(entry.get("category_id", "")), ((), ()))
        if names and len(names) != count:
            raise listed.error(f"there are {count} points, but the category names {len(names)}")
        details = {
            "states": _STATE_OF_FLAG[table[:, 2].astype(int)],
            "size": size,
            "names": names,
            "lines": lines,
        }
        faces.append(
            source.face(listed.place, table[:, :2], name, source.finder.named(name, source.path), **details)
        )
    return faces


def _identity(node: Node) -> str:
    value = node.value
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _read_category(category: Node) -> tuple[tuple[str, ...], Lines]:
    names = distinct(str(name) for name in category.get("keypoints", []).of(list))
    if not names:
        return (), ()
    skeleton = category.get("skeleton", [])
    # The standard counts from 1, but some tools write 0.
    first = 0 if any(0 in link.of(list) for link in skeleton.items()) else 1
    return names, read_links(skeleton, len(names), first)


def write(faces: Sequence[Annotation]) -> str:
    images: list[dict[str, object]] = []
    entries: list[dict[str, object]] = []
    for image_id, (name, group) in enumerate(by_image(faces).items(), 1):
        size = {"width": group[0].size[0], "height": group[0].size[1]} if group[0].size else {}
        images.append({"id": image_id, "file_name": name, **size})
        for face in group:
            flags = ((face.states == PointState.HIDDEN) + 2 * (face.states == PointState.PLACED)).tolist()
            triples = zip(np.nan_to_num(face.points).tolist(), flags, strict=True)
            box = bounds(face)
            entries.append(
                {
                    "id": len(entries) + 1,
                    "image_id": image_id,
                    "category_id": 1,
                    "keypoints": [value for point, flag in triples for value in (*point, flag)],
                    "num_keypoints": int(face.located.sum()),
                    "bbox": box,
                    "area": box[2] * box[3],
                    "iscrowd": 0,
                }
            )
    skeleton = [(a + 1, b + 1) for a, b in links_of(faces[0].lines)]
    category = {
        "id": 1,
        "name": "face",
        "supercategory": "person",
        "keypoints": faces[0].names,
        "skeleton": skeleton,
    }
    return json_text({"info": {}, "images": images, "annotations": entries, "categories": [category]}) + "\n"
