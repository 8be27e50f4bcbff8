"""iBUG and FGNet .pts: a header, then x and y between braces."""

from collections.abc import Sequence

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.formats.source import Source, pair_lines


def read(source: Source) -> list[Annotation]:
    lines = (
        (number, text) for number, line in source.lines("#") if (text := line.partition("//")[0].strip())
    )
    count = None
    for number, line in lines:
        key, _, value = line.removesuffix("{").partition(":")
        if key.strip().lower() == "n_points":
            count = source.point_count(value.strip(), number)
        if line.endswith("{"):
            break
    else:
        raise source.error("", 'the "{" that opens the points is absent')
    if count is None:
        raise source.error(number, '"n_points:" is absent from the header')
    points: list[tuple[float, float]] = []
    for number, line in lines:
        if line == "}":
            break
        if len(points) == count:
            raise source.error(number, f"there are more points than the {count} that the header states")
        points.append(source.pair(line, number))
    else:
        raise source.error(number, f'the file ends after {len(points)} of {count} points, without "}}"')
    if len(points) < count:
        raise source.error(number, f"the header states {count} points, but there are {len(points)}")
    for number, line in lines:
        if "{" in line:
            raise source.error(number, "a second set of points starts here, but a .pts file holds one")
    return [source.face("", np.array(points), *source.own_image())]


def write(faces: Sequence[Annotation]) -> str:
    (face,) = faces
    return "\n".join(["version: 1", f"n_points: {len(face.points)}", "{", *pair_lines(face.points), "}", ""])
