"""menpo and landmarker.io JSON, versions 2 and 3. Points are [y, x]."""

import math
from collections.abc import Sequence

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.documents import Node, json_text
from bayeslens.engine.landmarks.formats.source import Source, read_links
from bayeslens.engine.landmarks.scheme import distinct, links_of


def read(source: Source) -> list[Annotation]:
    root = source.json()
    version = source.integer(root.get("version").value, "", "the version", 2, 3)
    groups = [root] if version == 2 else [root.get("groups").get(key) for key in root.get("groups").of(dict)]
    return [_read_group(source, group) for group in groups]


def _read_group(source: Source, group: Node) -> Annotation:
    listed = group.get("landmarks").get("points")
    count = source.point_count(len(listed.of(list)), listed.place)
    points = np.array([point.pair()[::-1] for point in listed.items()])
    lines = read_links(group.get("landmarks").get("connectivity", []), count)
    labels = {
        label.get("mask").indices(count): label.get("label").of(str)
        for label in group.get("labels", []).items()
    }
    named = all((at,) in labels for at in range(count))
    names = distinct(labels[at,] for at in range(count)) if named else ()
    return source.face(listed.place, points, *source.own_image(), names=names, lines=lines)


def _group(face: Annotation) -> dict[str, object]:
    points = [[None, None] if math.isnan(x) else [y, x] for x, y in face.points.tolist()]
    return {
        "labels": [{"label": name, "mask": [at]} for at, name in enumerate(face.names)],
        "landmarks": {"connectivity": links_of(face.lines), "points": points},
    }


def write(faces: Sequence[Annotation]) -> str:
    groups = {f"face {at}" if at > 1 else "LJSON": _group(face) for at, face in enumerate(faces, 1)}
    return json_text({"groups": groups, "version": 3}) + "\n"


def write_version_2(faces: Sequence[Annotation]) -> str:
    (face,) = faces
    return json_text({**_group(face), "version": 2}) + "\n"
