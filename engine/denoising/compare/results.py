"""What a comparison is asked for, and what it gives back."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from bayeslens.engine.denoising.inputs import NoisyInput
from bayeslens.engine.denoising.plan import Noise, Plan
from bayeslens.engine.denoising.tiles import Tile
from bayeslens.engine.images import Image
from bayeslens.engine.images.image import Index
from bayeslens.engine.methods import ConfiguredMethod

if TYPE_CHECKING:  # These load numba, which the window must not wait for.
    from bayeslens.engine.denoising.noise import NoiseModel
    from bayeslens.engine.denoising.patchwise.explanation import BlockMaps, PatchExplanation
    from bayeslens.engine.sparse.prior import SparsePrior

#: The name of the result that no method has touched.
NOISY = "noisy"
# Results of this many pixels take so long, and so much memory, that they are shown as they grow.
_LARGE_PIXELS = 1_500_000


def is_large(image: Image) -> bool:
    return image.size[0] * image.size[1] >= _LARGE_PIXELS


def duration(seconds: float | None) -> str:
    """Such as "4.2 ms", "120 ms" or "3.5 s"; empty if it is not known."""
    if seconds is None or math.isnan(seconds):
        return ""
    return f"{seconds * 1000:.{int(seconds < 0.00995)}f} ms" if seconds < 1 else f"{seconds:.1f} s"


@dataclass(frozen=True)
class ResultKey:
    """All that decides a result's pixels and scores."""

    input: NoisyInput
    index: Index
    #: None for the noisy plane itself.
    method: ConfiguredMethod[Plan] | None
    reference: Image | None = None

    @property
    def name(self) -> str:
        return self.method.method.name if self.method else NOISY


@dataclass(frozen=True)
class ModelQuery:
    """Asks for a `ModelReport`."""

    #: Random-OMP, which has every option of the patch estimators.
    method: ConfiguredMethod[Plan]
    #: The opponent channel.
    channel: int = 0
    #: The (row, column) of a patch to explain.
    patch: tuple[int, int] | None = None


@dataclass(frozen=True)
class Request:
    input: NoisyInput
    methods: tuple[ConfiguredMethod[Plan], ...]
    #: The plane of a stack.
    index: Index = ()
    #: One step of a drag: speed matters, and the fit may be approximate.
    preview: bool = False
    #: The part in view, which comes first.
    focus: Tile | None = None
    query: ModelQuery | None = None
    #: The clean version of an input that is noisy already, to score against.
    reference: Image | None = None
    #: Whether the noisy plane needs its scores too.
    scores_input: bool = True

    def key(self, method: ConfiguredMethod[Plan] | None) -> ResultKey:
        return ResultKey(self.input, self.index, method, self.reference)


@dataclass(frozen=True, eq=False)
class Result:
    """One method's plane, or the noisy one, without alpha. Where work remains, `pixels` are the noisy ones."""

    key: ResultKey
    pixels: np.ndarray
    noisy: np.ndarray
    #: The plane as it is stored.
    stored: Image
    #: The noise that the method used, and the same as Gaussian noise. The noisy plane has them only if given.
    noise: Noise | None = None
    noise_model: "NoiseModel | None" = None
    notes: tuple[str, ...] = ()
    #: The share of the tiles that is rendered.
    done: float = 1.0
    approximate: bool = False
    #: NaN for a result that was read from a file.
    seconds: float = 0.0
    #: The time of the fit that the patch estimators share, which `seconds` leaves out.
    fit_seconds: float = 0.0
    psnr: float | None = None
    ssim: float | None = None
    #: What the scores are measured against: the stored plane if noise was added, or else the reference's.
    clean: Image | None = None

    @property
    def name(self) -> str:
        return self.key.name

    @property
    def title(self) -> str:
        if self.key.method:
            return self.key.method.method.title
        return "Noisy" if self.key.input.noise.added else "Input"

    @property
    def reference(self) -> np.ndarray | None:
        """The pixels of `clean`."""
        return self.clean.values if self.clean else None

    @property
    def sigma(self) -> float | None:
        return self.noise_model.sigma if self.noise_model else None


@dataclass(frozen=True)
class Failure:
    """Stands in for a result that a method could not give."""

    key: ResultKey
    #: One sentence.
    message: str


@dataclass(frozen=True)
class ModelReport:
    """The model behind the patch estimators, for one opponent channel. Without noise there is none."""

    prior: "SparsePrior | None" = None
    maps: "BlockMaps | None" = None
    patch: "PatchExplanation | None" = None
