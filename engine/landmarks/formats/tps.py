"""TPS, from morphometrics. Its y points up, and a negative coordinate means a missing point."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from bayeslens.engine.landmarks.annotation import MAX_POINTS, Annotation
from bayeslens.engine.landmarks.documents import quoted
from bayeslens.engine.landmarks.formats.source import Source, pair_lines


@dataclass
class _Specimen:
    line: int
    count: int
    points: list[tuple[float, float]] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)


def read(source: Source) -> list[Annotation]:
    faces = []
    for specimen in _specimens(source):
        if len(specimen.points) < specimen.count:
            cause = f"LM states {specimen.count} points, but there are {len(specimen.points)}"
            raise source.error(specimen.line, cause)
        if not specimen.count:
            continue
        name = specimen.details.get("IMAGE") or specimen.details.get("ID", "")
        path = source.finder.named(name, source.path)
        if size := source.size_of(name, path, specimen.line):
            points = np.array(specimen.points)
            points[(points < 0).any(axis=1)] = np.nan
            points[:, 1] = size[1] - points[:, 1]
            faces.append(source.face(specimen.line, points, name, path, size=size))
    return faces


def _specimens(source: Source) -> list[_Specimen]:
    specimens: list[_Specimen] = []
    for number, line in source.lines("#"):
        key, is_setting, value = (part.strip() for part in line.partition("="))
        key = key.upper()
        if key == "LM3":
            raise source.error(number, "three-dimensional landmarks cannot be read")
        if is_setting and key == "LM":
            specimens.append(_Specimen(number, source.integer(value, number, "LM", 0, MAX_POINTS)))
            source.require_room(len(specimens), specimens[-1].count)
        elif not specimens:
            raise source.error(number, f'expected "LM=", found {quoted(line)}')
        elif is_setting:
            specimens[-1].details[key] = value
        elif "POINTS" not in specimens[-1].details:  # What follows POINTS= is a curve or an outline.
            if len(specimens[-1].points) == specimens[-1].count:
                raise source.error(
                    number, f"there are more points than the {specimens[-1].count} that LM states"
                )
            specimens[-1].points.append(source.pair(line, number))
    return specimens


def _upwards(face: Annotation) -> np.ndarray:
    assert face.size
    return face.points * (1, -1) + (0, face.size[1])


def objection(face: Annotation) -> str | None:
    outside = (_upwards(face) < 0).any()
    return "a point left of or below the image would count as missing" if outside else None


def write(faces: Sequence[Annotation]) -> str:
    lines = []
    for number, face in enumerate(faces):
        points = pair_lines(np.nan_to_num(_upwards(face), nan=-1))
        lines += [f"LM={len(points)}", *points, f"IMAGE={face.image}", f"ID={number}"]
    return "\n".join([*lines, ""])
