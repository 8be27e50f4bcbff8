"""The four patch estimators of Protter, Yavneh and Elad."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from bayeslens.engine.denoising.methods.options import STRENGTH
from bayeslens.engine.denoising.plan import NoisyPlane, Plan, unchanged
from bayeslens.engine.methods import Method
from bayeslens.engine.options import Option
from bayeslens.engine.sparse import DEFAULT_RUNS

if TYPE_CHECKING:
    from bayeslens.engine.denoising.patchwise.plan import PatchPlan
    from bayeslens.engine.sparse.prior import SparsePrior

_DICTIONARIES = {
    "dct": ("Cosines (DCT)", "Smooth waves of rising frequency, as in JPEG and in the paper."),
    "wavelet": ("Haar wavelets", "Steps at several scales, which suit sharp upright edges."),
    "learned": ("Learned", "Patterns adapted to this very image, starting from the cosines."),
}
_FITS = {
    "em": (
        "Exact EM",
        "Finds the prior under which the noisy image is most likely. There is nothing to set.",
    ),
    "paper": ("The paper's", "Drops the weakest patterns from each patch, and counts what remains."),
    "simple": (
        "Simple model",
        "The paper's first model: every patch uses equally many, equally likely patterns.",
    ),
}
_OPTIONS = (
    STRENGTH,
    Option(
        "patch_size",
        "Patch size",
        8,
        "The image is cut into squares this wide. The paper uses 8.",
        (4, 16),
        unit="px",
    ),
    Option(
        "stride",
        "Stride",
        1,
        "The step from one patch to the next. Smaller is better and slower. The paper uses 8.",
        (1, 16),
        unit="px",
        at_most="patch_size",
    ),
    Option(
        "dictionary",
        "Dictionary",
        "dct",
        "The patterns (atoms) that every patch is built from.",
        choices=tuple(_DICTIONARIES),
        choice_labels=_DICTIONARIES,
    ),
    Option(
        "fit",
        "Prior fit",
        "em",
        "How the model learns which patterns are common, from the noisy image alone.",
        choices=tuple(_FITS),
        choice_labels=_FITS,
    ),
    Option(
        "threshold",
        "Threshold",
        None,
        "How much of each patch the paper's fit drops as noise. Automatic: 0.1 σ for weak noise, else 1 σ.",
        (0, 1000),
        unit="σ",
        only_with=("fit", ("paper", "simple")),
    ),
)
_RUNS = Option(
    "runs",
    "Runs",
    DEFAULT_RUNS,
    "How many random sets of patterns Random-OMP averages. The paper uses 20.",
    (1, 1000),
)
SEED = Option(
    "seed", "Seed", 0, "Chooses Random-OMP's draws, and any noise that is added.", (0, float("inf"))
)


def patch_plan(
    estimator: str, plane: NoisyPlane, *, strength: float, start: Sequence["SparsePrior"] = (), **options: Any
) -> "PatchPlan | None":
    """The filters behind an estimator, or None without noise. `start` is for `fit_priors`."""
    from bayeslens.engine.denoising.patchwise.plan import NoisyImage, PatchPlan, PatchSettings, fit_priors

    sigma = plane.noise_model.sigma * strength
    if sigma == 0:
        return None
    image, settings = NoisyImage(plane.pixels, sigma), PatchSettings(estimator, **options)
    return PatchPlan(image, settings, plane.priors or fit_priors(image, settings, start))


def plan(estimator: str, plane: NoisyPlane, **options: Any) -> Plan:
    patches = patch_plan(estimator, plane, **options)
    if patches is None:
        return unchanged(plane, plane.noise_model)
    return Plan(patches.tiles, patches.render, plane.noise_model, priors=patches.priors)


def _method(name: str, title: str, tip: str, *more_options: Option) -> Method[Plan]:
    return Method(name, title, tip, partial(plan, name), (*_OPTIONS, *more_options))


MMSE = _method(
    "mmse",
    "MMSE",
    "Averages over every possible set of patterns, each weighted by its probability. "
    "No estimator that sees one patch at a time can expect a smaller squared error.",
)
RANDOM_OMP = _method(
    "random-omp",
    "Random-OMP",
    "Approximates MMSE by averaging a few randomly drawn sets of patterns.",
    _RUNS,
    SEED,
)
METHODS = [
    _method("map", "MAP", "Picks the one most likely set of patterns for each patch and drops all others."),
    MMSE,
    RANDOM_OMP,
    _method(
        "median",
        "Median",
        "Takes the median of each pattern's possible strengths, for the least absolute error.",
    ),
]
