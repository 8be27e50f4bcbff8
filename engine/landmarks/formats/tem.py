"""Psychomorph and WebMorph templates: a count, the points, then the lines through them."""

from collections.abc import Sequence

import numpy as np

from bayeslens.engine.landmarks.annotation import Annotation, Lines
from bayeslens.engine.landmarks.formats.source import Source, pair_lines

_MAX_LINES = 100_000


def read(source: Source) -> list[Annotation]:
    rows = list(source.lines("#"))
    if not rows:
        raise source.error("", "the number of points is absent")
    count = source.point_count(rows[0][1], rows[0][0])
    if len(rows) <= count:
        raise source.error(rows[-1][0], f"the file ends after {len(rows) - 1} of {count} points")
    points = np.array([source.pair(line, number) for number, line in rows[1 : count + 1]])
    return [source.face("", points, *source.own_image(), lines=_read_lines(source, rows[count + 1 :], count))]


def _read_lines(source: Source, rows: list[tuple[int, str]], count: int) -> Lines:
    if not rows:
        return ()
    total = source.integer(rows[0][1], rows[0][0], "the number of lines, after the points,", 0, _MAX_LINES)
    words = ((number, word) for number, line in rows[1:] for word in line.split())

    def take(what: str, high: int) -> int:
        number, word = next(words, (rows[-1][0], None))
        if word is None:
            raise source.error(number, f"the file ends within its {total} lines")
        return source.integer(word, number, what, 0, high)

    lines = []
    for _ in range(total):
        closed = take("a line's flag", 1)
        line = tuple(take("a point's number", count - 1) for _ in range(take("a line's length", _MAX_LINES)))
        lines.append(line + line[:1] if closed and line[:1] != line[-1:] else line)
    return tuple(lines)


def write(faces: Sequence[Annotation]) -> str:
    (face,) = faces
    lines = [f"0\n{len(line)}\n{' '.join(map(str, line))}" for line in face.lines]
    return "\n".join([str(len(face.points)), *pair_lines(face.points, "\t"), str(len(lines)), *lines, ""])
