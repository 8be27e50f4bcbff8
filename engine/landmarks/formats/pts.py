"""iBUG and FGNet .pts: a header, then x and y between braces."""

from collections.abc import Sequence

import numpy as np

from bayeslens.engine.landmarks.formats.entry import Entry, pair_lines
from bayeslens.engine.landmarks.formats.format import Format
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.remarks import facts_of, find_remark, remark_text, with_facts


def read(file: LandmarkFile) -> list[Entry]:
    lines = ((number, text) for number, line in file.lines("#") if (text := line.partition("//")[0].strip()))
    count = None
    for number, line in lines:
        key, _, value = line.removesuffix("{").partition(":")
        if key.strip().lower() == "n_points":
            count = file.point_count(value.strip(), number)
        if line.endswith("{"):
            break
    else:
        raise file.error("", 'the "{" that opens the points is absent')
    if count is None:
        raise file.error(number, '"n_points:" is absent from the header')
    points: list[tuple[float, float]] = []
    for number, line in lines:
        if line == "}":
            break
        if len(points) == count:
            raise file.error(number, f"there are more points than the {count} that the header states")
        points.append(file.pair(line, number))
    else:
        raise file.error(number, f'the file ends after {len(points)} of {count} points, without "}}"')
    if len(points) < count:
        raise file.error(number, f"the header states {count} points, but there are {len(points)}")
    for number, line in lines:
        if "{" in line:
            raise file.error(number, "a second set of points starts here, but a .pts file holds one")
        file.note("the text after the points was not used", f"line {number}")
    return [with_facts(file, Entry(np.array(points)), find_remark(file, file.text()))]


def write(entries: Sequence[Entry]) -> str:
    (entry,) = entries
    # Most readers skip three lines, so the remark cannot have one of its own.
    version = f"version: 1{remark_text(facts_of(entry), ' // ')}"
    return "\n".join([version, f"n_points: {len(entry.points)}", "{", *pair_lines(entry.points), "}", ""])


FORMAT = Format(
    "iBUG points", ".pts", "face", read, write, holds_missing=False, exif="ignored", has_origin=True
)
