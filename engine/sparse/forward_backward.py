"""Every atom's inclusion probability, for all support sizes at once, in O(n²) and without a subtraction.

With r = q / (1 + q) and t = 1 / (1 + q), atom i is the polynomial t + r z. The forward pass multiplies these up
(F), the backward pass pulls the size weights w through them (B), and g_i = r_i Σ_k F_i[k] B_{i+1}[k + 1] / Z′.
Atoms are taken four at a time, which quarters the traffic to memory, and four signals share each register.
"""

import math

import numpy as np

from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import DOUBLE_LANES as W
from bayeslens.engine.simd import (
    Pointer,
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
from bayeslens.engine.sparse.log_domain import infer_in_logs

# Every sum starts from this floor, which keeps slow denormal numbers out. Z′ must stand well clear of it.
_FLOOR = 1e-290
_TRUSTED = 1e-270
_LOG_2 = math.log(2)
_TAYLOR = tuple(1 / math.factorial(power) for power in range(11, -1, -1))


def infer(log_q: np.ndarray, log_w: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inclusion probabilities (n×N), P(k | y) (len(log_w)×N) and log Z (N) for the columns of `log_q` (n×N).

    N is a multiple of 4.
    """
    atoms, count = log_q.shape
    blocks, top = (atoms + 3) // 4, log_w.max()
    weights = np.zeros(4 * blocks + 5)
    weights[: len(log_w)] = np.exp(np.maximum(log_w - top, -690)) * (log_w > -math.inf)
    inclusion, sizes, sums = np.empty((atoms, count)), np.empty((len(log_w), count)), np.empty((3, count))
    _passes(
        log_q,
        weights,
        inclusion,
        sizes,
        sums,
        aligned_zeros((13 * blocks + (blocks + 2) * len(weights)) * W, float),
    )
    log_z = np.log(sums[0] * sums[1]) + sums[2] + top
    for column in np.flatnonzero(sums[0] < _TRUSTED):
        inclusion[:, column], sizes[:, column], log_z[column] = infer_in_logs(log_q[:, column], log_w)
    return inclusion, sizes, log_z


@kernel
def exp_of_negative(x: Row) -> Row:
    """e^x for x ≤ 0, to 14 digits, and no less than e^−660."""
    x = maximum(x, -660.0)
    shifted = x * (1 / _LOG_2) + (1.5 * 2**52 + 1023)  # Leaves the biased power of two in the low bits.
    rest = x - (shifted - (1.5 * 2**52 + 1023)) * _LOG_2
    series = repeat_double(0.0)
    for term in _TAYLOR:
        series = series * rest + term
    return series * reinterpreted(reinterpreted(shifted) << 52)


@kernel
def _pair(odds: Pointer) -> tuple[Row, Row, Row]:
    """The product of two atoms' polynomials, stored as t, r, t, r."""
    t0, r0, t1, r1 = load(odds), load(odds + W), load(odds + 2 * W), load(odds + 3 * W)
    return t0 * t1 + _FLOOR, t0 * r1 + (r0 * t1 + _FLOOR), r0 * r1 + _FLOOR


@kernel
def _split_pair(odds: Pointer, one: Row, two: Row) -> tuple[Row, Row]:
    """A pair's inclusions, from the weights of its having one atom and two."""
    t0, r0, t1, r1 = load(odds), load(odds + W), load(odds + 2 * W), load(odds + 3 * W)
    return r0 * (t1 * one + r1 * two), r1 * (t0 * one + r0 * two)


@kernel
def _passes(
    log_q: np.ndarray, weights: np.ndarray, inclusion: np.ndarray, sizes: np.ndarray, sums: np.ndarray,
    scratch: np.ndarray,
) -> None:  # fmt: skip
    """`sums` receives Z′, and ∏(1 + q) as a factor and the logarithm of another."""
    atoms, count = log_q.shape
    blocks, largest, span = (atoms + 3) // 4, len(sizes) - 1, len(weights) * W
    odds = address(scratch)
    factors = odds + 8 * blocks * W
    backward = factors + 5 * blocks * W
    forward = backward + span
    zero = repeat_double(0.0)
    store(zero + 1, forward)
    for first in range(0, count, W):
        product, excess = zero + 1, zero
        for i in range(4 * blocks):
            x = load(address(log_q) + (i * count + first)) if i < atoms else zero - math.inf
            small = exp_of_negative(minimum(x, 0 - x))
            large = 1 / (1 + small)
            store(where_less(x, 0, large, small * large), odds + 2 * i * W)
            store(where_less(x, 0, small * large, large), odds + (2 * i + 1) * W)
            product *= 1 + small
            excess += maximum(x, 0.0)

        for block in range(blocks):
            a0, a1, a2 = _pair(odds + 8 * block * W)
            b0, b1, b2 = _pair(odds + (8 * block + 4) * W)
            c0, c1 = a0 * b0 + _FLOOR, a0 * b1 + (a1 * b0 + _FLOOR)
            c2 = a0 * b2 + (a1 * b1 + (a2 * b0 + _FLOOR))
            c3, c4 = a1 * b2 + (a2 * b1 + _FLOOR), a2 * b2 + _FLOOR
            for j, factor in enumerate((c0, c1, c2, c3, c4)):
                store(factor, factors + (5 * block + j) * W)
            before, after = forward + block * span, forward + (block + 1) * span
            f1 = f2 = f3 = f4 = zero
            for k in range(min(4 * block + 4, largest) + 1):
                f0 = load(before + k * W)
                store(c0 * f0 + (c1 * f1 + (c2 * f2 + (c3 * f3 + (c4 * f4 + _FLOOR)))), after + k * W)
                f1, f2, f3, f4 = f0, f1, f2, f3

        last, total = forward + blocks * span, zero
        for k in range(largest + 1):
            total += load(last + k * W) * weights[k]
        scale = 1 / total
        for k in range(largest + 1):
            weight = scale * weights[k]
            store(weight, backward + k * W)
            store(load(last + k * W) * weight, address(sizes) + (k * count + first))
        for j, value in enumerate((total, product, excess)):
            store(value, address(sums) + (j * count + first))

        for block in range(blocks - 1, -1, -1):
            at, before = factors + 5 * block * W, forward + block * span
            c0, c1, c2, c3, c4 = load(at), load(at + W), load(at + 2 * W), load(at + 3 * W), load(at + 4 * W)
            # m_j: the weight of the supports that take j of this block's atoms, those atoms' own odds left out.
            m1 = m2 = m3 = m4 = zero + _FLOOR
            for k in range(min(4 * block, largest) + 1):
                at, f0 = backward + k * W, load(before + k * W)
                w1, w2, w3, w4 = load(at + W), load(at + 2 * W), load(at + 3 * W), load(at + 4 * W)
                m1, m2, m3, m4 = m1 + f0 * w1, m2 + f0 * w2, m3 + f0 * w3, m4 + f0 * w4
                store(c0 * load(at) + (c1 * w1 + (c2 * w2 + (c3 * w3 + (c4 * w4 + _FLOOR)))), at)
            at = odds + 8 * block * W
            a0, a1, a2 = _pair(at)
            b0, b1, b2 = _pair(at + 4 * W)
            g0, g1 = _split_pair(at, b0 * m1 + b1 * m2 + b2 * m3, b0 * m2 + b1 * m3 + b2 * m4)
            g2, g3 = _split_pair(at + 4 * W, a0 * m1 + a1 * m2 + a2 * m3, a0 * m2 + a1 * m3 + a2 * m4)
            for j, g in enumerate((g0, g1, g2, g3)):
                if 4 * block + j < atoms:
                    store(minimum(g, 1.0), address(inclusion) + ((4 * block + j) * count + first))
