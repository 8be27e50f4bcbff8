"""Working out where a table starts, what parts its cells, and what its columns mean."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from bayeslens.engine.files import plain_text
from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.documents import NotLandmarks, quoted
from bayeslens.engine.landmarks.formats.source import Source
from bayeslens.engine.landmarks.formats.table_numbers import looks_numeric
from bayeslens.engine.landmarks.scheme import distinct

Row = tuple[int, list[str]]

CELEBA_NAMES = ("lefteye", "righteye", "nose", "leftmouth", "rightmouth")
_IMAGE_HEADINGS = re.compile(r"(image|img|file|photo|picture)[ _.-]?(name|path|file|id)?|path|name", re.I)
_POINT_HEADINGS = re.compile(r"(key)?point.*|landmark.*|(body)?part.*|node", re.I)
_NUMBERED = re.compile(r"(point )?[0-9]{1,8}")
_AXIS_LAST = re.compile(r"(?:(?P<name>.*)[ _.-]|(?P<number>\d*))(?P<axis>[xy])", re.I | re.S)
_AXIS_FIRST = re.compile(r"(?P<axis>[xy])(?:[ _.-](?P<name>.+)|(?P<number>\d+))", re.I | re.S)
_HEAD_ROWS = 30


@dataclass(frozen=True)
class Columns:
    image: int | None
    coordinates: list[int]  # x and y by turns
    width: int
    names: tuple[str, ...] = ()


def split_rows(source: Source, text: str, delimiter: str) -> Iterator[Row]:
    stream = io.StringIO(text, newline=None)
    if delimiter == " ":
        rows = enumerate(map(str.split, stream), 1)
    else:
        reader = csv.reader(stream, delimiter=delimiter, skipinitialspace=True)
        rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)  # type: ignore[assignment]
    try:
        for number, cells in rows:
            if any(cells) and not (cells[0].startswith("#") and not any(map(looks_numeric, cells[-2:]))):
                yield number, cells
    except csv.Error as error:
        raise source.error(
            reader.line_num, "a quotation mark is not closed, or a cell is too long"
        ) from error


def find_layout(source: Source, text: str) -> tuple[str, list[Row], int, Columns]:
    """The delimiter, the first rows, the place among them of the first face, and what the columns mean."""
    sample = text[: 1 << 20]
    heads = {}
    for delimiter in "\t;,| ":
        if delimiter in sample:
            heads[delimiter] = list(islice(split_rows(source, sample, delimiter), _HEAD_ROWS))
    for delimiter, head in heads.items():
        for at, (number, cells) in enumerate(head):
            if columns := _headed_columns(
                source, number, cells, [row for _, row in head[at + 1 :]], delimiter
            ):
                return delimiter, head, at + 1, columns
    for delimiter, head in heads.items():
        for at, (number, cells) in enumerate(head):
            if delimiter == " ":
                cells = rejoin_name(cells, 1 + sum(map(looks_numeric, cells)) // 2 * 2)
            values = cells[1:]
            if is_image_name(cells[0]) and len(values) > 1 and all(looks_numeric(v) or not v for v in values):
                if len(values) % 2 and values[-1]:
                    raise source.error(number, f"{len(values)} numbers do not make pairs of x and y")
                above = head[at - 1][1] if at else []
                if above and is_image_name(above[0]):  # A first row with a fault in it.
                    at -= 1
                elif len(above) - len(values) in (0, 1) and not _pairs_by_turns(above[-len(values) :]):
                    cause = 'the headings do not say which columns are x and y (such as "x1, y1")'
                    raise source.error(head[at - 1][0], cause, NotLandmarks)
                width = 1 + len(values) // 2 * 2
                return delimiter, head, at, Columns(0, list(range(1, width)), width)
    raise source.error("", "no row holds an image's name and then x and y by turns", NotLandmarks)


def _pairs_by_turns(headings: list[str]) -> bool:
    """Whether headings such as "noseX, noseY", or bare numbers, fit x and y by turns."""
    if all(heading.isdecimal() for heading in headings):
        return True
    return all("xy"[at % 2] in heading.lower() for at, heading in enumerate(headings) if heading)


def _headed_columns(
    source: Source, number: int, headings: list[str], below: list[list[str]], delimiter: str
) -> Columns | None:
    if delimiter == " " and below and headings and _AXIS_LAST.fullmatch(headings[0]):
        headings = (
            ["image", *headings] if not looks_numeric(below[0][0]) else headings
        )  # CelebA has none there.
    axes: dict[str, dict[str, int]] = {}
    others, repeated = [], None
    for at, heading in enumerate(headings):
        if found := _AXIS_LAST.fullmatch(plain_text(heading)) or _AXIS_FIRST.fullmatch(heading):
            name, axis = found["name"] or found["number"] or "", found["axis"].lower()
            pair = axes.setdefault(name if name else f"{sum(axis in pair for pair in axes.values()) + 1}", {})
            repeated = heading if axis in pair else repeated
            pair[axis] = at
        else:
            others.append(at)
    if not any(len(pair) == 2 for pair in axes.values()) or any(map(looks_numeric, headings)):
        return None
    if repeated:
        raise source.error(number, f"two columns are headed {quoted(repeated)}")
    for pair in axes.values():
        if len(pair) < 2:
            raise source.error(number, f"the column {quoted(headings[min(pair.values())])} has no partner")
    if len(axes) == 1 and any(_POINT_HEADINGS.fullmatch(headings[at]) for at in others):
        raise source.error(number, "the table has one row a point, but it needs one row a face")
    names = list(axes)
    if all(map(_NUMBERED.fullmatch, names)):
        names.sort(key=lambda name: int(name.removeprefix("point ")))
        labels: tuple[str, ...] = ()
    else:
        labels = () if {name.lower() for name in names} == set(CELEBA_NAMES) else distinct(names)
        if not labels:
            names.sort(key=lambda name: CELEBA_NAMES.index(name.lower()))
    pictured = [at for at in others if any(at < len(row) and is_image_name(row[at]) for row in below)]
    image = next(iter([at for at in others if _IMAGE_HEADINGS.fullmatch(headings[at])] + others), None)
    if pictured and image not in pictured:
        image = pictured[0]
    coordinates = [axes[name][axis] for name in names for axis in "xy"]
    width = max(at for at, heading in enumerate(headings) if heading) + 1
    return Columns(image if image is None or image < width else None, coordinates, width, labels)


def rejoin_name(cells: list[str], width: int) -> list[str]:
    """Undo the splitting of an image's name at its own blanks."""
    extra = len(cells) - width
    return (
        [" ".join(cells[: extra + 1]), *cells[extra + 1 :]]
        if extra > 0 and not looks_numeric(cells[extra])
        else cells
    )
