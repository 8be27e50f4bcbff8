"""bayeslens-cli restore"""

import argparse
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from bayeslens.engine.cli.console import add_overwrite_option, complain, prepare_output, say, with_progress
from bayeslens.engine.errors import BayesLensError, require_integer, require_number
from bayeslens.engine.faces.methods import CAVEAT, METHODS, TITLES
from bayeslens.engine.jobs import silent, stage

if TYPE_CHECKING:
    from bayeslens.engine.faces.datasets.sets import FaceSet, Source
    from bayeslens.engine.faces.workflow.cases import Case, Kit
    from bayeslens.engine.faces.workflow.study import Study

DRAWN = Path("drawn")
_FITTING_OPTIONS = ("method", "size", "grey", "person", "landmark_bandwidth", "image_bandwidth", "variance")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="*", type=Path, metavar="IN",
        help="images or folders; they need no landmarks (default: the degraded or the test faces)")  # fmt: skip
    add("-o", "--output", type=Path, metavar="OUT", help="the folder for the restored faces")
    add("--sheet", type=Path, metavar="FILE.png", help="write a contact sheet of every method")
    add("--save", type=Path, metavar="FILE", help="write the fitted restorer")
    add(
        "--eyes", type=float, nargs=4, metavar=("X1", "Y1", "X2", "Y2"), help="the eye centres, for one image"
    )
    add_overwrite_option(parser)

    add = parser.add_argument_group(
        "what to learn from: two folders, an experiment, or a saved restorer"
    ).add_argument
    add("--clean", type=Path, metavar="FOLDER", help="clean faces with landmarks")
    add("--degraded", type=Path, metavar="FOLDER", help="degraded faces of other people, with landmarks")
    add("--experiment", type=Path, nargs="?", const=DRAWN, metavar="FOLDER",
        help="split these marked faces by person and degrade a part (default: drawn faces)")  # fmt: skip
    add("--load", type=Path, metavar="FILE", help="a saved restorer")

    add = parser.add_argument_group("fitting").add_argument
    add("--method", choices=METHODS, help="default: auto")
    add("--size", metavar="HxW", help="of an aligned face (default: 130x92)")
    add("--grey", action="store_true", help="work in grey even if the faces are in colour")
    add("--person", metavar="REGEX", help="the part of a file name that names the person (default: guessed)")
    add("--different-people", action="store_true", help="equal names in the two folders are not one person")
    add("--landmark-bandwidth", type=float, metavar="H", help="of minimax (default: cross-validated)")
    add("--image-bandwidth", type=float, metavar="H", help="of minimax (default: cross-validated)")
    add("--variance", type=float, metavar="SHARE", help="that pca keeps (default: 0.95)")

    add = parser.add_argument_group("in an experiment").add_argument
    add("--degradation", metavar="CHAIN",
        help="threshold (default), webcam, blur, low-resolution, tone, noise, jpeg or edges, "
        "or a chain with strengths, such as blur=1.5,jpeg=30")  # fmt: skip
    add("--seed", type=int, help="of the split and the noise (default: 0)")
    add("--scores", type=Path, metavar="FILE.csv", help="write PSNR and SSIM of every face and method")


def run(arguments: argparse.Namespace) -> int:
    _check(arguments)
    for path in filter(None, (arguments.sheet, arguments.scores, arguments.save)):
        prepare_output(path, arguments.overwrite)
    return with_progress(lambda: _restore(arguments))


def _check(arguments: argparse.Namespace) -> None:
    def refuse(names: tuple[str, ...], why: str) -> None:
        for name in names:
            if getattr(arguments, name) is not None and getattr(arguments, name) is not False:
                raise BayesLensError(f"--{name.replace('_', '-')} {why}.")

    ways = [arguments.clean or arguments.degraded, arguments.experiment, arguments.load]
    if sum(map(bool, ways)) != 1 or bool(arguments.clean) != bool(arguments.degraded):
        raise BayesLensError("Give either --clean and --degraded, or --experiment, or --load.")
    if not arguments.experiment:
        refuse(("degradation", "seed", "scores"), "needs --experiment, where the originals are known")
        if not (arguments.output or arguments.sheet or arguments.save):
            raise BayesLensError("Say what to write: -o FOLDER, --sheet or --save.")
    if arguments.load:
        refuse(_FITTING_OPTIONS, "cannot change a saved restorer")
        if not arguments.inputs:
            raise BayesLensError("Name the images or folders to restore.")
    if arguments.inputs and not (arguments.output or arguments.sheet):
        raise BayesLensError("Say where the restored faces go: -o FOLDER or --sheet.")
    require_integer("--seed", arguments.seed or 0, 0)
    require_number("--variance", arguments.variance or 0, 0, 1)
    for bandwidth in (arguments.landmark_bandwidth, arguments.image_bandwidth):
        require_number("A bandwidth", 1 if bandwidth is None else bandwidth, 1e-9)


def _restore(arguments: argparse.Namespace) -> int:
    import numpy as np

    from bayeslens.engine.faces.workflow import reports, storage
    from bayeslens.engine.faces.workflow.cases import Case
    from bayeslens.engine.images import check_writable, write_image

    if arguments.sheet:
        check_writable(arguments.sheet, np.zeros((1, 1), np.uint8))
    faces = _new_faces(arguments)
    with stage(0, 0.25):
        study = None if arguments.load else _study(arguments)
    faces = faces or list(study.faces if study else ())
    paths = reports.face_paths(faces, arguments.output) if arguments.output else []
    prepare = partial(prepare_output, overwrite=arguments.overwrite)
    for path in paths:
        prepare(path)

    if study:
        tuning = {
            name: getattr(arguments, name) for name in ("landmark_bandwidth", "image_bandwidth", "variance")
        }
        methods = METHODS[1:] if arguments.sheet or arguments.experiment else ()
        with stage(0.25, 0.8):
            restorer = study.trainer.fit(arguments.method or "auto").tuned(**tuning)
        with silent():
            restorers = {method: study.trainer.fit(method).tuned(**tuning) for method in methods}
        kit: Callable[[], Kit] = partial(study.kit, restorer)
    else:
        loaded = storage.load_restorer(arguments.load)
        restorer, restorers, kit = loaded.restorer, {loaded.restorer.method: loaded.restorer}, lambda: loaded
    say(f"Method: {restorer.method}.{f' {restorer.reason}' if restorer.verdict else ''}")

    with silent():
        if arguments.save:
            storage.save_restorer(arguments.save, kit())
        if study and arguments.experiment:
            comparisons = reports.compare(restorers, [face for face in study.faces if isinstance(face, Case)])
            for name, (psnr, ssim) in reports.mean_scores(comparisons).items():
                say(f"{TITLES[name]:<10} {psnr:6.2f} dB   SSIM {ssim:.3f}")
            if arguments.scores:
                reports.write_scores(arguments.scores, comparisons)
        if arguments.sheet:
            batches = reports.open_cases(
                faces[: reports.SHEET_FACES], kit, (lambda _: None) if paths else complain
            )
            if not (cases := [case for batch in batches for case in batch.values()]):
                raise BayesLensError("None of the first images can be read, so there is no contact sheet.")
            synthetic = bool(study and study.clean.synthetic and not arguments.inputs)
            write_image(
                arguments.sheet, reports.contact_sheet(reports.compare(restorers, cases), synthetic=synthetic)
            )
    written = 0
    if paths:
        with stage(0.8, 1):
            written = reports.export_faces(faces, paths, restorer, kit, prepare, complain)
        say(f"Wrote {written} of {len(paths)} faces to {arguments.output}.")
    say(CAVEAT)
    return int(written < len(paths))


def _new_faces(arguments: argparse.Namespace) -> "list[Case | Source]":
    from bayeslens.engine.faces.alignment import eyes_in_order
    from bayeslens.engine.faces.datasets.sets import Source
    from bayeslens.engine.images import find_images

    paths = find_images(arguments.inputs) if arguments.inputs else []
    if arguments.eyes and len(paths) != 1:
        raise BayesLensError(f"--eyes is for one image, and there are {len(paths)}.")
    eyes = eyes_in_order(arguments.eyes[:2], arguments.eyes[2:]) if arguments.eyes else None
    return [Source(path.name, path, eyes) for path in paths]


def _study(arguments: argparse.Namespace) -> "Study":
    from bayeslens.engine.faces.datasets.degradations import parse_degradation
    from bayeslens.engine.faces.workflow.study import experiment_study, real_study

    if arguments.experiment:
        steps = parse_degradation(arguments.degradation or "threshold")
        return experiment_study(_face_set(arguments.experiment, arguments), steps, seed=arguments.seed or 0)
    with stage(0, 0.5):
        clean = _face_set(arguments.clean, arguments)
    with stage(0.5, 1):
        degraded = _face_set(arguments.degraded, arguments)
    return real_study(clean, degraded, different_people=arguments.different_people)


def _face_set(folder: Path, arguments: argparse.Namespace) -> "FaceSet":
    from bayeslens.engine.faces.alignment import DEFAULT_SIZE
    from bayeslens.engine.faces.datasets.drawn import draw_faces
    from bayeslens.engine.faces.datasets.loading import load_face_set
    from bayeslens.engine.faces.datasets.people import people_by_pattern

    size = DEFAULT_SIZE
    if arguments.size is not None:
        if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*[xX×]\s*([0-9]{1,9})\s*", arguments.size)):
            raise BayesLensError(
                f"--size must be a height and a width, such as 130x92, not {arguments.size!r}."
            )
        size = int(match[1]), int(match[2])
    colour = not arguments.grey
    faces = draw_faces(size=size) if folder is DRAWN else load_face_set(folder, size=size, colour=colour)
    if arguments.person:
        faces = faces.regrouped(people_by_pattern(faces.names, arguments.person))
    for problem in faces.problems:
        complain(problem)
    say(f"{folder}: {faces.summary()}")
    return faces
