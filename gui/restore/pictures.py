"""Faces and their marks in an image view."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt

from bayeslens.gui.widgets.image_view import ImageView


def show_pixels(view: ImageView, pixels: np.ndarray | None) -> None:
    """Show a picture from 0 to 255, keeping the zoom unless its size is another."""
    before = view.picture.pixels
    if pixels is not before:
        view.picture.set_image(pixels, (0.0, 255.0))
        if view.fitted or (
            before is not None and pixels is not None and before.shape[:2] != pixels.shape[:2]
        ):
            view.fit()


def add_marks(view: ImageView, size: int) -> pg.ScatterPlotItem:
    marks = pg.ScatterPlotItem(size=size, brush="#ffd54a", pen=pg.mkPen("#000000c0"))
    marks.setAcceptedMouseButtons(Qt.MouseButton.NoButton)
    view.box.addItem(marks)
    return marks
