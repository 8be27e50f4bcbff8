"""Tables with one row a face: an image's name, and x and y for each point."""

import math
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from urllib.parse import unquote

import numpy as np

from bayeslens.engine.files import csv_text
from bayeslens.engine.landmarks.documents import NotLandmarks, quoted
from bayeslens.engine.landmarks.formats.entry import Entry, box_between, decimal
from bayeslens.engine.landmarks.formats.format import Format
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.tables import face_rows
from bayeslens.engine.landmarks.formats.tables.headings import Columns, axis_columns, headed_columns
from bayeslens.engine.landmarks.formats.tables.numbers import is_value, looks_numeric
from bayeslens.engine.landmarks.formats.tables.sections import (
    BLANKS,
    Row,
    Section,
    find_delimiter,
    read_sections,
    rejoin_name,
)
from bayeslens.engine.landmarks.scheme import BUILT_IN_SIZES, built_in_schemes

_BOX_HEADINGS = ("box_left", "box_top", "box_width", "box_height")
_BOX_SHAPES = 0.4, 2.5  # Height over width. Two eyes are far flatter, and a nose and a chin far steeper.
_MOST_OUTSIDE = 0.2  # The share of points that may lie outside their face's box.


def read(file: LandmarkFile) -> list[Entry]:
    layout = find_delimiter(file)
    assert layout
    delimiter = layout[0]
    titles, sections = read_sections(file, delimiter)
    parts = []
    for section in sections:
        columns = _columns(file, section, titles, delimiter)
        parts.append((columns, list(face_rows.data_rows(file, section.rows, columns, delimiter))))
    numbers = face_rows.number_reader(file, parts, delimiter)
    entries: list[Entry] = []
    for section, (columns, rows) in zip(sections, parts, strict=True):
        found = face_rows.row_entries(file, columns, rows, numbers)
        if _is_own(section.headings, columns):
            for entry in found:
                entry.literal, entry.orientation = True, 1
        elif found and not columns.names and not columns.box:
            found = _with_boxes_settled(file, found)
        entries += [_in_order_of(entries[0], entry) for entry in found] if entries else found
        file.require_room(len(entries), len(columns.coordinates) // 2)
    _note_titles(file, titles, len(entries), delimiter)
    return entries


def _in_order_of(first: Entry, entry: Entry) -> Entry:
    """Tables that were joined may list the same points in different orders."""
    if entry.names == first.names or sorted(entry.names) != sorted(set(first.names)):
        return entry
    place = {name: at for at, name in enumerate(entry.names)}
    order = [place[name] for name in first.names]
    states = entry.states[order] if entry.states.size else entry.states
    return replace(entry, points=entry.points[order], states=states, names=first.names)


def _columns(file: LandmarkFile, section: Section, titles: list[Row], delimiter: str) -> Columns:
    if not section.headings:
        return _bare_columns(file, section, titles, delimiter)
    headings = section.headings
    if delimiter == BLANKS:
        headings = list(map(unquote, headings))
        first = next(iter(axis_columns(headings).values()), {})
        if [0] in first.values() and not is_value(section.rows[0][1][0]):
            headings = ["image", *headings]  # CelebA has no heading there.
    columns = headed_columns(file, section.line, headings, section.sample())
    face_rows.note_unused_columns(file, headings, columns.used())
    return columns


def _bare_columns(file: LandmarkFile, section: Section, titles: list[Row], delimiter: str) -> Columns:
    """Without headings, a row is an image's name and then x and y by turns."""
    line, cells = section.rows[0]
    if delimiter == BLANKS:
        cells = rejoin_name(cells, 1 + sum(map(is_value, cells)) // 2 * 2)
    count = len(cells) - 1
    if titles and len(titles[-1][1]) - count in (0, 1) and not any(map(looks_numeric, titles[-1][1])):
        above = titles.pop()
        if not all(
            "xy"[at % 2] in heading.lower() for at, heading in enumerate(above[1][-count:]) if heading
        ):
            cause = 'the headings do not say which columns are x and y (such as "x1, y1")'
            raise file.unusable(cause, above[0]) if count > 3 else file.error(above[0], cause, NotLandmarks)
    elif titles and all(cell.isdecimal() for cell in titles[-1][1][1:]) and _count_up(titles[-1][1][-count:]):
        titles.pop()  # pandas numbers the columns.
    if count % 2 and cells[-1]:
        raise file.error(line, f"{count} numbers do not make pairs of x and y")
    width = 1 + count // 2 * 2
    return Columns(list(range(1, width)), width, 0)


def _count_up(cells: list[str]) -> bool:
    return len(cells) > 1 and any(cells == [str(at) for at in range(n, n + len(cells))] for n in (0, 1))


def _is_own(headings: list[str], columns: Columns) -> bool:
    """Whether BayesLens wrote the table: nothing else heads its columns so."""
    known = (scheme.key_of.keys() >= set(columns.names) for scheme in built_in_schemes())
    return "point 1_x" in headings or (len(columns.names) > 2 and any(known))


def _with_boxes_settled(file: LandmarkFile, entries: list[Entry]) -> list[Entry]:
    """Unnamed numbers may be the corners of a box, alone or before the points."""
    points = np.array([entry.points for entry in entries])
    count = points.shape[1]
    if count == 2 and _look_like_boxes(points[:, 0], points[:, 1]):
        file.doubtful = True
        file.note("each row was read as two points, but may be a box")
    elif count - 2 in BUILT_IN_SIZES and count not in BUILT_IN_SIZES:
        outside = ((points[:, 2:] < points[:, :1]) | (points[:, 2:] > points[:, 1:2])).any(axis=2)
        if outside.mean() < _MOST_OUTSIDE:
            file.note("the first four numbers of each row enclose the rest, so they were taken for a box")
            for entry in entries:
                entry.details = replace(entry.details, box=box_between(*entry.points[:2].ravel().tolist()))
                entry.points = entry.points[2:]
    return entries


def _look_like_boxes(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether N×2 `second` is the far corner or the size of a box at `first`, in nearly every row."""

    def squarish(sizes: np.ndarray) -> bool:
        width, height = sizes.T
        return bool(((height > _BOX_SHAPES[0] * width) & (height < _BOX_SHAPES[1] * width)).mean() > 0.9)

    # Two eyes are level. A size has no reason to equal the top of its box.
    level = (np.abs(second - first)[:, 1] < _BOX_SHAPES[0] * np.abs(second - first)[:, 0]).mean() > 0.9
    return squarish(second - first) or (squarish(second) and not level)


def _note_titles(file: LandmarkFile, titles: list[Row], faces: int, delimiter: str) -> None:
    for line, cells in titles:
        if len(cells) == 1 and cells[0].isdecimal() and delimiter == BLANKS:  # CelebA's count.
            if cells[0].lstrip("0") != str(faces).lstrip("0"):
                file.note(f"it states {quoted(cells[0])} faces but has {faces:,}", f"line {line}")
        elif sum(map(looks_numeric, cells)) > 1:
            file.note("rows that hold no face were not used", f"line {line}")


def write(entries: Sequence[Entry]) -> str:
    header = ["image", *(f"{name}_{axis}" for name in entries[0].names for axis in "xy")]
    extras = [
        name for name in ("identity", "scale") if any(getattr(entry.details, name) for entry in entries)
    ]
    boxed = any(entry.details.box for entry in entries)

    def row(entry: Entry) -> list[object]:
        details = [getattr(entry.details, name) for name in extras]
        box = _cells(entry.details.box or [math.nan] * 4) if boxed else []
        return [entry.image, *_cells(entry.points.ravel().tolist()), *details, *box]

    return csv_text([*header, *extras, *_BOX_HEADINGS * boxed], map(row, entries))


def _cells(values: Sequence[float]) -> list[Decimal | None]:
    return [None if math.isnan(value) else Decimal(decimal(value)) for value in values]


FORMAT = Format(
    "CSV table",
    ".csv",
    "set",
    read,
    write,
    lambda file: find_delimiter(file) is not None,
    holds_details=("identity", "scale", "box"),
)
