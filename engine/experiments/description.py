"""An experiment as data: its settings, its table, and how the table is drawn."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bayeslens.engine.figures import Chart, Charts, Curve
from bayeslens.engine.files import PathLike, write_csv
from bayeslens.engine.jobs import publish
from bayeslens.engine.options import Option, checked_values, default_values

Row = dict[str, Any]


SEED = Option(
    "seed", "Seed", 0, "Chooses the random numbers. The same seed gives the same figures.", (0, 999_999)
)


@dataclass(frozen=True)
class Series:
    column: str
    label: str
    #: An index into the palette, so that a method keeps its colour from plot to plot.
    colour: int
    #: "line", "dashed" for a reference, or "rings" for values that should lie on another line.
    style: str = "line"
    #: The column that holds the half-length of the error bars.
    spread: str | None = None


@dataclass(frozen=True)
class Panel:
    x: str
    x_label: str
    y_label: str
    series: tuple[Series, ...]
    log_x: bool = False
    log_y: bool = False
    #: Draw only the rows in which this (column, value) holds.
    only: tuple[str, str] | None = None

    def chart(self, rows: Sequence[Row]) -> Chart:
        rows = [row for row in rows if not self.only or row[self.only[0]] == self.only[1]]

        def column(name: str) -> np.ndarray:
            return np.array([row.get(name) for row in rows], float)

        curves = tuple(
            Curve(
                each.label,
                column(self.x),
                column(each.column),
                each.colour,
                each.style,
                column(each.spread) if each.spread else None,
            )
            for each in self.series
        )
        return Chart(self.x_label, self.y_label, curves, self.log_x, self.log_y)


@dataclass(frozen=True)
class Table:
    experiment: str
    settings: Mapping[str, Any]
    rows: tuple[Row, ...]

    @property
    def columns(self) -> list[str]:
        return list(self.rows[0]) if self.rows else []

    def column(self, name: str) -> list[Any]:
        return [row[name] for row in self.rows]

    def record(self) -> str:
        """The JSON that a figure carries. Of a folder it holds the name alone."""
        settings = {
            name: Path(value).name if name == "folder" else value for name, value in self.settings.items()
        }
        return json.dumps({"program": "BayesLens", "version": 1, "experiment": self.experiment, **settings})

    def write(self, path: PathLike) -> None:
        write_csv(path, self.columns, [list(row.values()) for row in self.rows])


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    #: Two sentences on what to look for.
    look_for: str
    settings: tuple[Option, ...]
    panels: tuple[Panel, ...]
    #: Takes the settings as keywords.
    rows: Callable[..., Iterator[Row]]

    def defaults(self) -> dict[str, Any]:
        return default_values(self.settings)

    def charts(self, table: Table | None) -> Charts:
        """Without a table, the empty axes."""
        charts = tuple(panel.chart(table.rows if table else ()) for panel in self.panels)
        return Charts(self.title, charts, table.record() if table else "")

    def run(self, **changes: Any) -> Table:
        """Compute the table, publishing it as it grows."""
        values = checked_values(self.settings, changes, f"A setting of {self.name}")
        table = Table(self.name, values, ())
        for row in self.rows(**values):
            table = Table(self.name, values, (*table.rows, row))
            publish(table)
        return table


def format_cell(value: object) -> str:
    """For reading; the CSV keeps every digit."""
    return f"{value:.5g}" if isinstance(value, float) else "" if value is None else str(value)
