"""A picture of the faces on which two people agree least, with the marks of both."""

import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import format_of, split_alpha, to_display, to_screen, write_image
from bayeslens.engine.jobs import parallel_map
from bayeslens.engine.landmarks.analysis.agreement import Agreement
from bayeslens.engine.landmarks.analysis.framing import Placement
from bayeslens.engine.landmarks.analysis.warping import cut_out
from bayeslens.engine.landmarks.geometry import as_pairs
from bayeslens.engine.landmarks.notes import FailureNote
from bayeslens.engine.landmarks.view import read_view

#: Of the first and the second person's marks: Okabe and Ito's blue and orange, which everyone can tell apart.
MARK_COLOURS = ("#56b4e9", "#ff9f1a")

_SIDE, _CAPTION, _COLUMNS, _MOST_FACES = 480, 28, 4, 200
_FINER = 2  # Each cell is drawn so many times as large and then reduced, which smooths its lines.
_FILL = 0.8  # The share of a cell that the points span.
_DOT = 2.2


def write_sheet(path: Path, agreement: Agreement, count: int) -> list[str]:
    """Draw the `count` worst faces. Returns notes on what is not shown; a face without an image lies on grey."""
    format_of(path)
    rows, notes = agreement.worst_faces[:count], []
    if len(rows) > _MOST_FACES:
        rows, notes = rows[:_MOST_FACES], [f"The picture has room for the {_MOST_FACES} worst faces."]
    cells = parallel_map(lambda row: _cell(agreement, row), rows)
    columns = min(len(cells), _COLUMNS)
    sheet = Image.new("RGB", (columns * _SIDE, math.ceil(len(cells) / columns) * (_SIDE + _CAPTION)))
    for at, (cell, _) in enumerate(cells):
        sheet.paste(cell, (at % columns * _SIDE, at // columns * (_SIDE + _CAPTION)))
    write_image(path, np.asarray(sheet), description="The agreement of two sets of marks, by BayesLens")
    return notes + [note for _, note in cells if note]


def _cell(agreement: Agreement, row: int) -> tuple[Image.Image, str]:
    side, marks = _FINER * _SIDE, np.array([agreement.first[row], agreement.second[row]])
    pairs = as_pairs(marks[~np.isnan(marks)])
    low, high = pairs.min(axis=0), pairs.max(axis=0)
    factor = max((high - low).max(), abs(agreement.spans[row]), 10) / (_FILL * side)
    placement = Placement(factor, complex(*(low + high)) / 2 - factor * side * (0.5 + 0.5j))
    cell, note = Image.new("RGB", (side, side + _FINER * _CAPTION), "#202225"), ""
    if path := agreement.marked.faces[row].path:
        try:
            view = read_view(path)
            values, inside = cut_out(split_alpha(view.pixels)[0], placement, (side, side))
            shown = to_screen(to_display(values, view.levels), view.plane.metadata.icc_profile)
            cell.paste(Image.fromarray(shown), mask=Image.fromarray(inside))
        except BayesLensError as error:
            note = FailureNote(error)
    draw, places = ImageDraw.Draw(cell), as_pairs(placement.to_picture(marks))
    for start, end in zip(*places, strict=True):
        if np.isfinite([start, end]).all():
            draw.line([*start, *end], "white", _FINER)
    for person, colour in zip(places, MARK_COLOURS, strict=True):
        for place in person[np.isfinite(person[:, 0])]:
            draw.circle(place.tolist(), _FINER * (_DOT + 0.5), colour, "black", _FINER // 2)
    caption = f"{agreement.face_errors[row]:.1f}%   {agreement.marked.labels[row][-48:]}"
    font = ImageFont.load_default(_FINER * _CAPTION * 0.55)
    draw.text((_FINER * 8, side + _FINER * _CAPTION / 2), " ".join(caption.splitlines()), "white", font, "lm")
    return cell.reduce(_FINER), note
