"""The slow ways to the MMSE, which the experiments hold the forward-backward pass against."""

import itertools
import math
from fractions import Fraction
from functools import lru_cache, partial

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import checkpoint, parallel_map, silent
from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import DOUBLE_LANES, address, columns, load
from bayeslens.engine.sparse.elementary import exp_of_negative
from bayeslens.engine.sparse.estimators import check_coefficients
from bayeslens.engine.sparse.model import NoisyModel, to_batch
from bayeslens.engine.sparse.prior import SparsePrior

#: Supports times signals; this many take a few minutes.
MAX_EXHAUSTIVE_VISITS = 2 * 10**11
MAX_EXHAUSTIVE_SUPPORTS = 10**7
# The size of one piece of work, which is short enough to be cancelled promptly.
_SUPPORTS_AT_ONCE = 50_000
_SIGNALS_AT_ONCE = 128
# The guarded recursion takes an atom for certain once its g passes this.
_CERTAIN = 0.999


def check_exhaustive(prior: SparsePrior, signals: int) -> None:
    """Refuse a search that would take hours."""
    supports = sum(math.comb(len(prior), int(size)) for size in np.flatnonzero(prior.size_probability))
    if supports > MAX_EXHAUSTIVE_SUPPORTS or supports * signals > MAX_EXHAUSTIVE_VISITS:
        raise BayesLensError(
            f"Exhaustive search would visit {supports:,} supports for each of {signals:,} noisy signals, past the "
            f"limit of {MAX_EXHAUSTIVE_SUPPORTS:,} supports or {MAX_EXHAUSTIVE_VISITS:,} visits in all; "
            "use a smaller support, or leave the search out."
        )


def exhaustive_mmse(coefficients: ArrayLike, prior: SparsePrior, sigma: ArrayLike) -> np.ndarray:
    """The MMSE estimate of N×n coefficients, as the weighted sum of the oracles of every support."""
    model, rows = NoisyModel(prior, sigma), check_coefficients(coefficients, len(prior))
    check_exhaustive(prior, len(rows))
    log_q, log_w = model.log_odds(to_batch(rows))[0], prior.log_size_weight
    best_sums = np.cumsum(np.pad(-np.sort(-log_q, axis=0), ((1, 0), (0, 0))), axis=0)
    top = (best_sums[: len(log_w)] + log_w[:, None]).max(axis=0)
    # The weight of the supports that hold each atom, then of all. The likeliest support weighs 1.
    held = np.zeros((len(prior) + 1, len(top)))
    for size in np.flatnonzero(prior.size_probability):
        for supports in _supports(len(prior), int(size)):
            add = partial(_add_supports, log_q, log_w[size] - top, supports, held)
            with silent():
                parallel_map(add, range(0, len(top), _SIGNALS_AT_ONCE))
    return (held[:-1] / held[-1]).T[: len(rows)] * model.shrinkage * rows


@lru_cache(maxsize=5)
def _supports(atoms: int, size: int) -> list[np.ndarray]:
    supports, chunks = itertools.combinations(range(atoms), size), []
    while chunk := list(itertools.islice(supports, _SUPPORTS_AT_ONCE)):
        checkpoint()
        chunks.append(np.array(chunk, np.uint16))
    return chunks


@kernel
def _add_supports(
    log_q: np.ndarray, offset: np.ndarray, supports: np.ndarray, held: np.ndarray, start: int
) -> None:
    """For the signals from `start` on, add each support's weight to the rows of `held` for its atoms, and the last."""
    atoms, count = log_q.shape
    for first in range(start, min(start + _SIGNALS_AT_ONCE, count), DOUBLE_LANES):
        signal_log_q, signal_held = columns(log_q, first), columns(held, first)
        total = signal_held[atoms]
        for support in range(len(supports)):
            log_weight = load(address(offset) + first)
            for member in range(supports.shape[1]):
                log_weight += signal_log_q[supports[support, member]]
            weight = exp_of_negative(log_weight)
            total += weight
            for member in range(supports.shape[1]):
                signal_held[supports[support, member]] += weight
        signal_held[atoms] = total


def recursive_inclusion(q: np.ndarray, largest: int, *, guarded: bool) -> np.ndarray:
    """The paper's recursion (its equation 12) for one signal's q (n). Row k − 1 of the largest×n result holds
    g for supports of k atoms.

    Raw, its rounding errors grow once a g passes ½. Guarded, each step is held to what the paper proves of g,
    and an atom whose g has reached 1 is taken out and the rest are computed again without it.
    """
    if guarded:
        order = np.argsort(-q)
        return _guarded_recursion(q[order], largest)[:, np.argsort(order)]
    steps = [q / q.sum()]
    with np.errstate(all="ignore"):
        for k in range(2, largest + 1):
            steps.append(_recursion_step(steps[0], steps[-1], k))
    return np.array(steps)


def exact_inclusion(q: np.ndarray, largest: int) -> np.ndarray:
    """What `recursive_inclusion` would give without rounding: the sums over supports, in whole numbers."""
    ratios = [Fraction(value) for value in q]
    scale = max(ratio.denominator for ratio in ratios)
    whole = np.array([int(ratio * scale) for ratio in ratios], object)
    without, steps = np.ones(len(q), object), []
    for k in range(1, largest + 1):
        holding = whole * without  # q_i e_{k−1}(q without i), which sum to k e_k(q)
        every = holding.sum() // k
        steps.append([part / every for part in holding])
        without = every - holding
    return np.array(steps)


def _recursion_step(q: np.ndarray, previous: np.ndarray, k: int) -> np.ndarray:
    return k * q * (1 - previous) / (1 - q @ previous)


def _guarded_recursion(q: np.ndarray, largest: int) -> np.ndarray:
    """`q` is in falling order."""
    steps = np.ones((largest, len(q)))
    done = 0
    for certain in range(largest):
        rest = q[certain:] / q[certain:].sum()
        g = np.zeros_like(rest)
        for k in range(1, largest - certain + 1):
            g = np.minimum.accumulate(np.clip(_recursion_step(rest, g, k), g, 1))
            g = np.minimum(g * k / g.sum(), 1)
            if certain + k > done:
                steps[done, certain:], done = g, done + 1
            if g[0] > _CERTAIN and done < largest:
                break
        else:
            break
    return steps
