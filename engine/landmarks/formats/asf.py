"""AAM shape files: points as fractions of the image's sides, grouped in paths."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.documents import quoted
from bayeslens.engine.landmarks.formats.source import Source
from bayeslens.engine.landmarks.scheme import links_of

_OPEN_PATH = 4


def read(source: Source) -> list[Annotation]:
    lines = list(source.lines())
    # An image's name may start with the comment mark.
    rows = [
        row for row in lines if not row[1].startswith("#") or (row is lines[-1] and is_image_name(row[1]))
    ]
    if not rows:
        raise source.error("", "the number of points is absent")
    count = source.point_count(rows[0][1], rows[0][0])
    if len(rows) <= count:
        raise source.error(rows[-1][0], f"the file ends after {len(rows) - 1} of {count} points")
    points, steps = [], []
    for number, line in rows[1 : count + 1]:
        words = line.split()
        if len(words) not in (7, 10):
            raise source.error(number, f"expected 7 or 10 columns, found {quoted(line)}")
        points.append(source.pair(" ".join(words[2:4]), number))
        steps.append((words[0], source.integer(words[6], number, "the next point", 0, count - 1)))
    rest = rows[count + 1 :]
    if len(rest) > 1:
        raise source.error(rest[0][0], f"there is more than {count} points and an image's name")
    runs = []
    for _, members in groupby(range(count), key=lambda at: steps[at][0]):
        run = tuple(members)
        runs.append((*run, run[0]) if len(run) > 2 and steps[run[-1]][1] == run[0] else run)
    image, path = source.own_image(rest[0][1] if rest else "")
    size = source.size_of(image, path, "")
    if size is None:
        return []
    return [source.face("", np.array(points) * size, image, path, size=size, lines=tuple(runs))]


def write(faces: Sequence[Annotation]) -> str:
    (face,) = faces
    assert face.size
    count = len(face.points)
    joined = {frozenset(link) for link in links_of(face.lines)}
    starts = [at for at in range(count) if frozenset((at - 1, at)) not in joined]
    rows = []
    for path, (first, end) in enumerate(zip(starts, [*starts[1:], count], strict=True)):
        last = end - 1
        closed = last - first > 1 and frozenset((first, last)) in joined
        for at in range(first, end):
            before = at - 1 if at > first else last if closed else at
            after = at + 1 if at < last else first if closed else at
            x, y = face.points[at] / face.size
            rows.append(f"{path}\t{0 if closed else _OPEN_PATH}\t{x:.8f}\t{y:.8f}\t{at}\t{before}\t{after}")
    columns = "# <path#> <type> <x rel.> <y rel.> <point#> <connects from> <connects to>"
    return "\n".join(
        ["# number of model points", str(count), "", columns, *rows, "", "# host image", face.image, ""]
    )
