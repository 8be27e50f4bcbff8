"""Plots as data, which the window draws on the screen and `write_figure` on paper."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from bayeslens.engine.figures.settings import PAGE_OPTIONS
from bayeslens.engine.options import Option
from bayeslens.engine.wording import power_of_ten

# Okabe and Ito's colours, which stay apart for colour-blind readers.
SERIES_COLOURS = ("#2f8fd8", "#e69f00", "#009e73", "#d55e00", "#cc79a7", "#8a8f98", "#56b4e9", "#b8a800")
# A line through more points than this is drawn without marks on them.
_MOST_MARKS = 25
_MOST_TICKS = 7


@dataclass(frozen=True, eq=False)
class Curve:
    label: str
    x: Sequence[float] | np.ndarray
    y: Sequence[float] | np.ndarray
    #: A place in the palette, so that a method keeps its colour from plot to plot.
    colour: int = 0
    #: "line", "points", "dashed" for a reference, or "rings" for values that should lie on another line.
    style: str = "line"
    #: The half-length of each point's error bar.
    spread: Sequence[float] | np.ndarray | None = None

    @property
    def ink(self) -> str:
        return SERIES_COLOURS[self.colour % len(SERIES_COLOURS)]

    @property
    def joined(self) -> bool:
        return self.style in ("line", "dashed")

    @property
    def marked(self) -> bool:
        return not self.joined or (self.style == "line" and len(self.x) <= _MOST_MARKS)


@dataclass(frozen=True)
class Chart:
    x_label: str
    y_label: str
    curves: tuple[Curve, ...]
    log_x: bool = False
    log_y: bool = False

    def points(self, curve: Curve) -> np.ndarray:
        """3×N: the x, y and spread of those of a curve's points that these axes can show."""
        spread = np.zeros(len(curve.x)) if curve.spread is None else curve.spread
        x, y, spread = (np.array(values, float) for values in (curve.x, curve.y, spread))
        known = np.isfinite(x) & np.isfinite(y) & ((x > 0) | (not self.log_x)) & ((y > 0) | (not self.log_y))
        return np.array([x, y, np.nan_to_num(spread, posinf=0)])[:, known]


@dataclass(frozen=True)
class Charts:
    """All text is plain."""

    title: str
    charts: tuple[Chart, ...]
    #: How the numbers came about, which the file carries as its description.
    record: str = ""

    options: ClassVar[tuple[Option, ...]] = PAGE_OPTIONS

    @property
    def across(self) -> int:
        """How many lie side by side where there is room."""
        return 2 if len(self.charts) == 4 else max(1, len(self.charts))


def log_ticks(low: float, high: float) -> dict[float, str]:
    """Round values for a logarithmic axis, from a little below `low` to a little above `high`, with their labels."""
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    digits = range(1, 10) if high < 4 * low else (1, 2, 5) if high < 200 * low else (1,)
    step = max(1, math.ceil((last - first) / _MOST_TICKS))
    return {
        digit * 10.0**power: f"{digit * 10.0**power:g}"
        if first >= -3 and last <= 5
        else f"{digit}×" * (digit > 1) + power_of_ten(power)
        for power in range(first // step * step, last + 1, step)
        for digit in digits
    }
