"""Psychomorph and WebMorph templates: a count, the points, then the lines through them."""

from collections.abc import Sequence

import numpy as np

from bayeslens.engine.landmarks.annotation import Lines
from bayeslens.engine.landmarks.formats.entry import Entry, pair_lines
from bayeslens.engine.landmarks.formats.format import Format
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.remarks import facts_of, find_remark, remark_text, with_facts

_MAX_LINES = 100_000


def read(file: LandmarkFile) -> list[Entry]:
    rows = list(file.lines("#"))
    if not rows:
        raise file.error("", "the number of points is absent")
    count = file.point_count(rows[0][1], rows[0][0])
    if len(rows) <= count:
        raise file.error(rows[-1][0], f"the file ends after {len(rows) - 1} of {count} points")
    points = np.array([file.pair(line, number) for number, line in rows[1 : count + 1]])
    entry = Entry(points, lines=_read_lines(file, rows[count + 1 :], count))
    return [with_facts(file, entry, find_remark(file, file.text()))]


def _read_lines(file: LandmarkFile, rows: list[tuple[int, str]], count: int) -> Lines:
    if not rows:
        return ()
    total = file.integer(rows[0][1], rows[0][0], "the number of lines, after the points,", 0, _MAX_LINES)
    words = ((number, word) for number, line in rows[1:] for word in line.split())

    def take(what: str, high: int) -> int:
        number, word = next(words, (rows[-1][0], None))
        if word is None:
            raise file.error(number, f"the file ends within its {total} lines")
        return file.integer(word, number, what, 0, high)

    lines = []
    for _ in range(total):
        closed = take("a line's flag", 1)
        line = tuple(take("a point's number", count - 1) for _ in range(take("a line's length", _MAX_LINES)))
        lines.append(line + line[:1] if closed and line[:1] != line[-1:] else line)
    if rest := next(words, None):
        file.note("the numbers after the last line were not used", f"from line {rest[0]}")
    return tuple(lines)


def write(entries: Sequence[Entry]) -> str:
    (entry,) = entries
    lines = [f"0\n{len(line)}\n{' '.join(map(str, line))}" for line in entry.lines]
    rows = [str(len(entry.points)), *pair_lines(entry.points, "\t"), str(len(lines)), *lines]
    return "\n".join(filter(None, [*rows, remark_text(facts_of(entry), "# ")])) + "\n"


FORMAT = Format("WebMorph template", ".tem", "face", read, write, holds_missing=False)
