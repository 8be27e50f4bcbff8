"""What a comparison is asked for, and what it gives back."""

import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from bayeslens.engine.denoising.compare.scene import Scene
from bayeslens.engine.denoising.settings import Settings
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.files import PathLike, write_csv

if TYPE_CHECKING:  # These load numba, which the window must not wait for.
    from bayeslens.engine.denoising.noise import NoiseModel
    from bayeslens.engine.denoising.patchwise.explanation import BlockMaps, PatchExplanation
    from bayeslens.engine.sparse.prior import SparsePrior

NOISY = "noisy"

Recipe = tuple[Scene, tuple[tuple[str, object], ...]]


@dataclass(frozen=True)
class Request:
    scene: Scene
    settings: Settings
    methods: tuple[str, ...]
    #: One step of a drag: speed matters, and the fit may be approximate.
    preview: bool = False
    #: The part in view, which comes first.
    focus: Tile | None = None
    #: The channel whose model to describe, if any, and the (row, column) of a patch to explain.
    channel: int | None = None
    patch: tuple[int, int] | None = None

    def recipe(self, method: str) -> Recipe:
        """All that decides a method's pixels."""
        return self.scene, () if method == NOISY else tuple(
            replace(self.settings, method=method).in_use().items()
        )


@dataclass(frozen=True)
class Shot:
    """One method's image, or the noisy one. `pixels` are the noisy ones where work is still to be done."""

    method: str
    recipe: Recipe
    pixels: np.ndarray
    noisy: np.ndarray
    noise: "NoiseModel"
    done: float = 1.0
    approximate: bool = False
    seconds: float = 0.0
    fit_seconds: float = 0.0
    psnr: float | None = None
    ssim: float | None = None

    def record(self) -> str:
        """The JSON that an exported image carries."""
        scene, settings = self.recipe
        facts = {"program": "BayesLens", "version": 1, "method": self.method, **dict(settings)}
        return json.dumps(facts | scene.facts(self.noise.sigma))

    def scores(self) -> list[object]:
        """A row for `write_scores`."""
        numbers = (self.noise.sigma, self.psnr, self.ssim, self.seconds, self.fit_seconds)
        cells = [None if value is None or math.isnan(value) else float(f"{value:.6g}") for value in numbers]
        return [self.recipe[0].source.path.name, self.method, *cells, self.record()]


@dataclass(frozen=True)
class Insight:
    """The model behind the patch estimators, for one channel. Without noise there is none."""

    prior: "SparsePrior | None" = None
    maps: "BlockMaps | None" = None
    patch: "PatchExplanation | None" = None


def write_scores(path: PathLike, rows: Iterable[list[object]]) -> None:
    write_csv(path, ["image", "method", "sigma", "psnr", "ssim", "seconds", "fit_seconds", "settings"], rows)
