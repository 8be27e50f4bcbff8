"""A grid of values in colour, with a colour bar and the value under the mouse."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QVBoxLayout

from bayeslens.gui.widgets.colour_bar import ColourBar, short_number
from bayeslens.gui.widgets.panes import ImagePane
from bayeslens.gui.widgets.picture import colour_table


class Heatmap(ImagePane):
    """`describe` names the place (x, y) in the caption while the mouse is over it."""

    def __init__(
        self,
        title: str,
        colours: str = "viridis",
        describe: Callable[[int, int], str] = lambda x, y: f"({x}, {y})",
    ) -> None:
        super().__init__(title)
        self._colours, self._describe = colour_table(colours), describe
        self.bar = ColourBar(self._colours)
        layout = self.layout()
        assert isinstance(layout, QVBoxLayout)
        layout.insertWidget(2, self.bar)
        self.view.hovered.connect(self.show_value)

    def set_values(
        self, values: np.ndarray | None, levels: tuple[float, float] | None = None, *, cell: float = 1.0
    ) -> None:
        if values is not None:
            highest = float(values.max())
            levels = levels or (float(values.min()), highest)
            self.bar.set_levels(*levels, saturated=highest > levels[1])
        self.view.picture.set_image(values, levels, colours=self._colours, cell=cell)
        if self.view.fitted:
            self.view.fit()

    def show_value(self, position: QPointF | None) -> None:
        value = None if position is None else self.view.picture.value_at(position.x(), position.y())
        if position is None or value is None:
            self.caption.clear()
        else:
            place = self._describe(round(position.x()), round(position.y()))
            self.caption.setText(f"{short_number(float(value))} at {place}")
