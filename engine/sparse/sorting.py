"""Sorting several signals side by side, one in each lane, through a network of comparisons.

Runs of 16 rows are sorted and merged by straight-line code that stays in registers, which is four times as fast
as comparing through memory. The same network then treats whole runs as its elements.
"""

from functools import cache

import numpy as np

from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import Pointer, comparator_network

#: As many rows as AVX2 has registers.
RUN = 16


def _batcher_pairs(count: int) -> list[tuple[int, int]]:
    """Batcher's merge-exchange sort (Knuth, algorithm 5.2.2M)."""
    pairs = []
    top = bit = 1 << max(0, (count - 1).bit_length() - 1)
    while bit:
        half, wanted, distance = top, 0, bit
        while distance:
            pairs += [(i, i + distance) for i in range(count - distance) if i & bit == wanted]
            half, wanted, distance = half // 2, bit, half - bit
        bit //= 2
    return pairs


def _bitonic_pairs(first: int, count: int) -> list[tuple[int, int]]:
    """Sorts a sequence that falls and then rises."""
    half = count // 2
    across = [(i, i + half) for i in range(first, first + half)]
    return across and across + _bitonic_pairs(first, half) + _bitonic_pairs(first + half, half)


_sort_run = comparator_network(_batcher_pairs(RUN), RUN)
_merge_runs = comparator_network(
    [(i, 2 * RUN - 1 - i) for i in range(RUN)] + _bitonic_pairs(0, RUN) + _bitonic_pairs(RUN, RUN), RUN
)


def padded_length(count: int) -> int:
    """`count` rounded up to whole runs."""
    return -(-count // RUN) * RUN


@cache
def merge_schedule(count: int) -> np.ndarray:
    """The pairs of runs (M×2) to merge in turn, to sort `count` rows."""
    return np.array(_batcher_pairs(padded_length(count) // RUN), np.intp).reshape(-1, 2)


@kernel
def sort_descending(rows: Pointer, count: int, lanes: int, schedule: np.ndarray) -> None:
    """`rows` holds `padded_length(count)` rows, of which those past `count` are −∞."""
    for first in range(0, count, RUN):
        _sort_run(rows + first * lanes, rows)
    for step in range(len(schedule)):
        _merge_runs(rows + schedule[step, 0] * RUN * lanes, rows + schedule[step, 1] * RUN * lanes)
