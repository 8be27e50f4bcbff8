"""A grid of values in colour, with a colour bar and the value under the mouse."""

import math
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
        self.view.set_zoom_shown(False)
        self._colours, self._describe = colour_table(colours), describe
        self._logarithmic = False
        self.bar = ColourBar(self._colours)
        policy = self.bar.sizePolicy()
        policy.setRetainSizeWhenHidden(True)
        self.bar.setSizePolicy(policy)
        layout = self.layout()
        assert isinstance(layout, QVBoxLayout)
        layout.insertWidget(2, self.bar)
        self.view.hovered.connect(self.show_value)

    def set_values(
        self, values: np.ndarray | None, levels: tuple[float, float] | None = None, *, cell: float = 1.0,
        logarithmic: bool = False,
    ) -> None:  # fmt: skip
        """Each value covers `cell` pixels each way. With `logarithmic`, values and levels are positive."""
        self._logarithmic = logarithmic
        self.bar.setVisible(values is not None)
        if values is not None:
            highest = float(values.max())
            levels = levels or (float(values.min()), highest)
            self.bar.set_levels(*levels, saturated=highest > levels[1], logarithmic=logarithmic)
            if logarithmic:
                values, levels = np.log(values), (math.log(levels[0]), math.log(levels[1]))
        self.view.picture.set_image(values, levels, colours=self._colours, cell=cell)
        if self.view.fitted:
            self.view.fit()

    def show_value(self, position: QPointF | None) -> None:
        value = None if position is None else self.view.picture.value_at(position.x(), position.y())
        if position is None or value is None:
            self.caption.clear()
        else:
            place = self._describe(round(position.x()), round(position.y()))
            self.caption.setText(
                f"{short_number(math.exp(value) if self._logarithmic else float(value))} at {place}"
            )
