"""AAM shape files: points as fractions of the image's sides, grouped in paths."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.documents import quoted
from bayeslens.engine.landmarks.formats.entry import Entry, Unit
from bayeslens.engine.landmarks.formats.format import Format
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.remarks import facts_of, find_remark, remark_text, with_facts
from bayeslens.engine.landmarks.scheme import links_of

_OPEN_PATH = 4


def read(file: LandmarkFile) -> list[Entry]:
    lines = list(file.lines())
    # An image's name may start with the comment mark.
    rows = [
        row for row in lines if not row[1].startswith("#") or (row is lines[-1] and is_image_name(row[1]))
    ]
    if not rows:
        raise file.error("", "the number of points is absent")
    count = file.point_count(rows[0][1], rows[0][0])
    if len(rows) <= count:
        raise file.error(rows[-1][0], f"the file ends after {len(rows) - 1} of {count} points")
    points, steps = [], []
    for number, line in rows[1 : count + 1]:
        words = line.split()
        if len(words) not in (7, 10):
            raise file.error(number, f"expected 7 or 10 columns, found {quoted(line)}")
        points.append(file.pair(" ".join(words[2:4]), number))
        steps.append((words[0], file.integer(words[6], number, "the next point", 0, count - 1)))
    rest = rows[count + 1 :]
    if len(rest) > 1:
        raise file.error(rest[0][0], f"there is more than {count} points and an image's name")
    runs = []
    for _, members in groupby(range(count), key=lambda at: steps[at][0]):
        run = tuple(members)
        runs.append((*run, run[0]) if len(run) > 2 and steps[run[-1]][1] == run[0] else run)
    entry = Entry(np.array(points), rest[0][1] if rest else "", lines=tuple(runs), unit=Unit.FRACTIONS)
    return [with_facts(file, entry, find_remark(file, file.text()))]


def write(entries: Sequence[Entry]) -> str:
    (entry,) = entries
    assert entry.size
    count = len(entry.points)
    joined = {frozenset(link) for link in links_of(entry.lines)}
    starts = [at for at in range(count) if frozenset((at - 1, at)) not in joined]
    rows = []
    for path, (first, end) in enumerate(zip(starts, [*starts[1:], count], strict=True)):
        last = end - 1
        closed = last - first > 1 and frozenset((first, last)) in joined
        for at in range(first, end):
            before = at - 1 if at > first else last if closed else at
            after = at + 1 if at < last else first if closed else at
            x, y = entry.points[at] / entry.size
            rows.append(f"{path}\t{0 if closed else _OPEN_PATH}\t{x:.8f}\t{y:.8f}\t{at}\t{before}\t{after}")
    columns = "# <path#> <type> <x rel.> <y rel.> <point#> <connects from> <connects to>"
    head = filter(None, [remark_text(facts_of(entry), "# "), "# number of model points"])
    return "\n".join([*head, str(count), "", columns, *rows, "", "# host image", entry.image, ""])


FORMAT = Format(
    "AAM shape",
    ".asf",
    "face",
    read,
    write,
    holds_missing=False,
    size="needed",
    links_image=True,
    exif="ignored",
)
