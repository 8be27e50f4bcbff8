"""Laying out a comparison: overviews, enlarged insets, captions and colour bars."""

import math
from collections.abc import Sequence

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.figures.drawing import Drawing
from bayeslens.engine.figures.painting.sheet import Area, Sheet
from bayeslens.engine.figures.panes import Box, Pane, Panes

# With a dark edge it shows on any image, and in grey print.
_BOX_COLOUR = "#ffe600"
_GREYS = np.repeat(np.arange(256, dtype=np.uint8)[:, None], 3, axis=1)
# These were all chosen by eye. In units of the text's size:
_GAP, _BOX_LINE, _NARROWEST_PANE, _COMFORTABLE_PANE, _BAR_LENGTH, _BAR_HEIGHT = 0.4, 0.14, 2.5, 8.5, 18, 0.7
# As shares of the figure's width, and of a pane's side:
_WIDEST_OVERVIEW, _CORNER_INSET = 0.56, 0.45
# A picture that is taller than this many times its cell's width is made narrower.
_TALLEST = 2.5


def paint_panes(sheet: Sheet, figure: Panes) -> None:
    _Painter(sheet, figure).paint()


class _Painter:
    """A *cell* is one pane's pictures, one above the other, over its caption."""

    def __init__(self, sheet: Sheet, figure: Panes) -> None:
        self._sheet, self._panes, self._layout = sheet, figure.panes, sheet.settings["layout"]
        self._gap = _GAP * sheet.text_size
        self._whole, self._overview = figure.whole, figure.overview
        self._box = self._whole if self._layout == "whole" else figure.checked_box()
        show = sheet.settings["show"]
        looks = ["image", "error"] if show == "both" else [show]
        if not figure.has(looks[-1]):
            raise BayesLensError(
                "There is no removed noise to show without a method's result."
                if show == "removed"
                else "Error maps need a clean image to compare with."
            )
        part = self._whole if self._layout == "corner" else self._box
        self._first_look = looks[0]
        #: The look and the part of each picture in a cell.
        self._stack = [(looks[0], self._whole)] * (self._layout == "below") + [(look, part) for look in looks]
        self._keys: dict[tuple[str, tuple[float, float]], Drawing] = {}

    def paint(self) -> None:
        sheet, gap = self._sheet, self._gap
        rows, left, top, bottom = self._rows(beside=False), 0.0, 0.0, 0.0
        if self._layout == "beside":
            rows, overview, beside = self._place_overview()
            self._paint_picture(self._overview, self._whole, overview)
            bottom = overview.height + gap
            left, top = (overview.width + gap, 0.0) if beside else (0.0, bottom)
        width = self._cell_width(left, len(rows[0]))
        if width < _NARROWEST_PANE * sheet.text_size:
            raise BayesLensError(
                "The panes are too narrow for their text; choose a greater width, smaller text or fewer columns."
            )
        for row in rows:
            for column, pane in enumerate(row):
                self._paint_cell(pane, left + column * (width + gap), top, width)
            top += self._row_height(row, width)
        sheet.set_height(self._paint_keys(max(top, bottom)) - gap / 2)

    def _rows(self, beside: bool) -> list[Sequence[Pane]]:
        sheet, count = self._sheet, len(self._panes)
        room = sheet.width * (0.75 if beside else 1)
        most = int(np.clip(room / (_COMFORTABLE_PANE * sheet.text_size), 2, 6))
        if beside and len(self._stack) == 1 and count >= 4:
            most = min(most, math.ceil(count / 2))  # Two rows of insets leave the overview a useful height.
        columns = sheet.settings["columns"] or math.ceil(count / math.ceil(count / most))
        return [self._panes[start : start + columns] for start in range(0, count, columns)]

    def _place_overview(self) -> tuple[list[Sequence[Pane]], Area, bool]:
        """The rows of insets, the overview, and whether that is beside them. Where it is too wide, it lies above."""
        rows, sheet = self._rows(beside=True), self._sheet
        width = self._overview_width(rows)
        roomy = self._cell_width(width, len(rows[0])) >= 2 * _NARROWEST_PANE * sheet.text_size
        if roomy and width <= _WIDEST_OVERVIEW * sheet.width:
            return rows, _fitted(self._whole, 0, 0, width)._replace(left=0), True
        return self._rows(beside=False), _fitted(self._whole, 0, 0, sheet.width, tallest=1), False

    def _cell_width(self, left: float, columns: int) -> float:
        return (self._sheet.width - left + self._gap) / columns - self._gap

    def _overview_width(self, rows: Sequence[Sequence[Pane]]) -> float:
        """That at which it is as tall as the insets beside it. Those shrink as it grows."""
        gap, columns, whole = self._gap, len(rows[0]), self._whole
        aspect = min(whole.height / whole.width, _TALLEST)
        growth = len(rows) * sum(_fitted(part, 0, 0, 1).height for _, part in self._stack)
        overview = self._sheet.width / 3
        for _ in range(3):  # The captions between the rows wrap anew at each width.
            width = max(self._cell_width(overview + gap, columns), _NARROWEST_PANE * self._sheet.text_size)
            between = sum(self._row_height(row, width) for row in rows[:-1]) + self._stack_height(width) - gap
            overview += (between - aspect * overview) / (aspect + growth / columns)
        return overview

    def _stack_height(self, width: float) -> float:
        return sum(_fitted(part, 0, 0, width).height + self._gap for _, part in self._stack)

    def _row_height(self, row: Sequence[Pane], width: float) -> float:
        lines = max(len(self._caption(pane, width)) for pane in row)
        return self._stack_height(width) + lines * self._sheet.line_height + self._gap * bool(lines)

    def _caption(self, pane: Pane, width: float) -> list[str]:
        sheet, settings = self._sheet, self._sheet.settings
        title = [text for text in (pane.title, pane.noise * settings["sigma"]) if text]
        parts = title if sheet.text_width(", ".join(title)) > width else [", ".join(title)]
        if settings["scores"] and pane.scores:
            fit = all(
                sheet.text_width(", ".join(each.scores)) <= width for each in self._panes if each.scores
            )
            parts += [", ".join(pane.scores)] if fit else list(pane.scores)
        return [line for part in parts for line in sheet.wrap(part, width)]

    def _paint_cell(self, pane: Pane, left: float, top: float, width: float) -> None:
        for look, part in self._stack:
            area = _fitted(part, left, top, width)
            # The clean image has no error map. It stands in for one, unless it is there already.
            stand_in = pane.drawings["image"] if look == self._first_look else None
            if drawing := pane.drawings.get(look, stand_in):
                self._paint_picture(drawing, part, area)
            top += area.height + self._gap
        for number, line in enumerate(self._caption(pane, width)):
            self._sheet.write(line, left + width / 2, top - self._gap / 2 + number * self._sheet.line_height)

    def _paint_picture(self, drawing: Drawing, part: Box, area: Area) -> None:
        sheet, box = self._sheet, self._box
        sheet.picture(drawing, part, area)
        if drawing.key:
            self._keys[drawing.key, drawing.levels] = drawing
        if part == box:
            return
        scale = area.width / part.width
        left, top, width, height = (scale * length for length in box)
        self._outline(Area(area.left + left, area.top + top, width, height))
        if self._layout == "corner":
            zoom = _CORNER_INSET * min(area.width / box.width, area.height / box.height)
            inset = Area(  # In the corner that lies furthest from the box.
                area.left + (area.width - zoom * box.width) * (left + width / 2 <= area.width / 2),
                area.top + (area.height - zoom * box.height) * (top + height / 2 <= area.height / 2),
                zoom * box.width,
                zoom * box.height,
            )
            sheet.picture(drawing, box, inset)
            self._outline(inset)

    def _outline(self, area: Area) -> None:
        line = min(_BOX_LINE * self._sheet.text_size, area.width / 5, area.height / 5)
        self._sheet.frame(area, "black", 1.5 * line)
        inner = Area(area.left + line / 4, area.top + line / 4, area.width - line / 2, area.height - line / 2)
        self._sheet.frame(inner, _BOX_COLOUR, line)

    def _paint_keys(self, top: float) -> float:
        """A labelled bar for each scale that was used. Returns their lower edge."""
        sheet, size = self._sheet, self._sheet.text_size
        for (label, (low, high)), drawing in self._keys.items():
            length = min(_BAR_LENGTH * size, sheet.width - 4 * size)
            bar = Area((sheet.width - length) / 2, top + self._gap, length, _BAR_HEIGHT * size)
            colours = _GREYS if drawing.colours is None else drawing.colours
            sheet.picture(Drawing(colours[None], (0, 255)), Box(0, 0, len(colours), 1), bar)
            sheet.frame(bar, "black", size / 20)
            top = bar.top + bar.height
            ticks = f"{'≤ ' * (low != 0)}{_number(low)}", _number((low + high) / 2), f"≥ {_number(high)}"
            for x, text in zip(np.linspace(size / 40, length - size / 40, 3), ticks, strict=True):
                sheet.tick(bar.left + x, top, size / 4, size / 20)
                sheet.write(text, bar.left + x, top + size / 4)
            top += size / 4 + sheet.line_height
            for line in sheet.wrap(label, sheet.width):
                sheet.write(line, sheet.width / 2, top)
                top += sheet.line_height
            top += self._gap
        return top


def _fitted(part: Box, left: float, top: float, width: float, tallest: float = _TALLEST) -> Area:
    """Where a part goes in a cell of this width."""
    scale = min(width / part.width, tallest * width / part.height)
    return Area(left + (width - scale * part.width) / 2, top, scale * part.width, scale * part.height)


def _number(value: float) -> str:
    return f"{float(f'{value:.3g}'):g}".replace("-", "−")
