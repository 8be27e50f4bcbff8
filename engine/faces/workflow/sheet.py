"""The contact sheet: several faces by every method, in one picture."""

from collections.abc import Sequence
from string import ascii_lowercase

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bayeslens.engine.faces.restorer import CAVEAT
from bayeslens.engine.faces.workflow.scores import FaceResults, result_titles
from bayeslens.engine.images import quantise

SHEET_FACES = 12
_FONT_SIZE, _GAP, _LINE, _LABEL_WIDTH, _SCORE_WIDTH = 21, 4, 26, 144, 44  # In pixels.


def contact_sheet(faces: Sequence[FaceResults], *, synthetic: bool = False) -> np.ndarray:
    """H×W×3 bytes: a column for each face and a row for each method, with the PSNR under each picture."""
    titles = {name: title for name, title in result_titles().items() if any(name in f.results for f in faces)}
    height, width = _cell(faces)
    font, footer = ImageFont.load_default(_FONT_SIZE), _footer(faces, synthetic)
    sheet_width = max(_LABEL_WIDTH + len(faces) * (width + _GAP), round(font.getlength(footer)) + 2 * _GAP)
    sheet = Image.new("RGB", (sheet_width, len(titles) * (height + _LINE) + _LINE + 3 * _GAP), "white")
    draw = ImageDraw.Draw(sheet)
    for row, (name, title) in enumerate(titles.items()):
        top = _GAP + row * (height + _LINE)
        draw.text((_GAP, top + height / 2), f"({ascii_lowercase[row]}) {title}", "black", font, "lm")
        for column, face in enumerate(faces):
            left = _LABEL_WIDTH + column * (width + _GAP)
            if result := face.results.get(name):
                sheet.paste(Image.fromarray(quantise(result.pixels, np.uint8)), (left, top))
                if result.psnr is not None and width > _SCORE_WIDTH:
                    draw.text((left + width / 2, top + height), f"{result.psnr:.1f}", "black", font, "ma")
    draw.text((_GAP, sheet.height - _GAP), footer, "#555555", font, "ld")
    return np.asarray(sheet)


def sheet_column(faces: Sequence[FaceResults], x: float) -> int:
    """The face at this x of their contact sheet; out of range beside the faces."""
    return int((x - _LABEL_WIDTH) // (_cell(faces)[1] + _GAP))


def _footer(faces: Sequence[FaceResults], synthetic: bool) -> str:
    scored = any("original" in face.results for face in faces)
    return "Synthetic faces. " * synthetic + "Numbers are PSNR in dB. " * scored + CAVEAT


def _cell(faces: Sequence[FaceResults]) -> list[int]:
    sizes = [result.pixels.shape[:2] for face in faces for result in face.results.values()]
    return np.max(sizes, axis=0).tolist()
