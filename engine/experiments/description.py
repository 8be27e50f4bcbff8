"""An experiment as data: its settings, its table, and how the table is drawn."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from bayeslens.engine.errors import BayesLensError, require_choice, require_integer, require_number
from bayeslens.engine.files import PathLike, write_csv
from bayeslens.engine.jobs import publish

Row = dict[str, Any]


@dataclass(frozen=True)
class Setting:
    """The type of `default` is the setting's: a bool, an int or float within `limits`, or a string.

    A string is one of `choices` or, without those, a folder, where "" stands for the built-in images.
    """

    name: str
    label: str
    default: bool | int | float | str
    tip: str
    limits: tuple[float, float] = (0, 0)
    choices: tuple[str, ...] = ()
    #: The default is our choice, not a value from the paper.
    ours: bool = False

    def check(self, value: object) -> None:
        name = f"“{self.label}”"
        if isinstance(self.default, bool):
            if not isinstance(value, bool):
                raise BayesLensError(f"{name} must be True or False, not {value!r}.")
        elif isinstance(self.default, int):
            require_integer(name, value, int(self.limits[0]), self.limits[1])
        elif isinstance(self.default, float):
            require_number(name, value, *self.limits)
        elif self.choices:
            require_choice(name, value, self.choices)


SEED = Setting(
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

    def write(self, path: PathLike) -> None:
        write_csv(path, self.columns, [list(row.values()) for row in self.rows])


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    #: Two sentences on what to look for.
    look_for: str
    settings: tuple[Setting, ...]
    panels: tuple[Panel, ...]
    #: Takes the settings as keywords.
    rows: Callable[..., Iterator[Row]]

    def defaults(self) -> dict[str, Any]:
        return {setting.name: setting.default for setting in self.settings}

    def run(self, **changes: Any) -> Table:
        """Compute the table, publishing it as it grows."""
        values = self.defaults()
        for name in changes:
            require_choice(f"A setting of {self.name}", name, values)
        values |= changes
        for setting in self.settings:
            setting.check(values[setting.name])
        table = Table(self.name, values, ())
        for row in self.rows(**values):
            table = Table(self.name, values, (*table.rows, row))
            publish(table)
        return table


def format_cell(value: object) -> str:
    """For reading; the CSV keeps every digit."""
    return f"{value:.5g}" if isinstance(value, float) else "" if value is None else str(value)
