"""Laying out plots."""

import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, NullFormatter

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.figures.charts import SERIES_COLOURS, Chart, Charts, Curve, log_ticks
from bayeslens.engine.figures.painting.sheet import Sheet
from bayeslens.engine.jobs import checkpoint

# The shapes tell curves apart in grey print too.
_MARKS = "os^DvP<X>*h"
# These were chosen by eye. In units of the text's size:
_NARROWEST, _COMFORTABLE, _LOWEST, _KEY_SAMPLE = 12, 19, 20, 4.5
# A plot's height over its width, alone and beside others.
_ASPECT_ALONE, _ASPECT = 0.62, 0.78


def paint_charts(sheet: Sheet, figure: Charts) -> None:
    size, count = sheet.text_size, len(figure.charts)
    if not count:
        raise BayesLensError("There is nothing to plot yet.")
    if sheet.width < _NARROWEST * size:
        raise BayesLensError("The plot is too narrow for its text; choose a greater width or smaller text.")
    across = figure.across if sheet.width / figure.across >= _COMFORTABLE * size else 1
    down, width = math.ceil(count / across), sheet.width / across
    height = max(_LOWEST * size, width * (_ASPECT if across > 1 else _ASPECT_ALONE))
    sheet.figure.set_layout_engine(
        "constrained", w_pad=size / 200, h_pad=size / 200, wspace=0.04, hspace=0.04
    )
    samples: dict[tuple[str, int], Line2D] = {}
    for number, chart in enumerate(figure.charts, 1):
        checkpoint()
        axes = sheet.figure.add_subplot(down, across, number)
        for curve in chart.curves:
            if line := _paint_curve(axes, chart, curve, size):
                samples.setdefault((curve.label, curve.colour), line)
        _label_axes(sheet, axes, chart, width, height)
    sheet.set_height(down * height + _paint_legend(sheet, samples))


def _paint_curve(axes: Axes, chart: Chart, curve: Curve, size: float) -> Line2D | None:
    x, y, spread = chart.points(curve)
    if not len(x):
        return None
    style: dict[str, Any] = {
        "color": curve.ink,
        "linewidth": 0.15 * size,
        "linestyle": {"line": "-", "dashed": "--"}.get(curve.style, "none"),
        "marker": _MARKS[curve.colour % len(_MARKS)] if curve.marked else "none",
        "markersize": size * (0.4 if curve.joined else 0.65),
        "markeredgewidth": 0.1 * size,
    }
    if curve.style == "rings":
        style |= {"marker": "o", "markersize": 0.9 * size, "markerfacecolor": "none"}
    elif curve.style == "line" and curve.colour >= len(SERIES_COLOURS):
        style["linestyle"] = "-."
    if spread.any():
        axes.errorbar(x, y, spread, fmt="none", ecolor=curve.ink, elinewidth=0.09 * size, capsize=0.25 * size)
    return axes.plot(x, y, **style)[0]


def _label_axes(sheet: Sheet, axes: Axes, chart: Chart, width: float, height: float) -> None:
    size = sheet.text_size
    axes.set(xscale="log" if chart.log_x else "linear", yscale="log" if chart.log_y else "linear")
    for axis, label, logarithmic, room in (
        (axes.xaxis, chart.x_label, chart.log_x, width - 4 * size),
        (axes.yaxis, chart.y_label, chart.log_y, height - 4.5 * size),
    ):
        text = "\n".join(sheet.wrap(label, room))
        axis.set_label_text(text, fontproperties=sheet.font(text))
        if logarithmic:
            # matplotlib's own labels are formulas, which would not be plain text in the file.
            low, high = axis.get_view_interval()
            ticks = {value: text for value, text in log_ticks(low, high).items() if low <= value <= high}
            axis.set_ticks(
                list(ticks), list(ticks.values()), fontproperties=sheet.font("".join(ticks.values()))
            )
            axis.set_minor_formatter(NullFormatter())
        else:
            axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
            axes.ticklabel_format(axis="x" if axis is axes.xaxis else "y", useOffset=False)
    axes.grid(color="#e4e4e4", linewidth=size / 16)
    axes.set_axisbelow(True)
    axes.tick_params(which="both", width=size / 14)
    axes.spines[["top", "right"]].set_visible(False)
    axes.spines[:].set_linewidth(size / 14)


def _paint_legend(sheet: Sheet, samples: dict[tuple[str, int], Line2D]) -> float:
    """One for all the plots, under them, where it covers no curve. Returns its height."""
    if not samples:
        return 0
    sample = _KEY_SAMPLE * sheet.text_size
    labels = [sheet.wrap(label, sheet.width - sample) or [""] for label, _ in samples]
    widest = max(sheet.text_width(line) for lines in labels for line in lines) + sample
    rows = math.ceil(len(labels) / max(1, int(sheet.width / widest)))
    font: FontProperties = sheet.font("".join(line for lines in labels for line in lines))
    legend = sheet.figure.legend(
        list(samples.values()),
        ["?"] * len(labels),
        loc="outside lower center",
        ncols=math.ceil(len(labels) / rows),
        frameon=False,
        columnspacing=1.4,
        prop=font,
    )
    for text, lines in zip(legend.get_texts(), labels, strict=True):
        text.set_text("\n".join(lines))  # Given at once, a label that starts with "_" might be left out.
    return legend.get_window_extent().height * 72 / sheet.figure.dpi
