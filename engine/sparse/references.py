"""The slow ways to the MMSE, which the experiments hold the forward-backward pass against."""

import itertools
import math
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import report
from bayeslens.engine.sparse.estimators import check_coefficients
from bayeslens.engine.sparse.model import NoisyModel
from bayeslens.engine.sparse.prior import SparsePrior

#: Supports times signals; this many take about a minute.
MAX_EXHAUSTIVE_TERMS = 5 * 10**9
MAX_EXHAUSTIVE_SUPPORTS = 2 * 10**7
_CHUNK_TERMS = 1 << 19


def check_exhaustive(prior: SparsePrior, signals: int) -> None:
    """Refuse a search that would take hours."""
    supports = sum(math.comb(len(prior), int(size)) for size in np.flatnonzero(prior.size_probability))
    if supports > MAX_EXHAUSTIVE_SUPPORTS or supports * signals > MAX_EXHAUSTIVE_TERMS:
        raise BayesLensError(
            f"Exhaustive search would visit {supports:,} supports for each of {signals:,} signals, and the limit is "
            f"{MAX_EXHAUSTIVE_SUPPORTS:,} supports and {MAX_EXHAUSTIVE_TERMS:,} visits; use fewer atoms in the support."
        )


def exhaustive_mmse(coefficients: ArrayLike, prior: SparsePrior, sigma: ArrayLike) -> np.ndarray:
    """The MMSE estimate as the weighted sum of the oracles of every support."""
    model, rows = NoisyModel(prior, sigma), check_coefficients(coefficients, len(prior))
    check_exhaustive(prior, len(rows))
    log_q = np.maximum(model.log_odds(np.ascontiguousarray(rows.T))[0].T, -1e12)
    sizes = [int(size) for size in np.flatnonzero(prior.size_probability)]
    best_sums = np.cumsum(np.pad(-np.sort(-log_q), ((0, 0), (1, 0))), axis=1)
    top = (best_sums[:, sizes] + prior.log_size_weight[sizes]).max(axis=1, keepdims=True)
    held, total = np.zeros_like(rows), np.zeros_like(top)
    visited, everything = 0, sum(math.comb(len(prior), size) for size in sizes)
    for size in sizes:
        supports = itertools.combinations(range(len(prior)), size)
        while chunk := list(itertools.islice(supports, max(64, _CHUNK_TERMS // max(len(rows), len(prior))))):
            members = np.zeros((len(chunk), len(prior)))
            np.put_along_axis(members, np.array(chunk, int), 1, axis=1)
            weights = log_q @ members.T
            weights += prior.log_size_weight[size] - top
            np.exp(np.maximum(weights, -600, out=weights), out=weights)
            held += weights @ members
            total += weights.sum(axis=1, keepdims=True)
            report((visited := visited + len(chunk)) / everything)
    return held / total * model.shrinkage * rows


def recursive_inclusion(q: np.ndarray, largest: int, *, guarded: bool) -> np.ndarray:
    """The paper's recursion (its equation 12) for one signal: row k − 1 holds g for supports of k atoms.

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
            if g[0] > 1 - 1e-6 and done < largest:
                break
        else:
            break
    return steps
