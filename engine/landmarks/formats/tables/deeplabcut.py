"""DeepLabCut's table: rows of scorer, individuals, body parts and coordinates, then a row for each image."""

import re

from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.annotation import Details
from bayeslens.engine.landmarks.documents import quoted
from bayeslens.engine.landmarks.formats.entry import Entry
from bayeslens.engine.landmarks.formats.format import Format
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.tables import face_rows
from bayeslens.engine.landmarks.formats.tables.headings import Columns
from bayeslens.engine.landmarks.formats.tables.sections import Row, is_comment, split_rows
from bayeslens.engine.landmarks.scheme import distinct

_COORDS = re.compile(r'[\s,;|]*"?coords"? *([,;\t|])', re.I)
_LEVELS = ("scorer", "individuals", "bodyparts", "coords")
_SCENE = "single"  # The individual that holds points of the scene, such as the corners of a cage.

Levels = dict[str, list[str]]


def recognises(file: LandmarkFile) -> bool:
    return any(map(_COORDS.match, file.head)) and any("bodyparts" in line.lower() for line in file.head)


def read(file: LandmarkFile) -> list[Entry]:
    delimiter = next(found[1] for line in file.head if (found := _COORDS.match(line)))
    tables: list[tuple[int, Levels, list[Row]]] = []  # Joined files make several.
    for line, cells in split_rows(file, file.text(), delimiter):
        if (level := next(filter(None, cells)).lower()) in _LEVELS:
            if not tables or tables[-1][2]:
                tables.append((line, {}, []))
            tables[-1][1][level] = [
                "" if cell.lower() == level and not any(cells[:at]) else cell for at, cell in enumerate(cells)
            ]
        elif tables and not is_comment(cells):
            tables[-1][2].append((line, cells))
    return [entry for table in tables for entry in _read_table(file, *table, delimiter)]


def _read_table(
    file: LandmarkFile, line: int, levels: Levels, rows: list[Row], delimiter: str
) -> list[Entry]:
    individuals = _individuals(file, line, levels)
    first = next(at for at, axis in enumerate(levels["coords"]) if axis)
    width = max(at for at, axis in enumerate(levels["coords"]) if axis) + 1
    every = Columns([at for columns in individuals.values() for at in columns.coordinates], width)
    rows = list(face_rows.data_rows(file, rows, every, delimiter))
    numbers = face_rows.number_reader(file, [(every, rows)], delimiter)
    entries = []
    for row in rows:
        image = "/".join(filter(None, row[1][:first])).replace("\\", "/")
        if image.isdecimal() and not is_image_name(image):
            raise file.unusable("its rows are the frames of a video, and name no image")
        for individual, columns in individuals.items():
            (entry,) = face_rows.row_entries(file, columns, [row], numbers)
            entry.image, entry.details = image, Details(individual)
            if entry.located.any():  # Every individual has cells in every row, whether it is there or not.
                entries.append(entry)
        file.require_room(len(entries), len(every.coordinates) // 2 // len(individuals))
    return entries


def _individuals(file: LandmarkFile, line: int, levels: Levels) -> dict[str, Columns]:
    axes = levels.get("coords", [])
    parts, owners = levels.get("bodyparts", []), levels.get("individuals", [""] * len(axes))
    places: dict[str, dict[str, dict[str, int]]] = {}
    for at, axis in enumerate(axes):
        if axis and (at >= min(len(parts), len(owners)) or not parts[at]):
            raise file.error(line, f"column {at + 1} has no body part or no individual")
        if axis == "z":
            raise file.unusable("its points are in space, and not on images")
        if axis.lower() in ("x", "y"):
            if places.setdefault(owners[at], {}).setdefault(parts[at], {}).setdefault(axis.lower(), at) != at:
                raise file.error(line, f"{quoted(parts[at])} has two columns of {axis}, as from two scorers")
        elif axis:
            file.note_unused("columns", [axis])
    if _SCENE in places and len(places) > 1:
        file.note_unused("points that belong to no individual", places.pop(_SCENE))
    for points in places.values():
        if lone := [part for part, pair in points.items() if len(pair) < 2]:
            raise file.error(line, f"{quoted(lone[0])} has only one of x and y")
    if not places:
        raise file.error(line, "no column holds x or y")
    return {
        owner: Columns(
            [pair[axis] for pair in points.values() for axis in "xy"], len(axes), names=distinct(points)
        )
        for owner, points in places.items()
    }


FORMAT = Format("DeepLabCut table", ".csv", "set", read, None, recognises, marks_missing=True)
