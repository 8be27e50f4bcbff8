"""The forward-backward pass in logarithms: a hundred times slower than the usual one, but it cannot underflow."""

import math

import numpy as np

from bayeslens.engine.kernels import kernel

# A term that is e⁻⁴⁰ of another is lost in float64's rounding.
_NEGLIGIBLE = 40


@kernel
def _log_add(a: float, b: float) -> float:
    high, low = max(a, b), min(a, b)
    return high if low == -math.inf or low < high - _NEGLIGIBLE else high + math.log1p(math.exp(low - high))


@kernel
def _fill_prefix_sums(log_q: np.ndarray, table: np.ndarray) -> None:
    """F_{i+1}[k] = F_i[k] + q_i F_i[k − 1]"""
    for i in range(len(log_q)):
        for k in range(1, min(i + 2, table.shape[1])):
            table[i + 1, k] = _log_add(table[i, k], table[i, k - 1] + log_q[i])


def log_prefix_sums(log_q: np.ndarray, largest: int) -> np.ndarray:
    """An (n + 1)×(largest + 1) table. Entry (i, k) is log e_k of the first i of q: the sum of their products of k."""
    table = np.full((len(log_q) + 1, largest + 1), -math.inf)
    table[:, 0] = 0
    _fill_prefix_sums(np.ascontiguousarray(log_q), table)
    return table


@kernel
def _sweep_back(log_q: np.ndarray, table: np.ndarray, backward: np.ndarray, inclusion: np.ndarray) -> None:
    """g_i = q_i Σ_k F_i[k] B_{i+1}[k + 1], and B_i[k] = B_{i+1}[k] + q_i B_{i+1}[k + 1]"""
    for i in range(len(log_q) - 1, -1, -1):
        for k in range(min(i + 1, len(backward) - 1)):
            with_atom = backward[k + 1] + log_q[i]
            inclusion[i] += math.exp(table[i, k] + with_atom)
            backward[k] = _log_add(backward[k], with_atom)


def infer_in_logs(log_q: np.ndarray, log_w: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """One signal's inclusion probabilities (n), P(k | y) (len(log_w)) and log Z."""
    table = log_prefix_sums(log_q, len(log_w) - 1)
    log_z = float(np.logaddexp.reduce(table[-1] + log_w))
    inclusion = np.zeros(len(log_q))
    _sweep_back(np.ascontiguousarray(log_q), table, log_w - log_z, inclusion)
    return np.minimum(inclusion, 1), np.exp(table[-1] + log_w - log_z), log_z
