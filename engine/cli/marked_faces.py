"""What the commands that use marked faces share: their input, their framing, and their notes."""

import argparse
import re
from collections.abc import Iterable
from pathlib import Path

from bayeslens.engine.cli.console import complain, with_progress
from bayeslens.engine.cli.flags import add_flags, flag_values
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.analysis.eye_places import Size
from bayeslens.engine.landmarks.analysis.framing import FRAMING_OPTIONS, Framing
from bayeslens.engine.landmarks.analysis.marked import POINT_OPTIONS, MarkedFaces
from bayeslens.engine.landmarks.analysis.reading import read_marked
from bayeslens.engine.landmarks.notes import FailureNote
from bayeslens.engine.wording import counted

_FAILURES_SHOWN = 10


def add_input(parser: argparse.ArgumentParser, output: str, output_help: str) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="FOLDER", help="a marked folder with its subfolders, or a landmark file"
    )
    parser.add_argument("-o", "--output", required=True, type=Path, metavar=output, help=output_help)
    parser.add_argument(
        "--only",
        nargs="+",
        default=[],
        metavar="PATTERN",
        help="use only the images with such a name or in such a subfolder; * stands for any letters",
    )
    add_flags(parser, POINT_OPTIONS, "which points count")


def read_input(arguments: argparse.Namespace, *, shapes_suffice: bool = False) -> MarkedFaces:
    options = flag_values(arguments, POINT_OPTIONS) | {"shapes_suffice": shapes_suffice}
    marked = with_progress(lambda: read_marked(arguments.folder, only=arguments.only, **options))
    if not marked.faces:
        advice = " Accept them in the Landmarks tab, or add --suggestions." * marked.has_unused_suggestions
        raise BayesLensError(
            " ".join([f"No face in {arguments.folder} is marked.", *marked.notes[-3:]]) + advice
        )
    return marked


def add_framing(parser: argparse.ArgumentParser, default_size: Size | None) -> None:
    default = "{}x{}".format(*default_size) if default_size else "as large as the faces are"
    parser.add_argument(
        "--size",
        type=_size,
        default=default_size,
        metavar="HxW",
        help=f"height and width (default: {default})",
    )
    add_flags(parser, FRAMING_OPTIONS, "where the faces lie")


def framing_of(arguments: argparse.Namespace) -> Framing:
    return Framing(arguments.size, **flag_values(arguments, FRAMING_OPTIONS))


def tell_notes(notes: Iterable[str]) -> int:
    """Returns the exit status: 1 if a file could not be read."""
    failures = 0
    for note in notes:
        failures += isinstance(note, FailureNote)
        if failures <= _FAILURES_SHOWN or not isinstance(note, FailureNote):
            complain(note)
    if failures > _FAILURES_SHOWN:
        complain(f"{counted(failures - _FAILURES_SHOWN, 'more problem')} of that kind went unlisted.")
    return int(failures > 0)


def _size(text: str) -> Size:
    if not (found := re.fullmatch(r"\s*([0-9]{1,9})(?:\s*[xX×]\s*([0-9]{1,9}))?\s*", text)):
        raise argparse.ArgumentTypeError(f"expected a height and a width such as 260x184, not {text!r}")
    return int(found[1]), int(found[2] or found[1])
