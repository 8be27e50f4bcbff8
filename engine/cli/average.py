"""bayeslens-cli average: the marked faces, warped to their mean shape and averaged."""

import argparse
from pathlib import Path

from bayeslens.engine.cli.console import add_overwrite_option, prepare_output, say, with_progress
from bayeslens.engine.cli.flags import add_flags
from bayeslens.engine.cli.marked_faces import add_framing, add_input, framing_of, read_input, tell_notes
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import require_distinct_outputs
from bayeslens.engine.images import format_of
from bayeslens.engine.landmarks.analysis.average import TEXTURE, average_face, pictured_shapes
from bayeslens.engine.landmarks.formats import SUFFIXES, WRITABLE
from bayeslens.engine.wording import counted


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser, "FILE", "the picture to write, such as average.png")
    parser.add_argument(
        "--points",
        type=Path,
        metavar="FILE",
        help="also write its points, in the format that the suffix names",
    )
    add_flags(parser, [TEXTURE])
    add_overwrite_option(parser)
    add_framing(parser, None)


def run(arguments: argparse.Namespace) -> int:
    framing, outputs = framing_of(arguments), list(filter(None, [arguments.output, arguments.points]))
    format_of(arguments.output)
    if arguments.points and SUFFIXES.get(arguments.points.suffix.lower()) not in WRITABLE:
        raise BayesLensError(
            f"The name {arguments.points} must end in a format's suffix, such as .tem or .csv."
        )
    marked = read_input(arguments)
    require_distinct_outputs(outputs, [arguments.folder, *(face.path for face in marked.faces)])
    for path in outputs:
        prepare_output(path, arguments.overwrite)
    shapes = pictured_shapes(marked, "An average")
    average = with_progress(lambda: average_face(shapes, framing, texture=arguments.texture))
    average.write(arguments.output)
    lost = average.write_points(arguments.points, arguments.output) if arguments.points else []
    status = tell_notes([*average.notes, *lost])
    say(f"Wrote the average of {counted(average.count, 'face')} to {arguments.output}.")
    return status
