"""Choosing supports: the likeliest one (MAP) and random ones (Random-OMP).

Both take the k best atoms under some key, so both sort several signals side by side. Each value in the kernels
is a `simd` row, with one signal in each lane.
"""

import math

import numpy as np

from bayeslens.engine.kernels import inlined, kernel
from bayeslens.engine.simd import (
    DOUBLE_LANES,
    LANES,
    Row,
    Table,
    address,
    aligned_zeros,
    columns,
    load,
    maximum,
    minimum,
    repeat,
    repeat_double,
    rows,
    store,
    where_less,
)
from bayeslens.engine.sparse.elementary import log, uniform
from bayeslens.engine.sparse.sorting import merge_schedule, padded_length, sort_descending

# The tables of scratch memory that `_draw_supports` uses.
_DRAWING_TABLES = 4


def likeliest_support(log_q: np.ndarray, log_w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The MAP support of each column of `log_q` as ones and zeros (n×N), and the least log q on it (N).

    N is a multiple of 4. `log_w[k]` is the log weight of the size k.
    """
    support, least = np.empty_like(log_q), np.empty(log_q.shape[1])
    scratch = _scratch(len(log_q), DOUBLE_LANES, 1, float)
    _choose_likeliest(log_q, log_w, merge_schedule(len(log_q)), support, least, scratch)
    return support, least


def random_support_shares(
    log_q: np.ndarray, log_w: np.ndarray, sizes: np.ndarray, runs: int, streams: np.ndarray
) -> np.ndarray:
    """The share of `runs` random supports that holds each atom (n×N, N a multiple of 8).

    A run draws its size from `sizes`, then that many atoms one by one in proportion to q. That is the same as
    taking those with the largest log q − log E, for exponential E. Column j uses random stream `streams[j]`.
    """
    # Atoms compete near the MAP's last one, so that is where float32 must be at its finest.
    centred = np.subtract(log_q, likeliest_support(log_q, log_w)[1]).astype(np.float32)
    tally = np.zeros_like(centred)
    schedule, scratch = merge_schedule(len(log_q)), _scratch(len(log_q), LANES, _DRAWING_TABLES, np.float32)
    _draw_supports(centred, sizes.astype(np.float32), runs, streams, schedule, tally, scratch)
    return np.divide(tally, runs, dtype=np.float64)


def _scratch(atoms: int, lanes: int, tables: int, dtype: type) -> np.ndarray:
    """Full of −∞, which the sort needs after the last atom."""
    scratch = aligned_zeros(tables * (padded_length(atoms) + 1) * lanes, dtype)
    scratch.fill(-math.inf)
    return scratch


@kernel
def _choose_likeliest(
    log_q: np.ndarray,
    log_w: np.ndarray,
    schedule: np.ndarray,
    support: np.ndarray,
    least: np.ndarray,
    scratch: np.ndarray,
) -> None:
    atoms, count = log_q.shape
    ranked = rows(scratch)
    for first in range(0, count, DOUBLE_LANES):
        signal_log_q, signal_support = columns(log_q, first), columns(support, first)
        for i in range(atoms):
            ranked[i] = signal_log_q[i]
        sort_descending(address(scratch), atoms, DOUBLE_LANES, schedule)
        places, threshold = _likeliest_size(ranked, log_w)
        store(threshold, address(least) + first)
        # Atoms above the threshold take their places. Of those tied at it, the first ones take what is left.
        for i in range(atoms):
            places -= where_less(threshold, ranked[i], 1, 0)
        for i in range(atoms):
            value = signal_log_q[i]
            tied = where_less(value, threshold, 0, where_less(threshold, value, 0, minimum(places, 1.0)))
            places -= tied
            signal_support[i] = where_less(threshold, value, 1, tied)


@inlined
def _likeliest_size(ranked: Table, log_w: np.ndarray) -> tuple[Row, Row]:
    """The k with the largest log w_k + ranked[0] + … + ranked[k − 1], and the last of those terms."""
    size = total = repeat_double(0.0)
    best, threshold = repeat_double(log_w[0]), ranked[0]
    for k in range(1, len(log_w)):
        total += ranked[k - 1]
        score = total + log_w[k]
        size = where_less(best, score, k, size)
        threshold = where_less(best, score, ranked[k - 1], threshold)
        best = maximum(best, score)
    return size, threshold


@kernel
def _draw_supports(
    log_q: np.ndarray,
    sizes: np.ndarray,
    runs: int,
    streams: np.ndarray,
    schedule: np.ndarray,
    tally: np.ndarray,
    scratch: np.ndarray,
) -> None:
    atoms, count = log_q.shape
    span = len(scratch) // (_DRAWING_TABLES * LANES)
    ranked = rows(scratch)
    keys, at_least, drawn = ranked[span:], ranked[2 * span :], ranked[3 * span :]
    for first in range(0, count, LANES):
        signal_log_q, signal_sizes = columns(log_q, first), columns(sizes, first)
        stream, tail = load(address(streams) + first), repeat(0.0)
        for k in range(len(sizes) - 1, -1, -1):
            tail += signal_sizes[k]
            at_least[k] = tail  # P(size ≥ k | y)
        for i in range(atoms):
            drawn[i] = repeat(0.0)
        for run in range(runs):
            counter = run * (atoms + 1)
            for i in range(atoms):
                keys[i] = 0 - log(uniform(stream, counter + i))  # E
            for i in range(atoms):
                keys[i] = ranked[i] = signal_log_q[i] - log(keys[i])
            sort_descending(address(scratch), atoms, LANES, schedule)
            # The run's size is the last k whose tail the chance falls in, and its threshold is the k-th key.
            chance, threshold = uniform(stream, counter + atoms) * tail, repeat(math.inf)
            for k in range(1, len(sizes)):
                threshold = where_less(chance, at_least[k], ranked[k - 1], threshold)
            for i in range(atoms):
                drawn[i] += where_less(keys[i], threshold, 0, 1)
        signal_tally = columns(tally, first)
        for i in range(atoms):
            signal_tally[i] = drawn[i]
