"""What a scoreboard is to hold, and what it holds so far."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from bayeslens.engine.denoising.compare.own.spec import OwnSpec
from bayeslens.engine.denoising.compare.records import rounded
from bayeslens.engine.denoising.compare.results import NOISY
from bayeslens.engine.denoising.inputs import NOISE_KINDS
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.errors import BayesLensError, require_choice, require_number
from bayeslens.engine.images import ImageFile

#: An image's name, a noise level and a method's name.
Cell = tuple[str, float | None, str]

MOST_CELLS = 2_000_000


@dataclass(frozen=True)
class Setup:
    #: Each image's path, by its name in the table.
    images: Mapping[str, Path]
    #: The σ to add. For images that are noisy already it is the σ that the methods are told, or None.
    levels: tuple[float | None, ...]
    #: Names of DENOISERS or of `own`, or NOISY for the input itself.
    methods: tuple[str, ...]
    #: A value for every option of every method, and for `neighbours`.
    options: Mapping[str, Any]
    #: One of NOISE_KINDS, or None for images that have `references`.
    added: str | None = NOISE_KINDS[0]
    own: Mapping[str, OwnSpec] = field(default_factory=dict)
    #: By the image's name.
    references: Mapping[str, Path] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.added is not None:
            require_choice("The noise to add", self.added, NOISE_KINDS)
        elif unpaired := [name for name in self.images if name not in self.references]:
            raise BayesLensError(f"{unpaired[0]} has no reference to be scored against.")
        for level in self.levels:
            if level is not None or self.added:
                require_number("σ", level, 0)
        for method in self.methods:
            require_choice("A method", method, [NOISY, *DENOISERS, *self.own])
        if not 0 < len(self) <= MOST_CELLS:
            raise BayesLensError(f"A scoreboard holds from 1 to {MOST_CELLS:,} scores, not {len(self):,}.")

    def __len__(self) -> int:
        return len(self.images) * len(self.levels) * len(self.methods)

    def __contains__(self, cell: Cell) -> bool:
        return cell[0] in self.images and cell[1] in self.levels and cell[2] in self.methods

    def cells(self) -> Iterator[Cell]:
        return (
            (image, level, name) for image in self.images for level in self.levels for name in self.methods
        )

    def title(self, method: str) -> str:
        if method == NOISY:
            return "Noisy" if self.added else "Input"
        return method if method in self.own else DENOISERS[method].title


@dataclass(frozen=True)
class Score:
    image: str
    level: float | None
    method: str
    #: Of all that decided it: the files, the settings, the code and the program's version.
    digest: str = ""
    #: The σ that the method used.
    sigma: float | None = None
    psnr: float | None = None
    ssim: float | None = None
    seconds: float | None = None
    fit_seconds: float | None = None
    #: The result's record, as JSON.
    settings: str = ""
    #: Why there are no numbers.
    problem: str = ""

    @property
    def cell(self) -> Cell:
        return self.image, self.level, self.method

    @property
    def numbers(self) -> list[float | None]:
        return [self.sigma, self.psnr, self.ssim, self.seconds, self.fit_seconds]


@dataclass
class Board:
    setup: Setup
    scores: dict[Cell, Score] = field(default_factory=dict)

    @property
    def complete(self) -> bool:
        """Whether every cell was tried."""
        return len(self.scores) == len(self.setup)

    def in_order(self) -> list[Score]:
        return [self.scores[cell] for cell in self.setup.cells() if cell in self.scores]

    def renamed(self, names: Mapping[str, str]) -> "Board":
        """With new names for all its own methods."""
        setup = self.setup
        methods = tuple(dict.fromkeys(names.get(method, method) for method in setup.methods))
        own = {names[name]: spec for name, spec in setup.own.items()}
        scores = (
            replace(score, method=names.get(score.method, score.method)) for score in self.scores.values()
        )
        return Board(replace(setup, methods=methods, own=own), {score.cell: score for score in scores})

    def rows(self) -> list[list[object]]:
        """For `write_scores`. A method that failed has no row."""
        return [
            [score.image, score.method, *rounded(score.numbers), score.settings]
            for score in self.in_order()
            if not score.problem
        ]


def named_images(files: Sequence[ImageFile]) -> dict[str, Path]:
    """Each image by its name. Equal names, from several folders, get as many of their folders as tell them apart."""
    paths = [file.path.absolute() for file in files]
    names = [file.name for file in files]
    for extra in range(1, max((len(path.parts) for path in paths), default=0)):
        counts = Counter(names)
        if len(counts) == len(names):
            break
        names = [
            "/".join(path.parts[1:][-file.name.count("/") - 1 - extra :]) if counts[name] > 1 else name
            for file, path, name in zip(files, paths, names, strict=True)
        ]
    return dict(zip(names, paths, strict=True))
