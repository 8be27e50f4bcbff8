"""bayeslens-cli denoise"""

import argparse
from pathlib import Path

from bayeslens.engine.cli.console import add_overwrite_option, complain, prepare_output, say, with_progress
from bayeslens.engine.cli.figures import FigureFiles, add_figure_flags
from bayeslens.engine.cli.flags import add_flags, add_method_flags, flag_values
from bayeslens.engine.denoising.compare.own.method import open_own
from bayeslens.engine.denoising.compare.own.spec import TIME_LIMIT, OwnSpec, parse_spec
from bayeslens.engine.denoising.compare.records import write_scores
from bayeslens.engine.denoising.compare.results import Result
from bayeslens.engine.denoising.inputs import (
    NEIGHBOURS,
    NOISE_KINDS,
    SHOT_NOISE_OPTIONS,
    NoiseSetting,
    NoisyInput,
    shot_noise,
)
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.plan import Plan
from bayeslens.engine.errors import BayesLensError, require_number
from bayeslens.engine.export_options import EXPORT_OPTIONS, export_options
from bayeslens.engine.files import require_distinct_outputs
from bayeslens.engine.images import ImageFile, Output, list_inputs, open_image, plan_outputs, run_batch
from bayeslens.engine.jobs import thread_count, use_threads
from bayeslens.engine.methods import ConfiguredMethod
from bayeslens.engine.options import checked_values, default_values

_NOTES_SHOWN, _NAMES_SHOWN = 4, 20


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="IN", help="image files, or folders with all their subfolders"
    )
    parser.add_argument(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help="a folder, or a file name for one image",
    )
    parser.add_argument(
        "--method",
        type=_method,
        default=DENOISERS.default.name,
        metavar="M",
        help=f"{', '.join(DENOISERS)}, or your own FILE.py:FUNCTION or FILE.onnx (default: %(default)s)",
    )
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")
    add_flags(parser, [TIME_LIMIT])
    add_overwrite_option(parser)
    add_figure_flags(parser)
    noise = parser.add_argument_group(
        "the noise, in the image's own units (default: estimated for each image)"
    )
    noise.add_argument("--sigma", type=float, metavar="S", help="the standard deviation of white noise")
    add_flags(
        parser, SHOT_NOISE_OPTIONS, "or else shot noise, of variance gain × (value − offset) + read noise²"
    )
    add_method_flags(parser, DENOISERS)
    add_flags(parser, [NEIGHBOURS], "for stacks")
    add_flags(parser, EXPORT_OPTIONS, "the files that are written")
    scoring = parser.add_argument_group("scoring on clean images")
    scoring.add_argument(
        "--add-noise",
        nargs="?",
        const="white",
        choices=NOISE_KINDS,
        help="first add noise of level --sigma, chosen by --seed (default: white)",
    )
    scoring.add_argument(
        "--scores", type=Path, metavar="FILE.csv", help="write noise level, PSNR, SSIM and time"
    )


def run(arguments: argparse.Namespace) -> int:
    options = checked_values(DENOISERS.options, flag_values(arguments, DENOISERS.options))
    if isinstance(arguments.method, str):
        return _denoise(arguments, DENOISERS[arguments.method].configure(options))
    TIME_LIMIT.check(arguments.time_limit, {})
    with open_own(arguments.method, arguments.method.name(), arguments.time_limit) as own:
        return _denoise(arguments, own.configure(options))


def _method(text: str) -> str | OwnSpec:
    try:
        return text if text in DENOISERS else parse_spec(text, DENOISERS)
    except BayesLensError as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from error


def _denoise(arguments: argparse.Namespace, method: ConfiguredMethod[Plan]) -> int:
    noise = _noise_setting(arguments)
    NEIGHBOURS.check(arguments.neighbours, {})
    listing = list_inputs(arguments.inputs)
    outputs = plan_outputs(
        listing.images,
        arguments.output,
        export_options(vars(arguments)),
        overwrite=arguments.overwrite,
        advice="; add --overwrite to replace it",
    )
    pairs = [(file.path, output.path) for file, output in zip(listing.images, outputs, strict=True)]
    figures = FigureFiles(arguments, listing.names)
    require_distinct_outputs([arguments.scores, *figures.paths], pairs=pairs)
    if note := listing.note(_NAMES_SHOWN):
        say(note)

    from bayeslens.engine.denoising.compare.export import export_denoised

    rows = []

    def export(file: ImageFile, output: Output) -> Path:
        source = NoisyInput(open_image(file.path), noise, arguments.neighbours)
        first_plane: list[Result] = []
        done = export_denoised(source, method, output, file.name, first_plane.extend if figures else None)
        rows.append(done.scores)
        facts = [f"noise {' / '.join(f'{sigma:.3g}' for sigma in done.sigmas)}"]
        facts += [] if done.psnr is None else [f"{done.psnr:.2f} dB"]
        say(f"{done.path}: {'. '.join([', '.join(facts), *done.notes[:_NOTES_SHOWN]])}")
        if figures:
            figures.write(file.name, None, first_plane)
        return done.path

    with use_threads(thread_count() if arguments.threads is None else arguments.threads):
        figures.prepare()
        if arguments.scores:
            prepare_output(arguments.scores, arguments.overwrite)
        report = with_progress(lambda: run_batch(listing.images, outputs, export, complain))
    if arguments.scores:
        write_scores(arguments.scores, rows)
    return int(bool(report.problems))


def _noise_setting(arguments: argparse.Namespace) -> NoiseSetting:
    if arguments.sigma is not None:
        require_number("--sigma", arguments.sigma, 0)
    elif arguments.add_noise:
        raise BayesLensError("--add-noise needs --sigma, the level of noise to add.")
    shot = flag_values(arguments, SHOT_NOISE_OPTIONS)
    if shot != default_values(SHOT_NOISE_OPTIONS):
        if arguments.gain is None:
            raise BayesLensError("--offset and --read-noise need --gain.")
        if arguments.sigma is not None:
            raise BayesLensError("Give either --sigma or --gain, not both.")
        return NoiseSetting(shot_noise(shot))
    return NoiseSetting(arguments.sigma, arguments.add_noise, arguments.seed)
