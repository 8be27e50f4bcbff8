"""Fitting the prior to noisy coefficients (N×n): by exact EM, or as the paper does."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError, require_choice, require_integer, require_number
from bayeslens.engine.jobs import parallel_map, report, silent
from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import DOUBLE_LANES
from bayeslens.engine.sparse import FITS
from bayeslens.engine.sparse.estimators import batch_slices, check_coefficients, log_noise_density
from bayeslens.engine.sparse.forward_backward import infer
from bayeslens.engine.sparse.model import NoisyModel, check_sigma, to_batch
from bayeslens.engine.sparse.prior import SparsePrior

EM_ITERATIONS = 20

# No atom's spread falls below this many σ, and no count below this share of one signal.
_LEAST_STD = 0.1
_SMOOTHING = 0.01
# How often each M-step corrects p, which has no closed form.
_REFINING_STEPS = 2
# EM starts from the supports of the coefficients above this many σ, and spreads this share over all sizes.
_FIRST_THRESHOLD = 2.0
_FIRST_BROADENING = 0.1
# These only keep logarithms and quotients finite. e⁻²⁷ is about 10⁻¹².
_LEAST_PROBABILITY = 1e-12
_LEAST_LOG_PROBABILITY = -27
_LEAST_COUNT = 1e-9
_MAX_THRESHOLD = 1000
_MAX_ITERATIONS = 100_000
# The rows of the E-step's totals.
_ATOMS, _ENERGY, _SIZES, _LOG_Z = range(4)


def fit_prior(
    coefficients: ArrayLike,
    sigma: ArrayLike,
    fit: str = "em",
    *,
    threshold: float = 1.0,
    iterations: int = EM_ITERATIONS,
    start: SparsePrior | None = None,
) -> SparsePrior:
    """Fit a prior to N×n noisy coefficients. `sigma` is in their units: one value, or one for each atom.

    "em" runs `iterations` of exact EM, from `start` if given. "paper" counts the supports that remain once each
    signal has lost the energy n·(threshold·σ)². "simple" pools those counts into the paper's simple model.
    """
    require_choice("The fit", fit, FITS)
    require_number("The threshold", threshold, 0, _MAX_THRESHOLD)
    require_integer("The number of iterations", iterations, 1, _MAX_ITERATIONS)
    rows = check_coefficients(coefficients, None if start is None else len(start))
    if rows.size == 0:
        raise BayesLensError("There are no signals to fit a prior to.")
    levels = check_sigma(sigma, rows.shape[1])
    if fit == "em":
        steps = em_steps(rows, levels, start)
        for done in range(iterations):
            report(done / iterations)
            prior, _ = next(steps)
        return prior
    counts = _count_supports(rows / levels, _thresholded_supports(rows / levels, threshold))
    if fit == "paper":
        return SparsePrior(counts.atoms + _SMOOTHING, counts.std() * levels, counts.sizes + _SMOOTHING)
    pooled = _Counts(counts.atoms.sum(keepdims=True), counts.energy.sum(keepdims=True), counts.sizes)
    size = max(1, round(counts.atoms.sum() / len(rows)))
    return SparsePrior.simple(len(levels), size, float(pooled.std()[0] * levels.mean()))


def em_steps(
    rows: np.ndarray, sigma: ArrayLike, start: SparsePrior | None = None
) -> Iterator[tuple[SparsePrior, float]]:
    """EM on N×n coefficients, without end. Yields each new prior, with the mean log p(y) under the one before."""
    levels = check_sigma(sigma, rows.shape[1])
    scores = rows / levels  # In units of σ, as is `prior` below.
    batches = [
        (to_batch(scores[part].astype(np.float32)), part.stop - part.start)
        for part in batch_slices(len(rows))
    ]
    baseline = log_noise_density(scores, levels).mean()
    prior = _first_guess(scores) if start is None else start.scaled(1 / levels)

    def expect(batch: tuple[np.ndarray, int]) -> np.ndarray:
        inference, count = model.infer(batch[0]), batch[1]
        totals = np.zeros((4, len(levels) + 1))
        _add_expectations(batch[0], inference.inclusion, inference.sizes, inference.log_z, count, totals)
        return totals

    while True:
        model = NoisyModel(prior, 1.0)
        with silent():
            totals = np.sum(parallel_map(expect, batches), axis=0)
        counts = _Counts(totals[_ATOMS, :-1], totals[_ENERGY, :-1], totals[_SIZES])
        prior = _maximise(counts, prior.atom_probability)
        yield prior.scaled(levels), totals[_LOG_Z, 0] / len(rows) + baseline


def prior_inclusion(prior: SparsePrior) -> np.ndarray:
    """How often each atom is in the support (n), before anything is seen."""
    one_row_of_signals = np.repeat(prior.log_atom_weight[:, None], DOUBLE_LANES, axis=1)
    inclusion, _, _ = infer(one_row_of_signals, prior.log_size_weight)
    return inclusion[:, 0]


@dataclass(frozen=True)
class _Counts:
    """Per atom, the supports that hold it and its Σ(β/σ)² on them; per size, the supports of that size."""

    atoms: np.ndarray
    energy: np.ndarray
    sizes: np.ndarray

    def std(self) -> np.ndarray:
        """s / σ of each atom: its mean energy less the noise's."""
        return np.sqrt(np.maximum(self.energy / np.maximum(self.atoms, _LEAST_COUNT) - 1, _LEAST_STD**2))


def _count_supports(scores: np.ndarray, supports: np.ndarray) -> _Counts:
    sizes = np.bincount(supports.sum(axis=1), minlength=scores.shape[1] + 1)
    return _Counts(supports.sum(axis=0), np.einsum("ij,ij,ij->j", scores, scores, supports), sizes)


def _thresholded_supports(scores: np.ndarray, threshold: float) -> np.ndarray:
    """What is left once each signal has dropped its smallest coefficients, up to the energy n·threshold²."""
    energy = np.square(scores)
    ranked = np.sort(energy, axis=1)
    dropped = np.cumsum(ranked, axis=1) <= scores.shape[1] * threshold**2
    return energy >= np.min(ranked, axis=1, where=~dropped, initial=np.inf, keepdims=True)


def _first_guess(scores: np.ndarray) -> SparsePrior:
    counts = _count_supports(scores, np.abs(scores) > _FIRST_THRESHOLD)
    # EM cannot bring back a size that it starts without.
    broad = counts.sizes + _FIRST_BROADENING * len(scores) / len(counts.sizes)
    return _maximise(_Counts(counts.atoms, counts.energy, broad), counts.atoms + 1.0)


def _maximise(counts: _Counts, p: np.ndarray) -> SparsePrior:
    """The M-step. It moves p until the prior includes each atom as often as the posterior did."""
    std, sizes = counts.std(), counts.sizes + _SMOOTHING / len(counts.sizes)
    wanted = (counts.atoms + _SMOOTHING / 2) / max(sizes.sum(), counts.atoms.max() + _SMOOTHING)
    prior = SparsePrior(np.maximum(p, _LEAST_PROBABILITY * p.max()), std, sizes)
    for _ in range(_REFINING_STEPS):
        step = _logit(wanted) - _logit(prior_inclusion(prior))
        log_p = prior.log_atom_weight + step * (1 - 1 / len(p))
        prior = SparsePrior(np.exp(np.maximum(log_p - log_p.max(), _LEAST_LOG_PROBABILITY)), std, sizes)
    return prior


def _logit(probability: np.ndarray) -> np.ndarray:
    inside = np.clip(probability, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    return np.log(inside / (1 - inside))


@kernel
def _add_expectations(
    scores: np.ndarray,
    inclusion: np.ndarray,
    sizes: np.ndarray,
    log_z: np.ndarray,
    count: int,
    totals: np.ndarray,
) -> None:
    """The E-step's sums over the first `count` signals of a batch."""
    for i in range(len(scores)):
        included = energy = 0.0
        for j in range(count):
            included += inclusion[i, j]
            energy += inclusion[i, j] * scores[i, j] * scores[i, j]
        totals[_ATOMS, i], totals[_ENERGY, i] = included, energy
    for k in range(len(sizes)):
        expected = 0.0
        for j in range(count):
            expected += sizes[k, j]
        totals[_SIZES, k] = expected
    for j in range(count):
        totals[_LOG_Z, 0] += log_z[j]
