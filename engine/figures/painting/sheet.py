"""A page to paint on, measured in points from its top left corner."""

import textwrap
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.textpath import text_to_path
from matplotlib.transforms import Affine2D, Bbox, BboxTransformTo, ScaledTranslation, TransformedBbox

from bayeslens.engine.figures.drawing import Drawing
from bayeslens.engine.figures.painting import fonts
from bayeslens.engine.figures.painting.picture import Picture
from bayeslens.engine.figures.panes import Box
from bayeslens.engine.figures.settings import MM_PER_INCH, POINTS_PER_INCH
from bayeslens.engine.figures.tables import one_line

_STYLE = {
    "text.parse_math": False,  # A "$" in a file's name is a dollar sign.
    "pdf.fonttype": 42,  # TrueType: publishers refuse Type 3.
    "svg.fonttype": "none",  # Text, not outlines.
    "svg.hashsalt": "BayesLens",  # The same figure gives the same file.
    "text.hinting": "no_hinting",  # Text takes the same room at every resolution.
}
_LINE_HEIGHT = 1.25
_LONGEST_TEXT = 300
# matplotlib's settings and its fonts are shared by the whole process.
_painting = threading.Lock()


class Area(NamedTuple):
    left: float
    top: float
    width: float
    height: float


@contextmanager
def new_sheet(settings: Mapping[str, Any]) -> Iterator["Sheet"]:
    """`settings` has a value for each of the `PAGE_OPTIONS`. The user's matplotlibrc has no say."""
    typeface, generic = fonts.TYPEFACES[settings["font"]]
    style = _STYLE | {
        "font.size": settings["text_size"],
        "font.family": generic,
        f"font.{generic}": [typeface, *fonts.STAND_INS[generic]],
    }
    with _painting, matplotlib.style.context(["default", style]):
        yield Sheet(settings)


class Sheet:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self.settings, self.text_size = settings, settings["text_size"]
        self.width = settings["width"] / MM_PER_INCH * POINTS_PER_INCH
        self.line_height = _LINE_HEIGHT * self.text_size
        self.figure = Figure()
        self._canvas = FigureCanvasAgg(self.figure)
        self._points = (
            Affine2D().scale(1 / POINTS_PER_INCH, -1 / POINTS_PER_INCH)
            + self.figure.dpi_scale_trans
            + ScaledTranslation(0, 1, BboxTransformTo(self.figure.bbox))
        )
        self._without_font: dict[str, None] = {}
        self.set_height(self.width)

    @property
    def notes(self) -> tuple[str, ...]:
        lacking = "".join(self._without_font)
        note = f"No font on this computer has “{lacking}”, so PDF and PNG show boxes there."
        return (note,) if lacking else ()

    def set_height(self, height: float) -> None:
        self.inches = self.width / POINTS_PER_INCH, height / POINTS_PER_INCH
        self.figure.set_size_inches(self.inches)

    def pixel_size(self, dpi: float) -> tuple[int, int]:
        return max(1, round(self.inches[0] * dpi)), max(1, round(self.inches[1] * dpi))

    def font(self, text: str) -> FontProperties:
        """The chosen typeface, with others to fall back on for the characters of `text` that it lacks."""
        typeface, generic = fonts.TYPEFACES[self.settings["font"]]
        found = {
            character: fonts.family_with(character, typeface) for character in text if character.isprintable()
        }
        lacking = [character for character, family in found.items() if family is None]
        self._without_font |= dict.fromkeys(lacking)
        families = [family for family in dict.fromkeys(found.values()) if family not in (None, typeface)]
        if lacking and fonts.is_installed(fonts.LAST_RESORT):
            families.append(fonts.LAST_RESORT)
        return FontProperties(family=[typeface, *filter(None, families), generic], size=self.text_size)

    def text_width(self, text: str) -> float:
        line = one_line(text)
        return text_to_path.get_text_width_height_descent(line, self.font(line), ismath=False)[0]

    def wrap(self, text: str, width: float) -> list[str]:
        """A user's text as lines that are at most `width` long. It breaks between words where it can."""
        line = one_line(text)
        line = line if len(line) <= _LONGEST_TEXT else f"{line[:_LONGEST_TEXT]}…"
        if not line or (length := self.text_width(line)) <= width:
            return [line] if line else []
        for characters in range(int(1.2 * len(line) * width / length) + 1, 1, -1):
            lines = textwrap.wrap(line, characters)
            if all(self.text_width(each) <= width for each in lines):
                return lines
        return list(line)

    def write(self, line: str, x: float, top: float, align: str = "center") -> None:
        baseline = top + 0.95 * self.text_size
        self.figure.text(x, baseline, line, font=self.font(line), ha=align, transform=self._points)

    def picture(self, drawing: Drawing, part: Box, area: Area) -> None:
        corners = Bbox.from_bounds(*area)
        self.figure.add_artist(
            Picture(drawing, part, TransformedBbox(corners, self._points), self.settings["dpi"])
        )

    def frame(self, area: Area, colour: str, line: float) -> None:
        """A line of this thickness along the inside of the area's edge."""
        corner, size = (area.left + line / 2, area.top + line / 2), (area.width - line, area.height - line)
        style: dict[str, Any] = {"fill": False, "edgecolor": colour, "linewidth": line, "snap": False}
        self.figure.add_artist(Rectangle(corner, *size, transform=self._points, **style))

    def tick(self, x: float, top: float, length: float, line: float) -> None:
        ends = [x, x], [top, top + length]
        self.figure.add_artist(Line2D(*ends, color="black", linewidth=line, transform=self._points))

    def pixels(self, dpi: float) -> np.ndarray:
        """H×W×3 bytes."""
        self.figure.set_dpi(dpi)
        width, height = self.pixel_size(dpi)
        self.figure.set_size_inches((width + 1e-6) / dpi, (height + 1e-6) / dpi)  # matplotlib rounds down.
        self._canvas.draw()
        return np.ascontiguousarray(np.asarray(self._canvas.buffer_rgba())[..., :3])

    def save_vectors(self, stream: BinaryIO, kind: str, title: str, description: str) -> None:
        """`kind` is "pdf" or "svg". The file carries no date, so that it changes only when the figure does."""
        about, date = ("Subject", "CreationDate") if kind == "pdf" else ("Description", "Date")
        metadata = {"Title": one_line(title), "Creator": "BayesLens", about: description, date: None}
        self.figure.savefig(stream, format=kind, metadata=metadata)
