"""bayeslens-cli suggest: find the faces in a folder, and store suggestions for their points."""

import argparse
from pathlib import Path

from bayeslens.engine.cli.console import add_overwrite_option, complain, prepare_output, say, with_progress
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.learning.training import FolderTrainer
from bayeslens.engine.landmarks.notes import FailureNote
from bayeslens.engine.landmarks.scheme import (
    BUILT_IN_SIZES,
    Scheme,
    built_in_scheme,
    built_in_schemes,
    read_scheme,
)
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.store.lessons import borrow_lesson, borrowed_lesson, read_lesson, write_lesson
from bayeslens.engine.landmarks.store.suggesting import suggest_folder
from bayeslens.engine.wording import counted

_SIZES = ", ".join(map(str, sorted(BUILT_IN_SIZES)))


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", type=Path, metavar="FOLDER", help="a folder of images, with all its subfolders"
    )
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--scheme",
        help=f"change the folder's scheme to a built-in one ({_SIZES} or its name) or that of a file "
        "(default: the folder's own, or else 22)",
    )
    source.add_argument(
        "--lesson",
        type=Path,
        metavar="FILE",
        help="use what another folder taught, and its scheme, from now on",
    )
    parser.add_argument(
        "--save-lesson",
        type=Path,
        metavar="FILE",
        help="suggest nothing, but write what this folder's finished faces teach",
    )
    add_overwrite_option(parser)


def run(arguments: argparse.Namespace) -> int:
    lesson = read_lesson(arguments.lesson) if arguments.lesson else None
    scheme = lesson.scheme if lesson else _scheme(arguments.scheme) if arguments.scheme else None
    if arguments.save_lesson:
        prepare_output(arguments.save_lesson, arguments.overwrite)
    folder = LandmarkFolder(arguments.folder, scheme=scheme if arguments.save_lesson else None)
    if not folder.images:
        raise BayesLensError(f"There are no images in {folder.path} or its subfolders.")
    if not arguments.save_lesson:
        is_new = scheme != folder.scheme and not (lesson and lesson.fits(folder.scheme))
        warnings = [folder.set_scheme(scheme)] if scheme and is_new else []
        for warning in filter(None, [*warnings, borrow_lesson(folder.store, lesson) if lesson else None]):
            complain(warning)
    trainer = FolderTrainer(folder.scheme, lesson or borrowed_lesson(folder.store, folder.scheme))
    model = with_progress(lambda: trainer.learn([face for _, faces in folder.scan() for face in faces]))
    if arguments.save_lesson:
        if model.lesson is None:
            raise BayesLensError(f"{folder.path} has no finished face, so it has taught nothing yet.")
        write_lesson(arguments.save_lesson, model.lesson)
        say(f"Wrote what {counted(len(model.lesson.examples), 'face')} taught to {arguments.save_lesson}.")
        return 0
    result = with_progress(lambda: suggest_folder(folder, model))
    notes = list(dict.fromkeys([*folder.notes, *result.notes]))
    for note in notes:
        complain(note)
    say(result.summary() + " Check and accept them in the Landmarks tab." * bool(result.faces))
    return int(any(isinstance(note, FailureNote) for note in notes))


def _scheme(word: str) -> Scheme:
    known = {scheme.name.casefold(): scheme for scheme in built_in_schemes()}
    known |= {str(size): built_in_scheme(size) for size in BUILT_IN_SIZES}
    if word.casefold() in known:
        return known[word.casefold()]
    if not Path(word).is_file():
        names = ", ".join(scheme.name for scheme in built_in_schemes())
        raise BayesLensError(f"The scheme must be one of {_SIZES}, {names} or a scheme's file, not {word!r}.")
    return read_scheme(word)
