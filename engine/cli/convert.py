"""bayeslens-cli convert: landmark files or folders in, another format out."""

import argparse
from pathlib import Path

from bayeslens.engine.cli.console import add_overwrite_option, complain, say, with_progress
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.formats import WRITABLE
from bayeslens.engine.landmarks.formats.export import FilesExist
from bayeslens.engine.landmarks.notes import FailureNote, summarised
from bayeslens.engine.landmarks.store.exporting import write_landmarks
from bayeslens.engine.landmarks.store.gathering import gather


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs",
        nargs="+",
        type=Path,
        metavar="IN",
        help="landmark files, or folders with all their subfolders",
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help="a file, or a folder for several files",
    )
    parser.add_argument(
        "--to",
        "--format",
        choices=list(WRITABLE),
        help="the format to write (default: by OUT's suffix; .json is COCO, .xml dlib and .txt CelebA)",
    )
    for option, files in (("--pts-origin", "read"), ("--out-pts-origin", "written")):
        parser.add_argument(
            option,
            type=int,
            choices=(0, 1),
            help=f"the first pixel's number in .pts files {files} (default: 1)",
        )
    add_overwrite_option(parser)


def run(arguments: argparse.Namespace) -> int:
    faces, scheme = with_progress(lambda: gather(arguments.inputs, arguments.pts_origin))
    for note in summarised(faces.notes):
        complain(note)
    origin = 1 if arguments.out_pts_origin is None else arguments.out_pts_origin
    # One file may be converted in place, but the result of several must not take the place of one of them.
    keep = [path for path in arguments.inputs if path.is_file()] if arguments.inputs[1:] else []
    try:
        export = with_progress(
            lambda: write_landmarks(
                arguments.output,
                faces,
                arguments.to,
                scheme=scheme,
                pts_origin=origin,
                overwrite=arguments.overwrite,
                keep=keep,
            )
        )
    except FilesExist as error:
        raise BayesLensError(f"{str(error).rstrip('.')}; add --overwrite to replace.") from error
    for note in export.notes:
        complain(note)
    say(export.summary())
    return int(any(isinstance(note, FailureNote) for note in faces.notes))
