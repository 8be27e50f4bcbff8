"""bayeslens-cli align: a crop of each marked face, with its points."""

import argparse

from bayeslens.engine.cli.console import add_overwrite_option, complain, say, with_progress
from bayeslens.engine.cli.flags import add_flags
from bayeslens.engine.cli.marked_faces import add_framing, add_input, framing_of, read_input, tell_notes
from bayeslens.engine.export_options import EXPORT_OPTIONS, export_options
from bayeslens.engine.landmarks.analysis.eye_places import DEFAULT_SIZE


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input(parser, "DIR", "the folder for the crops and their points")
    add_overwrite_option(parser)
    add_framing(parser, DEFAULT_SIZE)
    add_flags(parser, EXPORT_OPTIONS, "the files that are written")


def run(arguments: argparse.Namespace) -> int:
    framing, options = framing_of(arguments), export_options(vars(arguments))
    marked = read_input(arguments)

    from bayeslens.engine.landmarks.analysis.crops import export_crops

    advice = "; add --overwrite to replace it"
    crops = with_progress(
        lambda: export_crops(
            marked, arguments.output, framing, options, overwrite=arguments.overwrite, advice=advice
        )
    )
    status = tell_notes(crops.notes)
    for problem in crops.problems:
        complain(problem)
    say(crops.summary)
    return status | bool(crops.problems)
