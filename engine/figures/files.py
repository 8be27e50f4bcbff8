"""The two ways out for a figure: a file, and a preview of that file."""

import io
import math
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.figures.charts import Charts
from bayeslens.engine.figures.panes import Panes
from bayeslens.engine.figures.settings import MM_PER_INCH
from bayeslens.engine.files import PathLike, write_atomically
from bayeslens.engine.images.encoders.base import Content
from bayeslens.engine.images.metadata.record import INCH, Metadata, Resolution
from bayeslens.engine.images.writing import write_content
from bayeslens.engine.options import checked_values

if TYPE_CHECKING:
    from bayeslens.engine.figures.painting.sheet import Sheet

Figure = Charts | Panes

FIGURE_FORMATS = {".pdf": "PDF", ".svg": "SVG", ".png": "PNG", ".tif": "TIFF", ".jpg": "JPEG"}
_OTHER_SPELLINGS = (".tiff", ".jpeg")
# An A0 poster at 300 dpi has 140 million.
_MOST_PIXELS = 150_000_000


@dataclass(frozen=True)
class Preview:
    #: H×W×3 bytes.
    pixels: np.ndarray
    #: The width and height of the file, and of its pixels if it is a PNG.
    millimetres: tuple[float, float]
    pixel_size: tuple[int, int]
    notes: tuple[str, ...]


def require_figure_name(path: PathLike) -> None:
    if Path(path).suffix.lower() not in (*FIGURE_FORMATS, *_OTHER_SPELLINGS):
        raise BayesLensError(f"Cannot write {path}: a figure's name must end in {', '.join(FIGURE_FORMATS)}.")


def write_figure(
    path: PathLike, figure: Figure, settings: Mapping[str, Any] | None = None
) -> tuple[str, ...]:
    """Write the format that the suffix names. `settings` are values of `figure.options`; others are ignored.

    Returns notes for the user, such as that no font has one of the characters.
    """
    require_figure_name(path)
    suffix = Path(path).suffix.lower()
    with _painted(figure, settings or {}) as sheet:
        dpi = sheet.settings["dpi"]
        if suffix in (".pdf", ".svg"):
            sheet.save_vectors(buffer := io.BytesIO(), suffix[1:], figure.title, figure.record)
            write_atomically(path, buffer.getvalue())
            return sheet.notes
        width, height = sheet.pixel_size(dpi)
        if width * height > _MOST_PIXELS:
            raise BayesLensError(
                f"The figure would have {width:,}×{height:,} pixels; lower the resolution, or write PDF or SVG."
            )
        pixels = sheet.pixels(dpi)
    metadata = Metadata(resolution=Resolution(dpi, dpi, INCH))
    write_content(path, Content([pixels], "YXS", pixels.shape, pixels.dtype, metadata, figure.record))
    return sheet.notes


def preview_figure(figure: Figure, settings: Mapping[str, Any], room: tuple[int, int]) -> Preview:
    """The figure as it would be written, as large as fits into `room` (width and height in pixels)."""
    with _painted(figure, settings) as sheet:
        width, height = sheet.inches
        # FreeType cannot set text that is less than a pixel high.
        dpi = max(min(room[0] / width, room[1] / height), math.ceil(100 / sheet.text_size))
        size = sheet.pixel_size(sheet.settings["dpi"])
        return Preview(sheet.pixels(dpi), (width * MM_PER_INCH, height * MM_PER_INCH), size, sheet.notes)


@contextmanager
def _painted(figure: Figure, settings: Mapping[str, Any]) -> Iterator["Sheet"]:
    from bayeslens.engine.figures.painting.charts import paint_charts
    from bayeslens.engine.figures.painting.panes import paint_panes
    from bayeslens.engine.figures.painting.sheet import new_sheet

    given = {option.name: settings[option.name] for option in figure.options if option.name in settings}
    with new_sheet(checked_values(figure.options, given)) as sheet:
        if isinstance(figure, Charts):
            paint_charts(sheet, figure)
        else:
            paint_panes(sheet, figure)
        yield sheet
