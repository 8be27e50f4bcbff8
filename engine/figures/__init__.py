"""Figures and tables for print. Callers describe one as plain data; matplotlib loads when one is drawn."""

from .charts import SERIES_COLOURS, Chart, Charts, Curve
from .drawing import Difference, Drawing, WithAlpha, colour_map
from .files import FIGURE_FORMATS, Figure, Preview, preview_figure, require_figure_name, write_figure
from .panes import Box, Pane, Panes
from .tables import TABLE_FORMATS, TextTable, require_table_name, write_table

__all__ = [
    "FIGURE_FORMATS",
    "SERIES_COLOURS",
    "TABLE_FORMATS",
    "Box",
    "Chart",
    "Charts",
    "Curve",
    "Difference",
    "Drawing",
    "Figure",
    "Pane",
    "Panes",
    "Preview",
    "TextTable",
    "WithAlpha",
    "colour_map",
    "preview_figure",
    "require_figure_name",
    "require_table_name",
    "write_figure",
    "write_table",
]
