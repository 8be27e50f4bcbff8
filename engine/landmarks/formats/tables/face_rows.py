"""Reading the rows of a table whose columns are known."""

import math
import re
from collections.abc import Iterator, Sequence

from bayeslens.engine.files import plain_text
from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.annotation import Details
from bayeslens.engine.landmarks.formats.entry import Entry, box_between
from bayeslens.engine.landmarks.formats.landmark_file import HEAD_LINES, LandmarkFile
from bayeslens.engine.landmarks.formats.tables.headings import Columns
from bayeslens.engine.landmarks.formats.tables.numbers import NumberReader, is_value, looks_numeric
from bayeslens.engine.landmarks.formats.tables.sections import BLANKS, Row, rejoin_name

_SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum:?|mean:?|average:?|sd|min|max", re.I)
_ROW_COUNTER = re.compile(r"|unnamed: 0|index|#", re.I)


def data_rows(file: LandmarkFile, rows: list[Row], columns: Columns, delimiter: str) -> Iterator[Row]:
    """The rows that hold numbers, each of the right width. Those of totals or units are noted."""
    first = columns.coordinates[0]
    pictured = any(is_image_name(cell) for _, cells in rows[:HEAD_LINES] for cell in cells)
    for number, cells in rows:
        if delimiter == BLANKS:
            cells = rejoin_name(cells, columns.width)
        numeric = first < len(cells) and looks_numeric(cells[first])
        empty = (
            not numeric
            and len(cells) >= columns.width
            and all(is_value(cells[at]) for at in columns.coordinates)
        )
        # Dashes or blanks are missing points, unless the other rows name an image and this one does not.
        worded = not numeric and (
            len(cells) == 1 or not ((empty and not pictured) or any(map(looks_numeric, cells)))
        )
        # Fiji has "Mean" in its second column.
        summary = any(_SUMMARY.fullmatch(cell) for cell in cells[:2])
        if (worded or summary) and not any(map(is_image_name, cells)):
            file.note("rows that hold no face were not used", f"line {number}")
        elif len(cells) < columns.width or any(cells[columns.width :]):
            raise file.error(number, f"expected {columns.width} columns, found {len(cells)}")
        else:
            yield number, cells


def number_reader(
    file: LandmarkFile, parts: Sequence[tuple[Columns, list[Row]]], delimiter: str
) -> NumberReader:
    cells = (
        (number, [row[at] for at in columns.coordinates]) for columns, rows in parts for number, row in rows
    )
    return NumberReader(file, cells, delimiter)


def note_unused_columns(file: LandmarkFile, headings: Sequence[str], used: set[int | None]) -> None:
    unused = (heading for at, heading in enumerate(headings) if at not in used)
    file.note_unused("columns", (heading for heading in unused if not _ROW_COUNTER.fullmatch(heading)))


def row_entries(file: LandmarkFile, columns: Columns, rows: list[Row], numbers: NumberReader) -> list[Entry]:
    """A face for each row."""
    file.require_room(len(rows), len(columns.coordinates) // 2)
    entries = []
    for line, cells in rows:
        image = "" if columns.image is None else plain_text(cells[columns.image])
        points = numbers.points([cells[at] for at in columns.coordinates], line)
        entry = Entry(points, image, line, names=columns.names)
        if columns.roles or columns.box:
            _add_details(file, entry, columns, cells, numbers, line)
        entries.append(entry)
    return entries


def _add_details(
    file: LandmarkFile, entry: Entry, columns: Columns, cells: list[str], numbers: NumberReader, line: int
) -> None:
    values = {role: cells[at] for role, at in columns.roles.items()}
    box = None
    if columns.box:
        left, top, third, fourth = (numbers.value(cells[at], line) for at in columns.box)
        box = box_between(
            left, top, *((left + third, top + fourth) if columns.box_has_size else (third, fourth))
        )
    written = values.get("scale", "")
    if not is_value(written):
        file.note("scales that are not numbers were not used", f"line {line}")
    scale = file.number(written.replace(",", "."), line) if looks_numeric(written) else math.nan
    entry.details = Details(plain_text(values.get("identity", "")), scale if scale > 0 else None, box)
    width, height = (numbers.value(values.get(f"image {side}", ""), line) for side in ("width", "height"))
    entry.size = None if math.isnan(width + height) else file.stated_size(width, height, line)
