"""Filling a scoreboard, one image at a time."""

import hashlib
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path

from bayeslens.engine.denoising.compare.comparison import NO_MEMORY, Comparison
from bayeslens.engine.denoising.compare.export import denoise_whole
from bayeslens.engine.denoising.compare.matching import open_counterpart, sigma_label
from bayeslens.engine.denoising.compare.own.method import OwnMethod, OwnResults, open_own, stamp
from bayeslens.engine.denoising.compare.own.spec import TIME_LIMIT, file_name
from bayeslens.engine.denoising.compare.own.worker import Hung
from bayeslens.engine.denoising.compare.results import NOISY, Request, Result
from bayeslens.engine.denoising.compare.scoreboard.board import Board, Cell, Score, Setup
from bayeslens.engine.denoising.compare.scoreboard.store import append_score, write_board
from bayeslens.engine.denoising.inputs import NoiseSetting, NoisyInput
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.plan import Plan
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import ExportOptions, Image, Output, open_image, plan_outputs
from bayeslens.engine.jobs import checkpoint, publish, stage
from bayeslens.engine.methods import ConfiguredMethod, Method

# A method that has hung this often, and has never given a result, is not tried again in the same run.
_MOST_HANGS = 2


@dataclass(frozen=True)
class Keeping:
    """What a run writes. By default, nothing."""

    #: A scoreboard's file, which is kept up to date.
    board: Path | None = None
    #: A folder that gets every result as floats, in METHOD/sigmaS/NAME.tif.
    images: Path | None = None
    overwrite: bool = False
    advice: str = Output.advice
    #: Gets each image's name, a level and its first plane's results, the noisy one first. No earlier score is kept.
    figure: Callable[[str, float | None, Sequence[Result]], None] | None = None


def run_board(
    setup: Setup,
    earlier: Iterable[Score] = (),
    keeping: Keeping | None = None,
    time_limit: float = TIME_LIMIT.default,  # type: ignore[assignment]
    on_score: Callable[[Score], None] = publish,
    on_start: Callable[[Board], None] = publish,
) -> Board:
    """Score every cell, but for those whose `earlier` score still holds. This runs the code that `setup.own` names.

    `on_start` gets a board with the scores that were kept, and `on_score` each new score. Failures are scores too.
    """
    keeping = keeping or Keeping()
    with ExitStack() as cleanup:
        own = {
            name: cleanup.enter_context(open_own(spec, name, time_limit)) for name, spec in setup.own.items()
        }
        scorer, board = _Scorer(setup, own, keeping), Board(setup)
        for score in () if keeping.figure else earlier:
            checkpoint()
            if scorer.still_holds(score):
                board.scores[score.cell] = score
        if keeping.board:
            write_board(keeping.board, board)
        on_start(Board(setup, dict(board.scores)))
        pending = [cell for cell in setup.cells() if cell not in board.scores]
        for name in own.keys() & {cell[2] for cell in pending}:
            own[name].start()
        for cell in pending:
            done = len(board.scores)
            with stage(done / len(setup), (done + 1) / len(setup), f"Scoring {cell[0]}", keep_text=True):
                board.scores[cell] = score = scorer.score(cell)
            if keeping.board:
                append_score(keeping.board, score)
            on_score(score)
            if keeping.figure and cell[2] == setup.methods[-1] and (results := scorer.take_results()):
                keeping.figure(*cell[:2], results)
    return board


class _Scorer:
    def __init__(self, setup: Setup, own: Mapping[str, OwnMethod], keeping: Keeping) -> None:
        self._setup, self._own, self._keeping = setup, own, keeping
        methods: dict[str, Method[Plan]] = {**DENOISERS, **own}
        self._methods: dict[str, tuple[ConfiguredMethod[Plan], ...]] = {
            name: () if name == NOISY else (methods[name].configure(setup.options),) for name in setup.methods
        }
        self._comparison = Comparison(spare_results=0)
        self._opened: tuple[str, Image, Image | None] | None = None
        self._results: dict[str, Result] = {}
        self._hangs: Counter[str] = Counter()
        self._worked: set[str] = set()
        self._outputs = cache(self._plan_outputs)
        self._version = version("bayeslens")

    def still_holds(self, score: Score) -> bool:
        try:
            return (
                score.cell in self._setup and not score.problem and score.digest == self._digest(score.cell)
            )
        except BayesLensError:
            return False

    def score(self, cell: Cell) -> Score:
        name, level, method = cell
        try:
            digest = self._digest(cell)
            with self._minding_hangs(method):
                output = self._outputs(method, level)[name] if self._keeping.images else None
                keep = self._keep if self._keeping.figure else None
                whole = denoise_whole(self._comparison, self._request(cell), output, keep)
        except (BayesLensError, MemoryError) as error:
            return Score(*cell, problem=str(error) if isinstance(error, BayesLensError) else NO_MEMORY)
        total = whole.total
        seconds, fit = (None, None) if method == NOISY else (total.seconds, total.fit_seconds)
        return Score(*cell, digest, total.sigma, total.psnr, total.ssim, seconds, fit, whole.record)

    def take_results(self) -> list[Result]:
        results, self._results = self._results, {}
        return list(results.values())

    def _keep(self, results: list[Result]) -> None:
        self._results |= {result.name: result for result in results}

    @contextmanager
    def _minding_hangs(self, method: str) -> Iterator[None]:
        if self._hangs[method] >= _MOST_HANGS and method not in self._worked:
            raise BayesLensError(f"{method} was not run, since it has never finished within its time limit.")
        try:
            yield
        except Hung:
            self._hangs[method] += 1
            raise
        self._worked.add(method)

    def _request(self, cell: Cell) -> Request:
        (name, level, method), setup = cell, self._setup
        if self._opened is None or self._opened[0] != name:
            self._opened = None
            image = open_image(setup.images[name])
            self._opened = (
                name,
                image,
                None if setup.added else open_counterpart(setup.references[name], image),
            )
        _, image, reference = self._opened
        noise = NoiseSetting(level, setup.added, setup.options["seed"])
        source = NoisyInput(image, noise, setup.options["neighbours"] * image.is_stack)
        return Request(source, self._methods[method], reference=reference)

    def _digest(self, cell: Cell) -> str:
        (name, level, method), setup = cell, self._setup
        image, own, added_level = setup.images[name], self._own.get(method), level if setup.added else None
        several_levels = setup.added and len(setup.levels) > 1
        if isinstance(own, OwnResults) and several_levels and own.match(image, level).sigma is None:
            raise BayesLensError(
                f"{method} does not say at which σ its results were made; put them in subfolders such as "
                f"{sigma_label(setup.levels[0] or 0)}."
            )
        facts = (
            (self._version, level, setup.added, setup.options["seed"], setup.options["neighbours"]),
            (stamp(image), None if setup.added else stamp(setup.references[name])),
            [each.record() for each in self._methods[method]],
            own and own.fingerprint(image, added_level),
            self._keeping.images and str(self._keeping.images.absolute()),
        )
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]

    def _plan_outputs(self, method: str, level: float | None) -> dict[str, Output]:
        keeping, names = self._keeping, list(self._setup.images)
        assert keeping.images
        folder = keeping.images / file_name(method)
        folder = folder if level is None else folder / sigma_label(level)
        options = ExportOptions("tif", "float")
        outputs = plan_outputs(names, folder, options, overwrite=keeping.overwrite, advice=keeping.advice)
        return dict(zip(names, outputs, strict=True))
