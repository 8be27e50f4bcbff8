"""bayeslens-cli denoise"""

import argparse
from dataclasses import fields
from functools import partial
from pathlib import Path

from bayeslens.engine.cli.console import add_overwrite_option, complain, prepare_output, say, with_progress
from bayeslens.engine.denoising.compare.scene import NOISE_KINDS
from bayeslens.engine.denoising.compare.shots import Shot, write_scores
from bayeslens.engine.denoising.settings import DICTIONARIES, EFFORTS, METHODS, Settings
from bayeslens.engine.errors import BayesLensError, require_number
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.images import WRITABLE_SUFFIXES, find_images, is_image_name, output_paths
from bayeslens.engine.jobs import thread_count, use_threads
from bayeslens.engine.sparse import FITS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", type=Path, metavar="IN", help="image files or folders")
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help="a folder, or a file name for one image",
    )
    parser.add_argument(
        "--sigma",
        type=float,
        metavar="S",
        help="the noise level in the image's own units (default: estimated)",
    )
    parser.add_argument(
        "--method", choices=METHODS, metavar="M", help=f"{', '.join(METHODS)} (default: nonlocal)"
    )
    parser.add_argument("--effort", choices=EFFORTS, help="how hard nonlocal works (default: default)")
    parser.add_argument("--strength", type=float, help="multiplies the noise level (default: 1)")
    parser.add_argument(
        "--format", choices=[suffix[1:] for suffix in WRITABLE_SUFFIXES], metavar="SUFFIX",
        help="the format in an output folder, such as jpg (default: TIFF stays TIFF, the rest become PNG)",
    )  # fmt: skip
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")
    add_overwrite_option(parser)
    patches = parser.add_argument_group("map, mmse, random-omp and median")
    patches.add_argument(
        "--stride", type=int, help="pixels from one patch to the next (default: 1; the paper: 8)"
    )
    patches.add_argument("--patch-size", type=int, help="4 to 16 (default: 8)")
    patches.add_argument("--dictionary", choices=DICTIONARIES, help="default: dct")
    patches.add_argument("--fit", choices=FITS, help="how the prior is fitted (default: em)")
    patches.add_argument("--threshold", type=float, help="of the paper's fit, in units of the noise level")
    patches.add_argument("--runs", type=int, help="supports that random-omp averages (default: 20)")
    scoring = parser.add_argument_group("scoring on clean images")
    scoring.add_argument(
        "--add-noise",
        nargs="?",
        const="white",
        choices=NOISE_KINDS,
        help="first add noise of level --sigma (default: white)",
    )
    scoring.add_argument("--seed", type=int, help="of the added noise and of random-omp (default: 0)")
    scoring.add_argument(
        "--scores", type=Path, metavar="FILE.csv", help="write noise level, PSNR, SSIM and time"
    )


def run(arguments: argparse.Namespace) -> int:
    given = {field.name: getattr(arguments, field.name) for field in fields(Settings)}
    settings = Settings(**{name: value for name, value in given.items() if value is not None})
    if arguments.sigma is not None:
        require_number("--sigma", arguments.sigma, 0)
    elif arguments.add_noise:
        raise BayesLensError("--add-noise needs --sigma, the level of noise to add.")
    inputs = find_images(arguments.inputs)
    prepare = partial(prepare_output, overwrite=arguments.overwrite)
    if arguments.scores:
        prepare(arguments.scores)

    from bayeslens.engine.denoising.compare.batch import Batch

    if _names_one_file(arguments.output, inputs):
        outputs = [arguments.output]
    else:
        outputs = output_paths(inputs, arguments.output, arguments.format and f".{arguments.format}")
    rows = []

    def done(output: Path, shot: Shot) -> None:
        rows.append(shot.scores())
        score = "" if shot.psnr is None else f", {shot.psnr:.2f} dB"
        say(f"{output}: noise {shot.noise.sigma:.3g}{score}")

    batch = Batch(settings, arguments.add_noise, arguments.sigma)
    with use_threads(thread_count() if arguments.threads is None else arguments.threads):
        with_progress(lambda: batch.run(list(zip(inputs, outputs, strict=True)), prepare, done, complain))
    if arguments.scores:
        write_scores(arguments.scores, rows)
    return int(len(rows) < len(inputs))


def _names_one_file(output: Path, inputs: list[Path]) -> bool:
    with explaining_os_errors("write", output):
        if output.is_dir() or not (is_image_name(output.name) or output.exists()):
            return False
    if len(inputs) > 1:
        raise BayesLensError(
            f"{output} names one file, but there are {len(inputs)} images; give a folder after -o."
        )
    return True
