"""CSV and CelebA's list: one row a face, as spreadsheets and people save it."""

import math
import re
from collections.abc import Sequence
from decimal import Decimal
from itertools import islice

from bayeslens.engine.files import csv_text, plain_text
from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.annotation import Annotation
from bayeslens.engine.landmarks.documents import quoted
from bayeslens.engine.landmarks.formats.source import Source, decimal
from bayeslens.engine.landmarks.formats.table_layout import CELEBA_NAMES, find_layout, rejoin_name, split_rows
from bayeslens.engine.landmarks.formats.table_numbers import NumberReader
from bayeslens.engine.landmarks.scheme import built_in_scheme

_SUMMARY = re.compile(r"(grand |sub)?totals?:?|sum:?|mean:?|average:?", re.I)


def read(source: Source) -> list[Annotation]:
    text = source.text()
    delimiter, head, start, columns = find_layout(source, text)
    rows = []
    for number, cells in islice(split_rows(source, text, delimiter), start, None):
        if cells == head[start - 1][1] and start:
            continue  # The headings again, where two files were joined.
        if delimiter == " ":
            cells = rejoin_name(cells, columns.width)
        worded = len(cells) == 1 or not any(letter.isdigit() for cell in cells for letter in cell)
        if (worded or _SUMMARY.fullmatch(cells[0])) and not any(map(is_image_name, cells)):
            source.notes.append(str(source.error(number, "this row is no face, and was passed over")))
            continue
        if len(cells) < columns.width or any(cells[columns.width :]):
            raise source.error(number, f"expected {columns.width} columns, found {len(cells)}")
        image = "" if columns.image is None else plain_text(cells[columns.image])
        rows.append((number, image, [cells[at] for at in columns.coordinates]))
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
            number,
            numbers.points(cells, number),
            image,
            source.finder.named(image, source.path),
            names=columns.names,
        )
        for number, image, cells in rows
    ]


def write_csv(faces: Sequence[Annotation]) -> str:
    header = ["image", *(f"{name}_{axis}" for name in faces[0].names for axis in "xy")]
    rows = (
        [
            face.image,
            *(
                None if math.isnan(value) else Decimal(decimal(value))
                for value in face.points.ravel().tolist()
            ),
        ]
        for face in faces
    )
    return csv_text(header, rows)


def write_celeba(faces: Sequence[Annotation]) -> str:
    names = faces[0].names
    names = CELEBA_NAMES if names == built_in_scheme(5).names else tuple(map(str, range(1, len(names) + 1)))
    header = " ".join(f"{name}_{axis}" for name in names for axis in "xy")
    rows = [" ".join([face.image, *map(decimal, face.points.ravel().tolist())]) for face in faces]
    return "\n".join([str(len(faces)), header, *rows, ""])
