"""CSV and CelebA's list: one row a face, as spreadsheets and people save it."""

import csv
import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from bayeslens.engine.files import plain_text, spreadsheet_text
from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.documents import NotLandmarks, quoted
from bayeslens.engine.landmarks.formats.source import Source, decimal
from bayeslens.engine.landmarks.formats.table_numbers import NumberReader, looks_numeric
from bayeslens.engine.landmarks.scheme import built_in_scheme, distinct

Row = tuple[int, list[str]]

_CELEBA_NAMES = ("lefteye", "righteye", "nose", "leftmouth", "rightmouth")
_IMAGE_HEADINGS = re.compile(r"(image|img|file|photo|picture)[ _.-]?(name|path|file|id)?|path|name", re.I)
_AXIS_LAST = re.compile(r"(?:(?P<name>.*)[ _.-]|(?P<number>\d*))(?P<axis>[xy])", re.I | re.S)
_AXIS_FIRST = re.compile(r"(?P<axis>[xy])(?:[ _.-](?P<name>.+)|(?P<number>\d+))", re.I | re.S)
_HEAD_ROWS = 30


@dataclass(frozen=True)
class _Columns:
    image: int | None
    coordinates: list[int]  # x and y by turns
    width: int
    names: tuple[str, ...] = ()


def read(source: Source) -> list[Annotation]:
    text = source.text()
    delimiter, head, start, columns = _find_layout(source, text)
    rows = []
    for number, cells in islice(_rows(source, text, delimiter), start, None):
        if cells == head[start - 1][1] and start:
            continue  # The headings again, where two files were joined.
        if delimiter == " ":
            cells = _rejoin_name(cells, columns.width)
        if len(cells) == 1 and not is_image_name(cells[0]):
            source.notes.append(str(source.error(number, f"{quoted(cells[0])} was passed over as a remark")))
            continue
        if len(cells) < columns.width or any(cells[columns.width :]):
            raise source.error(number, f"expected {columns.width} columns, found {len(cells)}")
        rows.append((number, "" if columns.image is None else plain_text(cells[columns.image]),
                     [cells[at] for at in columns.coordinates]))  # fmt: skip
        source.require_room(len(rows), len(columns.coordinates) // 2)
    if delimiter == " " and len(head[0][1]) == 1 and head[0][1][0].isdecimal():
        stated = head[0][1][0]
        if stated.lstrip("0") != str(len(rows)).lstrip("0"):
            source.notes.append(
                str(source.error(head[0][0], f"it states {quoted(stated)} faces but has {len(rows)}"))
            )
    numbers = NumberReader(source, [(number, cells) for number, _, cells in rows], delimiter)
    return [
        source.face(
            number, numbers.points(cells, number), image, source.finder.named(image), names=columns.names
        )
        for number, image, cells in rows
    ]


def _rows(source: Source, text: str, delimiter: str) -> Iterator[Row]:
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


def _find_layout(source: Source, text: str) -> tuple[str, list[Row], int, _Columns]:
    """The delimiter, the first rows, the place among them of the first face, and what the columns mean."""
    sample = text[: 1 << 20]
    heads = {}
    for delimiter in "\t;,| ":
        if delimiter in sample:
            heads[delimiter] = list(islice(_rows(source, sample, delimiter), _HEAD_ROWS))
    for delimiter, head in heads.items():
        for at, (number, cells) in enumerate(head):
            if columns := _headed_columns(
                source, number, cells, [row for _, row in head[at + 1 :]], delimiter
            ):
                return delimiter, head, at + 1, columns
    for delimiter, head in heads.items():
        for at, (number, cells) in enumerate(head):
            if delimiter == " ":
                cells = _rejoin_name(cells, 1 + sum(map(looks_numeric, cells)) // 2 * 2)
            values = cells[1:]
            if is_image_name(cells[0]) and len(values) > 1 and all(looks_numeric(v) or not v for v in values):
                if len(values) % 2 and values[-1]:
                    raise source.error(number, f"{len(values)} numbers do not make pairs of x and y")
                if at and len(head[at - 1][1]) == len(cells) and any(head[at - 1][1][1:]):
                    if is_image_name(head[at - 1][1][0]):  # A first row with a fault in it.
                        at -= 1
                    elif not _pairs_by_turns(head[at - 1][1][1:]):
                        cause = 'the headings do not say which columns are x and y (such as "x1, y1")'
                        raise source.error(head[at - 1][0], cause, NotLandmarks)
                width = 1 + len(values) // 2 * 2
                return delimiter, head, at, _Columns(0, list(range(1, width)), width)
    raise source.error("", "no row holds an image's name and then x and y by turns", NotLandmarks)


def _pairs_by_turns(headings: list[str]) -> bool:
    """Whether headings such as "noseX, noseY", or bare numbers, fit x and y by turns."""
    if all(heading.isdecimal() for heading in headings):
        return True
    return all("xy"[at % 2] in heading.lower() for at, heading in enumerate(headings) if heading)


def _headed_columns(
    source: Source, number: int, headings: list[str], below: list[list[str]], delimiter: str
) -> _Columns | None:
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
    names = list(axes)
    if all(name.isascii() and name.isdigit() and len(name) < 9 for name in names):
        names.sort(key=int)
        labels: tuple[str, ...] = ()
    else:
        labels = () if {name.lower() for name in names} == set(_CELEBA_NAMES) else distinct(names)
        if not labels:
            names.sort(key=lambda name: _CELEBA_NAMES.index(name.lower()))
    pictured = [at for at in others if any(at < len(row) and is_image_name(row[at]) for row in below)]
    image = next(iter([at for at in others if _IMAGE_HEADINGS.fullmatch(headings[at])] + others), None)
    if pictured and image not in pictured:
        image = pictured[0]
    coordinates = [axes[name][axis] for name in names for axis in "xy"]
    width = max(at for at, heading in enumerate(headings) if heading) + 1
    return _Columns(image if image is None or image < width else None, coordinates, width, labels)


def _rejoin_name(cells: list[str], width: int) -> list[str]:
    """Undo the splitting of an image's name at its own blanks."""
    extra = len(cells) - width
    return (
        [" ".join(cells[: extra + 1]), *cells[extra + 1 :]]
        if extra > 0 and not looks_numeric(cells[extra])
        else cells
    )


def write_csv(faces: Sequence[Annotation]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    writer.writerow(
        ["image", *(spreadsheet_text(f"{name}_{axis}") for name in faces[0].names for axis in "xy")]
    )
    for face in faces:
        values = ("" if math.isnan(value) else decimal(value) for value in face.points.ravel().tolist())
        writer.writerow([spreadsheet_text(face.image), *values])
    text = buffer.getvalue()
    return text if text.isascii() else f"\ufeff{text}"  # Excel reads UTF-8 only after this mark.


def write_celeba(faces: Sequence[Annotation]) -> str:
    names = faces[0].names
    names = _CELEBA_NAMES if names == built_in_scheme(5).names else tuple(map(str, range(1, len(names) + 1)))
    header = " ".join(f"{name}_{axis}" for name in names for axis in "xy")
    rows = [" ".join([face.image, *map(decimal, face.points.ravel().tolist())]) for face in faces]
    return "\n".join([str(len(faces)), header, *rows, ""])
