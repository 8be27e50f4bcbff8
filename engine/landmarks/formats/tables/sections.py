"""Splitting a table into rows, and into the sections that stand under headings of their own."""

import csv
import io
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.formats.landmark_file import HEAD_LINES, LandmarkFile
from bayeslens.engine.landmarks.formats.locate import base_name
from bayeslens.engine.landmarks.formats.tables.headings import are_headings
from bayeslens.engine.landmarks.formats.tables.numbers import is_value, looks_numeric

Row = tuple[int, list[str]]  # The number of its line, and its cells.

BLANKS = " "
_DELIMITERS = "\t;,|" + BLANKS


@dataclass
class Section:
    """Rows under one line of headings, or under none. Joined files make several."""

    line: int
    headings: list[str]
    rows: list[Row] = field(default_factory=list)

    def sample(self) -> list[list[str]]:
        return [cells for _, cells in self.rows[:HEAD_LINES]]


def split_rows(file: LandmarkFile, text: str, delimiter: str) -> Iterator[Row]:
    """The rows that are not empty, with their cells stripped."""
    stream = io.StringIO(text.replace("\ufeff", ""), newline=None)  # Joining files leaves their marks inside.
    if delimiter == BLANKS:
        yield from ((number, cells) for number, cells in enumerate(map(str.split, stream), 1) if cells)
        return
    reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cells := list(map(str.strip, cells))):
                yield reader.line_num, cells
    except csv.Error as error:
        raise file.error(reader.line_num, "a quotation mark is not closed, or a cell is too long") from error


def is_comment(cells: list[str]) -> bool:
    return (
        cells[0].startswith("#") and not is_image_name(cells[0]) and not any(map(looks_numeric, cells[-2:]))
    )


def as_headings(cells: list[str], delimiter: str) -> list[str] | None:
    """The row as headings of x and y, if it is such. NumPy writes a # before them."""
    if looks_numeric(cells[-1]):
        return None
    if cells[0].startswith("#") and not is_image_name(cells[0]):
        first = cells[0].lstrip("# ")
        cells = cells[1:] if delimiter == BLANKS and not first else [first, *cells[1:]]
        # A sentence about x and y is no heading.
        if (
            delimiter == BLANKS
            and sum("x" in cell.lower() or "y" in cell.lower() for cell in cells) < len(cells) - 1
        ):
            return None
    return cells if are_headings(cells) else None


def is_bare_face(cells: list[str], delimiter: str) -> bool:
    """Whether the row is an image's name and then numbers."""
    if delimiter == BLANKS:
        cells = rejoin_name(cells, 1 + sum(map(is_value, cells)) // 2 * 2)
    return is_image_name(base_name(cells[0])) and len(cells) > 2 and all(map(is_value, cells[1:]))


def rejoin_name(cells: list[str], width: int) -> list[str]:
    """Undo the splitting of an image's name at its own blanks."""
    extra = len(cells) - width
    if extra > 0 and not looks_numeric(cells[extra]):
        return [" ".join(cells[: extra + 1]), *cells[extra + 1 :]]
    return cells


def find_delimiter(file: LandmarkFile) -> tuple[str, list[str]] | None:
    """The delimiter under which the first rows hold headings or else a face, and those headings."""
    text = "\n".join(file.head)
    heads = {
        delimiter: [cells for _, cells in islice(split_rows(file, text, delimiter), HEAD_LINES)]
        for delimiter in _DELIMITERS
        if delimiter in text
    }
    for delimiter, head in heads.items():
        if headings := next(filter(None, (as_headings(cells, delimiter) for cells in head)), None):
            return delimiter, headings
    for delimiter, head in heads.items():
        if any(is_bare_face(cells, delimiter) for cells in head):
            return delimiter, []
    return None


def read_sections(file: LandmarkFile, delimiter: str) -> tuple[list[Row], list[Section]]:
    """The rows above the table, and its sections."""
    titles: list[Row] = []
    sections: list[Section] = []
    for number, cells in split_rows(file, file.text(), delimiter):
        if headings := as_headings(cells, delimiter):
            sections.append(Section(number, headings))
        elif is_comment(cells):
            continue
        elif sections:
            sections[-1].rows.append((number, cells))
        elif is_bare_face(cells, delimiter) or (is_image_name(base_name(cells[0])) and len(cells) > 2):
            sections.append(Section(number, [], [(number, cells)]))
        else:
            titles.append((number, cells))
    if sections and not sections[0].headings and titles:  # Headings that say nothing may come again.
        sections[0].rows = [row for row in sections[0].rows if row[1] != titles[-1][1]]
    return titles, [section for section in sections if section.rows]
