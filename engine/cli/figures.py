"""The flags and the files of the figures that commands write."""

import argparse
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Any

from bayeslens.engine.cli.console import complain, prepare_output, say
from bayeslens.engine.cli.flags import add_flags
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.figures import Box, Figure, Panes, require_figure_name, write_figure
from bayeslens.engine.options import Option, checked_values

if TYPE_CHECKING:
    from bayeslens.engine.denoising.compare.results import Result

_PREFIX = "figure_"


def add_figure_flags(parser: argparse.ArgumentParser, options: Sequence[Option] = Panes.options) -> None:
    """--figure, and a --figure-… for each option of that kind of figure."""
    group = parser.add_argument_group("a figure for print")
    of_panes = options is Panes.options
    several = "; of several, each gets its image's name and its σ added" * of_panes
    group.add_argument("--figure", type=Path, metavar="FILE", help=f"a .pdf, .svg or .png{several}")
    if of_panes:
        group.add_argument(
            "--figure-box",
            type=int,
            nargs=4,
            metavar=("X", "Y", "W", "H"),
            help="the part to enlarge, in pixels from the top left (default: where there is most detail)",
        )
    add_flags(
        parser, [replace(option, name=_PREFIX + option.name) for option in options], "the figure's look"
    )


def figure_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """The checked values of the flags, for `write_figure`."""
    flags = vars(arguments)
    options = [option for option in Panes.options if _PREFIX + option.name in flags]
    return checked_values(options, {option.name: flags[_PREFIX + option.name] for option in options})


def save_figure(path: Path, figure: Figure, arguments: argparse.Namespace) -> None:
    """`write_figure` as the flags ask, with its notes printed."""
    for note in write_figure(path, figure, figure_settings(arguments)):
        complain(f"{path}: {note}")


class FigureFiles:
    """A figure for each image at each σ. It is false without --figure.

    Make it before any work, so that a bad flag is refused at once. `names` are relative paths with "/".
    """

    def __init__(
        self, arguments: argparse.Namespace, names: Sequence[str], sigmas: Sequence[float | None] = (None,)
    ) -> None:
        self._arguments, self._paths = arguments, dict[tuple[str, float | None], Path]()
        self._box = Box(*arguments.figure_box) if arguments.figure_box else None
        figure_settings(arguments)
        if self._box and (min(self._box[:2]) < 0 or min(self._box[2:]) < 1):
            raise BayesLensError("--figure-box needs X and Y of 0 or more, and W and H of 1 or more.")
        if (target := arguments.figure) is None:
            return
        require_figure_name(target)
        stems = {name: str(PurePosixPath(name).with_suffix("")).replace("/", "-") for name in names}
        uses = Counter(stem.casefold() for stem in stems.values())
        for number, (name, stem) in enumerate(stems.items(), 1):
            image = f"-{stem}{f'-{number}' * (uses[stem.casefold()] > 1)}" * (len(names) > 1)
            for sigma in sigmas:
                level = f"-sigma{sigma:g}" if sigma is not None and len(sigmas) > 1 else ""
                self._paths[name, sigma] = target.with_stem(f"{target.stem}{image}{level}")

    def __bool__(self) -> bool:
        return bool(self._paths)

    @property
    def paths(self) -> list[Path]:
        return list(self._paths.values())

    def prepare(self) -> None:
        """Make their folder, and refuse to replace a file unasked."""
        for path in self.paths:
            prepare_output(path, self._arguments.overwrite)

    def write(self, name: str, sigma: float | None, results: Sequence["Result"]) -> None:
        """`results` are those of one plane, the noisy one first."""
        from bayeslens.engine.denoising.compare.figure import comparison_figure

        path = self._paths[name, sigma]
        save_figure(path, replace(comparison_figure(results), box=self._box), self._arguments)
        say(f"{path}: the figure of {name}")
