"""Choosing supports: the likeliest one (MAP) and random ones (Random-OMP).

Both take the k best atoms under some key, so both sort several signals side by side.
"""

import math

import numpy as np

from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import (
    DOUBLE_LANES,
    LANES,
    Row,
    address,
    aligned_zeros,
    load,
    maximum,
    minimum,
    reinterpreted,
    repeat_double,
    store,
    where_less,
)
from bayeslens.engine.sparse.sorting import merge_schedule, padded_length, sort_descending

_LOG_2 = math.log(2)


def likeliest_support(log_q: np.ndarray, log_w: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The MAP support of each column as ones and zeros (n×N), and the least log q on it (N)."""
    support, least = np.empty_like(log_q), np.empty(log_q.shape[1])
    _choose_likeliest(
        log_q, log_w, merge_schedule(len(log_q)), support, least, _scratch(len(log_q), DOUBLE_LANES, 1, float)
    )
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
    shares = np.zeros_like(centred)
    scratch = _scratch(len(log_q), LANES, 4, np.float32)
    _draw_supports(
        centred, sizes.astype(np.float32), runs, streams, merge_schedule(len(log_q)), shares, scratch
    )
    return np.divide(shares, runs, dtype=np.float64)


def _scratch(atoms: int, lanes: int, tables: int, dtype: type) -> np.ndarray:
    scratch = aligned_zeros(tables * (padded_length(atoms) + 1) * lanes, dtype)
    scratch.fill(-math.inf)
    return scratch


@kernel
def _choose_likeliest(
    log_q: np.ndarray, log_w: np.ndarray, schedule: np.ndarray, support: np.ndarray, least: np.ndarray,
    scratch: np.ndarray,
) -> None:  # fmt: skip
    atoms, count = log_q.shape
    ranked, zero = address(scratch), repeat_double(0.0)
    for first in range(0, count, DOUBLE_LANES):
        for i in range(atoms):
            store(load(address(log_q) + (i * count + first)), ranked + i * DOUBLE_LANES)
        sort_descending(ranked, atoms, DOUBLE_LANES, schedule)
        best, total, size, threshold = zero + log_w[0], zero, zero, load(ranked)
        for k in range(1, len(log_w)):
            x = load(ranked + (k - 1) * DOUBLE_LANES)
            total += x
            score = total + log_w[k]
            size, threshold = where_less(best, score, k, size), where_less(best, score, x, threshold)
            best = maximum(best, score)
        store(threshold, address(least) + first)
        # Of atoms tied at the threshold, the first ones fill the places that are left.
        for i in range(atoms):
            size -= where_less(threshold, load(ranked + i * DOUBLE_LANES), 1, 0)
        for i in range(atoms):
            x = load(address(log_q) + (i * count + first))
            tied = where_less(x, threshold, 0, where_less(threshold, x, 0, minimum(size, 1.0)))
            size -= tied
            store(where_less(threshold, x, 1, tied), address(support) + (i * count + first))


@kernel
def _uniform(streams: Row, counter: int) -> Row:
    """Draw number `counter` of each stream, in (0, 1). The mixer is Wellons's lowbias32."""
    x = streams + counter * 0x9E3779B9
    x = (x ^ (x >> 16)) * 0x7FEB352D
    x = (x ^ (x >> 15)) * 0x846CA68B
    return reinterpreted((x >> 9) ^ 0x3F800000) - (1 - 2.0**-24)


@kernel
def _log(x: Row) -> Row:
    """The natural logarithm of positive float32, to six digits."""
    bits = reinterpreted(x) + (0x3F800000 - 0x3F3504F3)  # Splits x into a power of two and √½ to √2.
    mantissa = reinterpreted((bits & 0x7FFFFF) + 0x3F3504F3)
    power = reinterpreted((bits >> 23) ^ 0x4B000000) - (2.0**23 + 127)
    s = (mantissa - 1) / (mantissa + 1)
    return s * (2 + s * s * (2 / 3 + s * s * 0.4087)) + power * _LOG_2


@kernel
def _draw_supports(
    log_q: np.ndarray, sizes: np.ndarray, runs: int, streams: np.ndarray, schedule: np.ndarray, tally: np.ndarray,
    scratch: np.ndarray,
) -> None:  # fmt: skip
    atoms, count = log_q.shape
    span = len(scratch) // 4
    keys = address(scratch)
    ranked, at_least, drawn = keys + span, keys + 2 * span, keys + 3 * span
    for first in range(0, count, LANES):
        stream = load(address(streams) + first)
        tail = zero = load(address(tally) + first)
        for k in range(len(sizes) - 1, -1, -1):
            tail += load(address(sizes) + (k * count + first))
            store(tail, at_least + k * LANES)
        for i in range(atoms):
            store(zero, drawn + i * LANES)
        for run in range(runs):
            counter = run * (atoms + 1)
            for i in range(atoms):
                store(0 - _log(_uniform(stream, counter + i)), keys + i * LANES)
            for i in range(atoms):
                key = load(address(log_q) + (i * count + first)) - _log(load(keys + i * LANES))
                store(key, keys + i * LANES)
                store(key, ranked + i * LANES)
            sort_descending(ranked, atoms, LANES, schedule)
            chance, threshold = _uniform(stream, counter + atoms) * tail, zero + math.inf
            for k in range(1, len(sizes)):
                threshold = where_less(
                    chance, load(at_least + k * LANES), load(ranked + (k - 1) * LANES), threshold
                )
            for i in range(atoms):
                chosen = where_less(load(keys + i * LANES), threshold, 0, 1)
                store(load(drawn + i * LANES) + chosen, drawn + i * LANES)
        for i in range(atoms):
            store(load(drawn + i * LANES), address(tally) + (i * count + first))
