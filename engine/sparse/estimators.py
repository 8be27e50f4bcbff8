"""The estimators, on coefficients β = Dᵀy given as rows (N×n). Each returns α̂; the signal is x̂ = Dα̂."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError, require_choice, require_integer
from bayeslens.engine.jobs import parallel_map
from bayeslens.engine.sparse import DEFAULT_RUNS, ESTIMATORS
from bayeslens.engine.sparse.model import (
    Inference,
    NoisyModel,
    random_streams,
    to_batch,
)
from bayeslens.engine.sparse.prior import SparsePrior

MAX_RUNS = 1_000_000
#: Signals in one piece of work. It is fixed, so that results do not depend on the number of threads.
BATCH_SIZE = 1024


@dataclass(frozen=True)
class Posterior:
    """What N noisy signals say about their n true coefficients."""

    #: P(i ∈ S | y), N×n.
    inclusion: np.ndarray
    #: E[α | y], which is the MMSE estimate, N×n.
    mean: np.ndarray
    #: P(k | y), N×(n + 1).
    size_probability: np.ndarray
    #: E[‖α − mean‖² | y], N, in the coefficients' units squared.
    expected_error: np.ndarray
    #: log p(y), N, in nats.
    log_likelihood: np.ndarray


def posterior(coefficients: ArrayLike, prior: SparsePrior, sigma: ArrayLike) -> Posterior:
    """The exact posterior of N×n noisy coefficients.

    `sigma` is the noise's standard deviation in the coefficients' units: one value, or one for each atom.
    """
    model, rows = NoisyModel(prior, sigma), check_coefficients(coefficients, len(prior))
    inclusion, sizes = np.empty_like(rows), np.zeros((len(rows), len(prior) + 1))
    error, log_z = np.empty((2, len(rows)))

    def keep(part: slice, inference: Inference) -> None:
        count = part.stop - part.start
        inclusion[part] = inference.inclusion.T[:count]
        sizes[part, : len(inference.sizes)] = inference.sizes.T[:count]
        error[part] = model.expected_error(inference)[:count]
        log_z[part] = inference.log_z[:count]

    _for_each_batch(model, rows, keep)
    with np.errstate(over="ignore", invalid="ignore"):
        log_likelihood = log_z + log_noise_density(rows / model.sigma, model.sigma)
    return Posterior(inclusion, inclusion * model.shrinkage * rows, sizes, error, log_likelihood)


def estimate(
    coefficients: ArrayLike,
    prior: SparsePrior,
    sigma: ArrayLike,
    method: str = "mmse",
    *,
    runs: int = DEFAULT_RUNS,
    seed: int = 0,
) -> np.ndarray:
    """The estimate α̂ (N×n) of N×n noisy coefficients. `sigma` is as for `posterior`.

    `method` is "map", "mmse", "median", or "random-omp", which averages `runs` supports drawn with `seed`.
    """
    require_choice("The method", method, ESTIMATORS)
    require_integer("The number of runs", runs, 1, MAX_RUNS)
    require_integer("The seed", seed, 0)
    model, rows = NoisyModel(prior, sigma), check_coefficients(coefficients, len(prior))
    shares = np.empty_like(rows)

    def keep(part: slice, inference: Inference) -> None:
        streams = random_streams(seed, part.start + np.arange(len(inference.log_z)))
        shares[part] = model.kept_shares(method, inference, streams, runs).T[: part.stop - part.start]

    _for_each_batch(model, rows, keep)
    return shares * model.shrinkage * rows


def oracle(coefficients: ArrayLike, support: ArrayLike, prior: SparsePrior, sigma: ArrayLike) -> np.ndarray:
    """α̂ (N×n) for one who knows the true `support` (N×n, boolean)."""
    rows = check_coefficients(coefficients, len(prior))
    return np.where(np.asarray(support, bool), NoisyModel(prior, sigma).shrinkage * rows, 0.0)


def log_noise_density(scores: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """log N(β; 0, σ²I) of each row of `scores`, which hold β / σ."""
    return -0.5 * np.einsum("ij,ij->i", scores, scores) - np.log(np.sqrt(2 * np.pi) * sigma).sum()


def check_coefficients(coefficients: ArrayLike, atoms: int | None = None) -> np.ndarray:
    """The coefficients as N×n float64, if they are finite."""
    rows = np.atleast_2d(np.asarray(coefficients))
    if rows.dtype.kind not in "buif" or rows.ndim != 2 or atoms not in (None, rows.shape[1]):
        raise BayesLensError(
            f"The coefficients must be N×{atoms or 'n'} real numbers, not of shape {rows.shape}."
        )
    if not np.isfinite(rows).all():
        raise BayesLensError("The coefficients hold NaN or infinite values.")
    return rows.astype(np.float64, copy=False)


def batch_slices(count: int) -> list[slice]:
    """The signals of each batch."""
    return [slice(start, min(start + BATCH_SIZE, count)) for start in range(0, count, BATCH_SIZE)]


def _for_each_batch(model: NoisyModel, rows: np.ndarray, keep: Callable[[slice, Inference], None]) -> None:
    parallel_map(lambda part: keep(part, model.infer(to_batch(rows[part]))), batch_slices(len(rows)))
