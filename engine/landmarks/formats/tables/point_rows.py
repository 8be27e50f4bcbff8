"""Tables with one row a point: Fiji's results, long tables from R or pandas, and bare lists of x and y."""

import re
import unicodedata

import numpy as np

from bayeslens.engine.files import plain_text
from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.annotation import Details
from bayeslens.engine.landmarks.formats.entry import Entry
from bayeslens.engine.landmarks.formats.format import Format
from bayeslens.engine.landmarks.formats.landmark_file import LandmarkFile
from bayeslens.engine.landmarks.formats.shapes import Drawing, Mark, entries_of
from bayeslens.engine.landmarks.formats.tables import face_rows
from bayeslens.engine.landmarks.formats.tables.headings import IDENTITY, Columns, axis_columns, image_column
from bayeslens.engine.landmarks.formats.tables.sections import Section, find_delimiter, read_sections

_BARE_AXIS = re.compile(
    r"[xy](\s*[(\[]\w+[)\]])?|(pos(ition)?|coord(inate)?)[ _.-]?[xy]|[xy][ _.-]?(pos|coord|px)", re.I
)
_POINT = re.compile(r"((key)?point|landmark|lm|(body)?part|node)s?([ _.-]?(name|id|number|no|index))?", re.I)
_FACE = re.compile(r"face([ _.-]?(id|number|no|index))?", re.I)
_AUTOMATIC_NAME = re.compile(r"[\d-]+")  # Fiji names a selection after its position, as 0123-0456.
_PAIR = re.compile(r"(-?[\d.]+(?:[eE][-+]?\d+)?)\s*[,;\s]\s*(-?[\d.]+(?:[eE][-+]?\d+)?)")


def recognises(file: LandmarkFile) -> bool:
    layout = find_delimiter(file)
    if layout is None:
        return len(file.head) > 2 and all(map(_PAIR.fullmatch, file.head[1:])) and file.own_image is not None
    words = {heading.lower() for heading in layout[1]}
    is_box = ({"w", "h"} <= words or {"width", "height"} <= words) and "bx" not in words
    return bool(_coordinates(layout[1])) and not (is_box and not any(map(_POINT.fullmatch, words)))


def _coordinates(headings: list[str]) -> list[int]:
    """The columns of x and y, if the table has just one such pair. Fiji's BX and XM are other measurements."""
    points = axis_columns(headings)
    bare = [
        axes for axes in points.values() if all(_BARE_AXIS.fullmatch(headings[at[0]]) for at in axes.values())
    ]
    if (
        len(bare) != 1
        or len(bare[0]) < 2
        or not {name for name in points if points[name] is not bare[0]} <= {"B", "M", "Feret"}
    ):
        return []
    return [bare[0][axis][0] for axis in "xy"]


def read(file: LandmarkFile) -> list[Entry]:
    layout = find_delimiter(file)
    if layout is None:
        return [_read_bare_pairs(file)]
    drawings: dict[str, Drawing] = {}
    for section in read_sections(file, layout[0])[1]:
        _add_section(file, section, layout[0], drawings)
    return entries_of(file, list(drawings.values()))


def _read_bare_pairs(file: LandmarkFile) -> Entry:
    """Helen's files have the image's name in the first line, and others the number of points."""
    lines = list(file.lines())
    points = []
    for number, line in lines if _PAIR.fullmatch(lines[0][1]) else lines[1:]:
        pair = _PAIR.fullmatch(line)
        points.append(file.pair(" ".join(pair.groups()) if pair else line, number))
    return Entry(np.array(points))


def _add_section(file: LandmarkFile, section: Section, delimiter: str, drawings: dict[str, Drawing]) -> None:
    headings = section.headings
    if not (coordinates := _coordinates(headings)):
        raise file.error(section.line, "these rows do not stand under headings of one x and one y")
    width = max(at for at, heading in enumerate(headings) if heading) + 1
    width = max(
        width, min(len(headings), *(len(cells) for cells in section.sample()))
    )  # Fiji's counter has none.
    others = {at: heading for at, heading in enumerate(headings[:width]) if at not in coordinates}
    columns = Columns(coordinates, width, image_column(others, section.sample()))

    def column(pattern: str | re.Pattern[str]) -> int | None:
        return next(
            (at for at, text in others.items() if re.fullmatch(pattern, text) and at != columns.image), None
        )

    # Fiji's Label is the image's title. Beside a column of images, a label names the point.
    if columns.image is None:
        columns.image = column("Label")
    point, identity, face, frame = column(_POINT), column(IDENTITY), column(_FACE), column("Slice|Frame")
    point = column("(?i)label|name") if point is None else point
    rows = list(face_rows.data_rows(file, section.rows, columns, delimiter))
    file.require_room(len(rows) // 2, 2)
    if columns.image is None and identity is not None and not file.own_image:
        columns.image = identity
    if columns.image is None and frame is not None and len({cells[frame] for _, cells in rows}) > 1:
        raise file.unusable(
            "its rows are the slices of a stack, and name no image; measure with Display label"
        )
    face_rows.note_unused_columns(file, headings, {*columns.used(), point, identity, face})
    numbers = face_rows.number_reader(file, [(columns, rows)], delimiter)
    unnamed = _image_of_unlabelled(file) if columns.image is None else ""
    for line, cells in rows:
        image, selection = (
            _split_label(plain_text(cells[columns.image])) if columns.image is not None else (unnamed, "")
        )
        key = unicodedata.normalize("NFKC", image)
        drawing = drawings.get(key) or drawings.setdefault(key, Drawing(image, line))
        group = tuple(cells[at] for at in (identity, face, frame) if at is not None) or None
        ((x, y),) = numbers.points([cells[at] for at in coordinates], line).tolist()
        drawing.add(
            group, Mark(selection if point is None else plain_text(cells[point]).removesuffix(".0"), x, y)
        )
        if identity is not None:
            drawing.details[group] = Details(plain_text(cells[identity]))


def _split_label(label: str) -> tuple[str, str]:
    """The image and the selection's name in Fiji's "image:selection" or "stack:selection:slice"."""
    if ":" not in label[2:]:  # C:\ starts a path.
        return label, ""
    parts = label.split(":")
    image = next(
        (part for part in reversed(parts) if is_image_name(part)), parts[-1] if parts[2:] else parts[0]
    )
    return image, "" if parts[1] == image or _AUTOMATIC_NAME.fullmatch(parts[1]) else parts[1]


def _image_of_unlabelled(file: LandmarkFile) -> str:
    """Nothing, if the file is named after its image."""
    if file.own_image:
        return ""
    beside = file.finder.images_beside(file.path)
    if len(beside) > 1:
        raise file.unusable("it does not say which image its points are on; name it after the image")
    if beside:
        file.note("it names no image, so its points were given to the only one beside it")
    return beside[0].name if beside else ""


FORMAT = Format("Fiji results, or any table of one row a point", ".csv", "set", read, None, recognises)
