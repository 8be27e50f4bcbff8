"""labelme JSON: shapes of type "point", with `group_id` telling faces apart."""

from collections.abc import Sequence

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation, PointState
from bayeslens.engine.landmarks.documents import Node, json_text
from bayeslens.engine.landmarks.formats.source import Source, label_order
from bayeslens.engine.landmarks.scheme import distinct


def read(source: Source) -> list[Annotation]:
    root = source.json()
    groups: dict[str, list[Node]] = {}
    for shape in root.get("shapes").items():
        if shape.get("shape_type", "polygon").of(str).strip().lower() == "point":
            groups.setdefault(str(shape.get("group_id", "").value), []).append(shape)
    labelled = [
        dict(zip(distinct(str(shape.get("label").value) for shape in group), group, strict=True))
        for group in groups.values()
    ]
    # labelme keeps keys that it does not know. This one holds the order, and the places of missing points.
    listed = distinct(name.of(str) for name in root.get("pointNames", []).items())
    labels, numbered = label_order([*listed, *(label for group in labelled for label in group)])
    source.require_room(len(labelled), len(labels))
    image, path = source.own_image(root.get("imagePath", "").of(str))
    size = source.stated_size(root.get("imageWidth", 0).value, root.get("imageHeight", 0).value, "imageWidth")
    faces = []
    for group in labelled:
        points, states = np.full((len(labels), 2), np.nan), np.full(len(labels), PointState.PLACED)
        for at, label in enumerate(labels):
            if label in group:
                positions = group[label].get("points")
                if len(positions.of(list)) != 1:
                    raise positions.error(f"a point has one position, not {len(positions.value)}")
                points[at] = positions.items()[0].pair()
                if group[label].get("flags", {}).get("hidden", False).value is True:
                    states[at] = PointState.HIDDEN
        names = () if numbered else tuple(labels)
        faces.append(source.face("shapes", points, image, path, states=states, size=size, names=names))
    return faces


def write(faces: Sequence[Annotation]) -> str:
    shapes = [
        {
            "label": face.names[at],
            "points": [face.points[at].tolist()],
            "group_id": group,
            "description": "",
            "shape_type": "point",
            "flags": {"hidden": True} if face.states[at] == PointState.HIDDEN else {},
        }
        for group, face in enumerate(faces, 1)
        for at in np.flatnonzero(face.located)
    ]
    width, height = faces[0].size or (None, None)
    image = {"imagePath": faces[0].image, "imageData": None, "imageHeight": height, "imageWidth": width}
    return (
        json_text({"version": "5.0.0", "flags": {}, "shapes": shapes, **image, "pointNames": faces[0].names})
        + "\n"
    )
