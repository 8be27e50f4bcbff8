"""bayeslens-cli compare"""

import argparse
from pathlib import Path

from bayeslens.engine.cli.console import add_overwrite_option, complain, prepare_output, say, with_progress
from bayeslens.engine.cli.figures import FigureFiles, add_figure_flags, save_figure
from bayeslens.engine.cli.flags import add_flags, add_method_flags, flag_values
from bayeslens.engine.denoising.compare.matching import NamedFiles
from bayeslens.engine.denoising.compare.own.spec import TIME_LIMIT, name_methods
from bayeslens.engine.denoising.compare.records import write_scores
from bayeslens.engine.denoising.compare.references import guess_rule, pair_by_name
from bayeslens.engine.denoising.compare.results import NOISY
from bayeslens.engine.denoising.compare.scoreboard import store
from bayeslens.engine.denoising.compare.scoreboard.board import Board, Score, Setup, named_images
from bayeslens.engine.denoising.compare.scoreboard.summary import charts, summary_table
from bayeslens.engine.denoising.compare.stored import BOARD_SUFFIX
from bayeslens.engine.denoising.inputs import NEIGHBOURS, NOISE_KINDS
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.errors import BayesLensError, require_number
from bayeslens.engine.figures import (
    TextTable,
    require_figure_name,
    require_table_name,
    write_table,
)
from bayeslens.engine.files import require_distinct_outputs
from bayeslens.engine.images import list_inputs
from bayeslens.engine.jobs import thread_count, use_threads
from bayeslens.engine.options import checked_values
from bayeslens.engine.wording import counted

_DEFAULT_METHODS = (NOISY, "mmse", "nonlocal", "auto")
_OPTIONS = (*DENOISERS.options, NEIGHBOURS)
_NAMES_SHOWN = 20
_ADVICE = "; add --overwrite to replace it"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="IN", help="image files, or folders with all their subfolders"
    )
    parser.add_argument(
        "--method",
        nargs="+",
        default=_DEFAULT_METHODS,
        metavar="M",
        help=f"any of {', '.join(DENOISERS)}; {NOISY} for the input itself; your own FILE.py:FUNCTION or FILE.onnx; "
        f"or a FOLDER of results (default: {' '.join(_DEFAULT_METHODS)})",
    )
    parser.add_argument("--baseline", metavar="M", help="the method that gains are over (default: the first)")
    parser.add_argument("--threads", type=int, metavar="N", help="default: one for each core")
    add_flags(parser, [TIME_LIMIT])
    noise = parser.add_argument_group("clean images get noise added; noisy ones need references")
    noise.add_argument(
        "--sigma",
        nargs="+",
        type=float,
        metavar="S",
        help="the levels to add, in each image's own units; with references, the levels that the methods are told",
    )
    kinds = noise.add_mutually_exclusive_group()
    kinds.add_argument(
        "--add-noise", nargs="?", const="white", choices=NOISE_KINDS, help="the kind to add (default: white)"
    )
    kinds.add_argument(
        "--pairs",
        nargs=2,
        metavar=("NOISY", "CLEAN"),
        help="an image's reference has CLEAN in its path in place of NOISY, as with _real _mean",
    )
    kinds.add_argument(
        "--reference",
        type=Path,
        metavar="PATH",
        help="one image's reference, or a folder of them, matched by name",
    )
    files = parser.add_argument_group("what to write (default: nothing; the table is printed)")
    for flag, metavar, text in (
        ("--scores", "FILE.csv", "every score; if interrupted, the same command goes on where it stopped"),
        ("--table", "FILE", "the table of means, as .tex or .md"),
        ("--plots", "FILE", "PSNR against σ and against time, as .pdf, .svg or .png"),
        (
            "--board",
            f"FILE{BOARD_SUFFIX}",
            "the scoreboard, for the window to open and for later runs to add to",
        ),
        ("--images", "DIR", "every result as floats, in DIR/METHOD/sigmaS"),
    ):
        files.add_argument(flag, type=Path, metavar=metavar, help=text)
    add_overwrite_option(parser)
    add_figure_flags(parser)
    add_method_flags(parser, DENOISERS)
    add_flags(parser, [NEIGHBOURS], "for stacks")


def run(arguments: argparse.Namespace) -> int:
    TIME_LIMIT.check(arguments.time_limit, {})
    setup = _setup(arguments)
    baseline = _baseline(arguments, setup)
    figures = FigureFiles(arguments, list(setup.images), setup.levels)
    board_file = _prepare_outputs(arguments, setup, figures)

    from bayeslens.engine.denoising.compare.scoreboard.run import Keeping, run_board

    earlier = _earlier_scores(board_file, setup, replaceable=arguments.overwrite or not arguments.board)
    keeping = Keeping(
        board_file, arguments.images, arguments.overwrite, _ADVICE, figures.write if figures else None
    )
    said = set()

    def start(kept: Board) -> None:
        if kept.scores:
            say(f"Kept {len(kept.scores):,} of {counted(len(setup), 'score')} from {board_file}.")

    def tell(score: Score) -> None:
        if score.problem and (score.image, score.problem) not in said:
            said.add((score.image, score.problem))
            complain(
                score.problem
                if Path(score.image).name in score.problem
                else f"{score.image}: {score.problem}"
            )

    try:
        with use_threads(thread_count() if arguments.threads is None else arguments.threads):
            board = with_progress(
                lambda: run_board(setup, earlier, keeping, arguments.time_limit, tell, start)
            )
    except KeyboardInterrupt:
        if board_file and board_file.exists():
            complain(f"The scores so far are in {board_file}. The same command goes on from there.")
        raise
    _report(arguments, board, baseline)
    if board_file and not arguments.board:
        board_file.unlink(missing_ok=True)
    return int(bool(said))


def _setup(arguments: argparse.Namespace) -> Setup:
    for level in arguments.sigma or ():
        require_number("--sigma", level, 0)
    options = checked_values(_OPTIONS, flag_values(arguments, _OPTIONS))
    methods, own = name_methods(arguments.method, [*DENOISERS, NOISY])
    listing = list_inputs(arguments.inputs)
    if note := listing.note(_NAMES_SHOWN):
        say(note)
    images, levels = named_images(listing.images), tuple(dict.fromkeys(arguments.sigma or [None]))
    if arguments.pairs or arguments.reference:
        references = _references(arguments, images)
        return Setup(
            {name: images[name] for name in references}, levels, methods, options, None, own, references
        )
    if not arguments.sigma:
        rule = " ".join(guess_rule(list(images.values())) or ("NOISY", "CLEAN"))
        raise BayesLensError(
            f"Give --sigma to add noise to clean images, or --pairs {rule} or --reference to score noisy ones."
        )
    return Setup(images, levels, methods, options, arguments.add_noise or NOISE_KINDS[0], own)


def _references(arguments: argparse.Namespace, images: dict[str, Path]) -> dict[str, Path]:
    """By the name of each image that has one."""
    if arguments.pairs:
        pairs = pair_by_name(list(images.values()), *arguments.pairs)
        known = {*pairs, *pairs.values()}
        if lone := [name for name, path in images.items() if path not in known]:
            shown = ", ".join(lone[:_NAMES_SHOWN]) + ", …" * (len(lone) > _NAMES_SHOWN)
            say(f"Passed over {counted(len(lone), 'image')} without a reference ({shown}).")
        return {name: pairs[path] for name, path in images.items() if path in pairs}
    reference = arguments.reference.absolute()
    if reference.is_dir():
        folder = NamedFiles(reference)
        return {
            name: folder.find(path).path for name, path in images.items() if reference not in path.parents
        }
    if len(images) > 1:
        raise BayesLensError(
            f"{arguments.reference} is no folder, and there are {len(images):,} images; give a folder, or --pairs."
        )
    return dict.fromkeys(images, reference)


def _baseline(arguments: argparse.Namespace, setup: Setup) -> str | None:
    if arguments.baseline is None or arguments.baseline in setup.methods:
        return arguments.baseline
    if arguments.baseline not in arguments.method:
        raise BayesLensError(
            f"--baseline must be one of {', '.join(setup.methods)}, not {arguments.baseline!r}."
        )
    return name_methods([arguments.baseline], (), setup.own)[0][0]


def _prepare_outputs(arguments: argparse.Namespace, setup: Setup, figures: FigureFiles) -> Path | None:
    """Refuse now what could not be written at the end, and give the file that keeps the scores meanwhile."""
    if arguments.table:
        require_table_name(arguments.table)
    if arguments.plots:
        require_figure_name(arguments.plots)
    board_file, scores = arguments.board, arguments.scores
    if scores and not board_file and not (scores.exists() and not scores.is_file()):
        board_file = scores.with_name(f"{scores.stem}-unfinished{BOARD_SUFFIX}")
    outputs = [path for path in (scores, arguments.table, arguments.plots, *figures.paths) if path]
    inputs = [*setup.images.values(), *setup.references.values(), *(spec.path for spec in setup.own.values())]
    require_distinct_outputs([*outputs, board_file], inputs)
    for path in outputs:
        prepare_output(path, arguments.overwrite)
    if board_file:
        prepare_output(board_file, overwrite=True)
    return board_file


def _earlier_scores(path: Path | None, setup: Setup, replaceable: bool) -> list[Score]:
    """Only the scores are taken from the file. What runs is what this command names."""
    if path is None or not path.exists():
        return []
    try:
        board = store.read_board(path)
    except BayesLensError:
        if replaceable:
            return []
        raise
    old = board.setup
    is_kept = (old.added, old.options) == (setup.added, setup.options) and all(
        cell in setup for cell in board.scores
    )
    if not (is_kept or replaceable):
        raise BayesLensError(f"{path} has scores of other images, methods or settings{_ADVICE}.")
    return list(board.scores.values())


def _report(arguments: argparse.Namespace, board: Board, baseline: str | None) -> None:
    table = summary_table(board, baseline)
    if arguments.scores:
        write_scores(arguments.scores, board.rows())
    say(_aligned(table))
    if arguments.table:
        write_table(arguments.table, table)
    if arguments.plots:
        save_figure(arguments.plots, charts(board), arguments)


def _aligned(table: TextTable) -> str:
    lines = [table.header, *table.rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    rows = (
        "  ".join(
            cell.rjust(widths[at]) if at else cell.ljust(widths[at]) for at, cell in enumerate(line)
        ).rstrip()
        for line in lines
    )
    return "\n".join([table.caption, *rows])
