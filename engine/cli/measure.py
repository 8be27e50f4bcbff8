"""bayeslens-cli measure: one row for each marked face."""

import argparse
from dataclasses import replace
from pathlib import Path

from bayeslens.engine.cli.console import add_overwrite_option, prepare_output, say
from bayeslens.engine.cli.flags import add_flags
from bayeslens.engine.cli.marked_faces import add_input, read_input, tell_notes
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import require_distinct_outputs
from bayeslens.engine.landmarks.analysis.measurements import Measurement, Measurements, Scale, place_named
from bayeslens.engine.landmarks.analysis.measurements_file import folder_measurements, read_measurements
from bayeslens.engine.landmarks.analysis.measuring import (
    ESTIMATE_MISSING,
    measure_faces,
    measurement_table,
    require_table_name,
)
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.wording import counted

_KINDS = {
    "distance": ("AB", "the distance from A to B"),
    "ratio": ("ABCD", "the distance from A to B over that from C to D"),
    "angle": ("ABC", "the angle at B, in degrees"),
    "tilt": ("ABCD", "the angle from the line AB to the line CD, in degrees anticlockwise"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser, "FILE.csv", "the table to write")
    add_overwrite_option(parser)
    add_flags(parser, [ESTIMATE_MISSING])
    what = parser.add_argument_group(
        "what to measure, besides what the folder remembers",
        'A point is given by its name, and the mean of several as "right pupil+left pupil".',
    )
    what.add_argument(
        "--measurements", type=Path, metavar="FILE.json", help="use these in place of the folder's own"
    )
    for kind, (points, text) in _KINDS.items():
        what.add_argument(
            f"--{kind}",
            action="append",
            default=[],
            nargs=1 + len(points),
            metavar=("NAME", *points),
            help=text,
        )
    scale = parser.add_argument_group(
        "the scale (default: the folder's, else each face's own if all have one)"
    )
    choice = scale.add_mutually_exclusive_group()
    choice.add_argument("--pixels", action="store_true", help="give lengths in pixels")
    choice.add_argument("--pixel-length", type=float, metavar="X", help="a pixel is this long in every image")
    choice.add_argument(
        "--known-distance", nargs=3, metavar=("A", "B", "X"), help="A and B are this far apart in every face"
    )
    scale.add_argument("--unit", help="what to call the unit of lengths, such as mm")


def run(arguments: argparse.Namespace) -> int:
    require_table_name(arguments.output)
    require_distinct_outputs([arguments.output], [arguments.folder, arguments.measurements])
    marked = read_input(arguments, shapes_suffice=True)
    measured = measure_faces(marked, _measurements(arguments, marked.scheme))
    prepare_output(arguments.output, arguments.overwrite)
    table = measurement_table(measured, estimate_missing=arguments.estimate_missing)
    table.write(arguments.output)
    status = tell_notes(table.notes)
    say(
        f"Wrote {counted(len(measured.values), 'measurement')} of {counted(len(marked), 'face')} to {arguments.output}."
    )
    return status


def _measurements(arguments: argparse.Namespace, scheme: Scheme) -> Measurements:
    if arguments.measurements:
        measurements = read_measurements(arguments.measurements)
    else:
        folder = arguments.folder if arguments.folder.is_dir() else arguments.folder.parent
        measurements = folder_measurements(folder, scheme)
    typed = Measurements(
        tuple(
            Measurement(name, kind, tuple(place_named(point, scheme) for point in points))
            for kind in _KINDS
            for name, *points in getattr(arguments, kind)
        )
    )
    for item in typed.items:
        measurements = measurements.removing(item.name).adding(item)
    scale = _scale(arguments, scheme) or measurements.scale
    return replace(measurements, scale=replace(scale, unit=arguments.unit or scale.unit))


def _scale(arguments: argparse.Namespace, scheme: Scheme) -> Scale | None:
    if arguments.pixels:
        return Scale("pixels")
    if arguments.pixel_length is not None:
        return Scale("given", length=arguments.pixel_length)
    if not arguments.known_distance:
        return None
    *points, word = arguments.known_distance
    try:
        length = float(word)
    except ValueError:
        raise BayesLensError(
            f"The length of --known-distance must be a number such as 62.5, not {word!r}."
        ) from None
    return Scale("known", length=length, places=tuple(place_named(point, scheme) for point in points))
