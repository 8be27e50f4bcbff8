"""The flags of the restore command, and the mistakes that show before any file is read."""

import argparse
import re
from pathlib import Path

from bayeslens.engine.cli.console import add_overwrite_option
from bayeslens.engine.cli.flags import add_flags, add_method_flags, flag_values
from bayeslens.engine.errors import BayesLensError, require_integer
from bayeslens.engine.export_options import EXPORT_OPTIONS
from bayeslens.engine.faces.methods import RESTORERS

DRAWN = Path("drawn")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        type=Path,
        metavar="IN",
        help="images or folders; they need no landmarks (default: the degraded or the test faces)",
    )
    add("-o", "--output", type=Path, metavar="OUT", help="the folder for the restored faces")
    add("--sheet", type=Path, metavar="FILE.png", help="write a contact sheet of every method")
    add("--save", type=Path, metavar="FILE", help="write the fitted restorer")
    add(
        "--eyes", type=float, nargs=4, metavar=("X1", "Y1", "X2", "Y2"), help="the eye centres, for one image"
    )
    add_overwrite_option(parser)
    add_flags(parser, EXPORT_OPTIONS, "the files that are written")

    add = parser.add_argument_group(
        "what to learn from: two folders, an experiment, or a saved restorer"
    ).add_argument
    add("--clean", type=Path, metavar="FOLDER", help="clean faces with landmarks")
    add("--degraded", type=Path, metavar="FOLDER", help="degraded faces of other people, with landmarks")
    add(
        "--experiment",
        type=Path,
        nargs="?",
        const=DRAWN,
        metavar="FOLDER",
        help="split these marked faces by person and degrade a part (default: drawn faces)",
    )
    add("--load", type=Path, metavar="FILE", help="a saved restorer")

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

    ways = [arguments.clean or arguments.degraded, arguments.experiment, arguments.load]
    if sum(map(bool, ways)) != 1 or bool(arguments.clean) != bool(arguments.degraded):
        raise BayesLensError("Give either --clean and --degraded, or --experiment, or --load.")
    if not arguments.experiment:
        refuse(
            dict.fromkeys(("degradation", "seed", "scores")),
            "needs --experiment, where the originals are known",
        )
        if not (arguments.output or arguments.sheet or arguments.save):
            raise BayesLensError("Say what to write: -o FOLDER, --sheet or --save.")
    if arguments.load:
        options = {option.name: option.default for option in RESTORERS.options}
        fitting = {"method": None, "size": None, "grey": False, "person": None}
        refuse({**fitting, **options}, "cannot change a saved restorer")
        if not arguments.inputs:
            raise BayesLensError("Name the images or folders to restore.")
    if arguments.inputs and not (arguments.output or arguments.sheet):
        raise BayesLensError("Say where the restored faces go: -o FOLDER or --sheet.")
    require_integer("--seed", arguments.seed or 0, 0)
    RESTORERS.configure(arguments.method or RESTORERS.default.name, flag_values(arguments, RESTORERS.options))


def parse_size(text: str) -> tuple[int, int]:
    """A height and a width, from the value of --size."""
    if not (match := re.fullmatch(r"\s*([0-9]{1,9})\s*[xX×]\s*([0-9]{1,9})\s*", text)):
        raise BayesLensError(f"--size must be a height and a width, such as 130x92, not {text!r}.")
    return int(match[1]), int(match[2])
