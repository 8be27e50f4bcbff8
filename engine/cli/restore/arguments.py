"""The flags of the restore command, and the mistakes that show before any file is read."""

import argparse
import re
from pathlib import Path

from bayeslens.engine.cli.console import add_overwrite_option
from bayeslens.engine.cli.flags import add_flags, add_method_flags, flag_values
from bayeslens.engine.errors import BayesLensError, require_integer
from bayeslens.engine.export_options import EXPORT_OPTIONS
from bayeslens.engine.faces.methods import RESTORERS
from bayeslens.engine.faces.workflow.options import PHOTO_OPTIONS, photo_options
from bayeslens.engine.options import default_values

DRAWN = Path("drawn")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        type=Path,
        metavar="PHOTO",
        help="photos, or folders with all their subfolders; they need no landmarks",
    )
    add("-o", "--output", type=Path, metavar="OUT", help="a folder, or a file name for one photo")
    add(
        "--eyes", type=float, nargs=4, metavar=("X1", "Y1", "X2", "Y2"), help="the eye centres, for one image"
    )
    add("--threads", type=int, metavar="N", help="default: one for each core")
    add_overwrite_option(parser)
    add_flags(parser, PHOTO_OPTIONS, "for whole photos")
    add_flags(parser, EXPORT_OPTIONS, "the files that are written")

    add = parser.add_argument_group(
        "to learn a camera instead: two folders, an experiment, or a saved restorer",
        "These write aligned faces. Without photos, they restore the degraded or the test faces.",
    ).add_argument
    add("--clean", type=Path, metavar="FOLDER", help="good photos of faces")
    add(
        "--london",
        action="store_true",
        help="take the London faces as the clean or the experiment's folder; the first use downloads 39 MB",
    )
    add("--degraded", type=Path, metavar="FOLDER", help="other people's faces, from the bad camera")
    add(
        "--experiment",
        type=Path,
        nargs="?",
        const=DRAWN,
        metavar="FOLDER",
        help="split these marked faces by person and degrade a part (default: drawn faces)",
    )
    add("--load", type=Path, metavar="FILE", help="a saved restorer")
    add("--whole", action="store_true", help="put the restored faces back into their photos")
    add("--sheet", type=Path, metavar="FILE.png", help="write a contact sheet of every method")
    add("--save", type=Path, metavar="FILE", help="write the fitted restorer")

    add = parser.add_argument_group("fitting").add_argument
    add("--method", choices=RESTORERS, help=f"default: {RESTORERS.default.name}")
    add("--size", metavar="HxW", help="of an aligned face (default: 130x92)")
    add("--grey", action="store_true", help="work in grey even if the faces are in colour")
    add(
        "--person",
        metavar="REGEX",
        help="the part of an image's path that names the person (default: guessed)",
    )
    add("--different-people", action="store_true", help="equal names in the two folders are not one person")
    add_method_flags(parser, RESTORERS)

    add = parser.add_argument_group("in an experiment").add_argument
    add(
        "--degradation",
        metavar="CHAIN",
        help="threshold (default), webcam, blur, low-resolution, tone, noise, jpeg or edges, "
        "or a chain with strengths, such as blur=1.5,jpeg=30",
    )
    add("--seed", type=int, help="of the split and the noise (default: 0)")
    add("--scores", type=Path, metavar="FILE.csv", help="write PSNR and SSIM of every face and method")


def check_arguments(arguments: argparse.Namespace) -> None:
    def refuse(defaults: dict[str, object], why: str) -> None:
        for name, default in defaults.items():
            if getattr(arguments, name) != default:
                raise BayesLensError(f"--{name.replace('_', '-')} {why}.")

    _check_way(arguments)
    options = default_values(RESTORERS.options)
    fitting = {"method": None, "size": None, "grey": False, "person": None, **options}
    if not learns(arguments):
        learning = {"sheet": None, "save": None, "different_people": False, **fitting}
        refuse(learning, "needs faces to learn from: give --clean and --degraded")
        if not arguments.output:
            raise BayesLensError("Say where the restored photos go: -o FOLDER.")
    elif not arguments.whole:
        refuse(default_values(PHOTO_OPTIONS), "is for whole photos: add --whole")
    elif arguments.experiment and not arguments.inputs:
        raise BayesLensError("--whole needs photos, and an experiment's test faces are only crops.")
    photo_options(flag_values(arguments, PHOTO_OPTIONS))
    if not arguments.experiment:
        refuse(
            dict.fromkeys(("degradation", "seed", "scores")),
            "needs --experiment, where the originals are known",
        )
        if not (arguments.output or arguments.sheet or arguments.save):
            raise BayesLensError("Say what to write: -o FOLDER, --sheet or --save.")
    if arguments.load:
        refuse(fitting, "cannot change a saved restorer")
        if not arguments.inputs:
            raise BayesLensError("Name the images or folders to restore.")
    if arguments.inputs and not (arguments.output or arguments.sheet):
        raise BayesLensError("Say where the restored faces go: -o FOLDER or --sheet.")
    require_integer("--seed", arguments.seed or 0, 0)
    RESTORERS.configure(arguments.method or RESTORERS.default.name, flag_values(arguments, RESTORERS.options))


def learns(arguments: argparse.Namespace) -> bool:
    """False if the blind restorer is to do the work."""
    return bool(arguments.degraded or arguments.experiment or arguments.load)


def _check_way(arguments: argparse.Namespace) -> None:
    has_own = arguments.clean or arguments.experiment not in (None, DRAWN)
    if arguments.london and (has_own or not (arguments.degraded or arguments.experiment)):
        raise BayesLensError(
            "--london stands for a folder: give it with --degraded alone, or --experiment alone."
        )
    if arguments.degraded and not (arguments.clean or arguments.london):
        raise BayesLensError(
            "Give either --clean FOLDER or --london with --degraded, for good faces to learn from."
        )
    ways = sum(map(bool, [arguments.degraded, arguments.experiment, arguments.load]))
    if ways > 1 or not (ways or arguments.inputs) or (arguments.clean and not arguments.degraded):
        raise BayesLensError(
            "Give either photos alone, or --clean and --degraded, or --experiment, or --load."
        )


def parse_size(text: str) -> tuple[int, int]:
    """A height and a width, from the value of --size."""
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*[xX×]\s*([0-9]{1,9})\s*", text)):
        raise BayesLensError(f"--size must be a height and a width, such as 130x92, not {text!r}.")
    return int(match[1]), int(match[2])
