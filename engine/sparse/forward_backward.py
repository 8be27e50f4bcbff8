"""Every atom's inclusion probability, for all support sizes at once, in O(n²) and without a subtraction.

Atom i is the polynomial t_i + r_i z, where r = q / (1 + q) stands for its being in the support and t = 1 / (1 + q)
for its being out. The power of z counts the atoms that are in. With the size weights w:

    forward     F_0 = 1            F_{i+1}[k] = t_i F_i[k] + r_i F_i[k − 1]
    total       Z′ = Σ_k F_n[k] w_k                  P(k | y) = F_n[k] w_k / Z′
    backward    B_n = w / Z′       B_i[k] = t_i B_{i+1}[k] + r_i B_{i+1}[k + 1]
    inclusion   g_i = r_i Σ_k F_i[k] B_{i+1}[k + 1]

The kernels step over a *quad* of four atoms at a time, which quarters the traffic to memory. Each value in them is
a `simd` row that holds four signals side by side. A polynomial is the tuple of its coefficients, by rising power.
"""

import math

import numpy as np

from bayeslens.engine.kernels import inlined, kernel
from bayeslens.engine.simd import (
    DOUBLE_LANES,
    Row,
    Table,
    aligned_zeros,
    columns,
    maximum,
    minimum,
    repeat_double,
    rows,
    where_less,
)
from bayeslens.engine.sparse.elementary import exp_of_negative
from bayeslens.engine.sparse.log_domain import infer_in_logs

Polynomial = tuple[Row, ...]

# Denormal numbers, below 2·10⁻³⁰⁸, are slow. So every sum starts from a floor, and no weight is below e⁻⁶⁹⁰ ≈ 10⁻³⁰⁰.
_FLOOR = 1e-290
_LEAST_LOG_WEIGHT = -690
# A Z′ within twenty digits of the floor is computed again in logarithms.
_TRUSTED = 1e-270
# The coefficients in the polynomial of a quad.
_TERMS = 5


def infer(log_q: np.ndarray, log_w: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Inclusion probabilities (n×N), P(k | y) (len(log_w)×N) and log Z (N) for the columns of `log_q` (n×N).

    `log_q` is float64 in C order, and N is a multiple of 4. `log_w[k]` is the log weight of the size k.
    """
    atoms, count = log_q.shape
    quads, top = (atoms + 3) // 4, log_w.max()
    span = 4 * quads + _TERMS  # Every size, and the four past the last that the backward pass reads.
    weights = np.zeros(span)
    weights[: len(log_w)] = np.exp(np.maximum(log_w - top, _LEAST_LOG_WEIGHT)) * (log_w > -math.inf)
    inclusion, sizes, sums = np.empty((atoms, count)), np.empty((len(log_w), count)), np.empty((3, count))
    scratch = aligned_zeros(((8 + _TERMS) * quads + (quads + 2) * span) * DOUBLE_LANES, float)
    _passes(log_q, weights, inclusion, sizes, sums, scratch)
    total, product, excess = sums
    log_z = np.log(total * product) + excess + top
    for column in np.flatnonzero(total < _TRUSTED):
        inclusion[:, column], sizes[:, column], log_z[column] = infer_in_logs(log_q[:, column], log_w)
    return inclusion, sizes, log_z


@kernel
def _passes(
    log_q: np.ndarray,
    weights: np.ndarray,
    inclusion: np.ndarray,
    sizes: np.ndarray,
    sums: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Fills `inclusion`, `sizes` and `sums`: Z′, and ∏(1 + q) as a product and the logarithm of its excess."""
    atoms, count = log_q.shape
    quads, largest, span = (atoms + 3) // 4, len(sizes) - 1, len(weights)
    odds = rows(scratch)  # t and r of each atom in turn
    polynomials = odds[8 * quads :]  # of each quad
    backward = polynomials[_TERMS * quads :]  # B, updated in place
    forward = backward[span:]  # F before each quad, and after the last
    forward[0] = repeat_double(1.0)
    for first in range(0, count, DOUBLE_LANES):
        product, excess = _fill_odds(columns(log_q, first), atoms, 4 * quads, odds)

        for quad in range(quads):
            polynomial = _multiply_pairs(_pair(odds[8 * quad :]), _pair(odds[8 * quad + 4 :]))
            for power in range(_TERMS):
                polynomials[_TERMS * quad + power] = polynomial[power]
            before, after = forward[quad * span :], forward[(quad + 1) * span :]
            _step_forward(polynomial, before, after, min(4 * quad + 4, largest))

        total = _weigh_sizes(forward[quads * span :], weights, largest, backward, columns(sizes, first))
        signal_sums = columns(sums, first)
        signal_sums[0], signal_sums[1], signal_sums[2] = total, product, excess

        signal_inclusion = columns(inclusion, first)
        for quad in range(quads - 1, -1, -1):
            before = forward[quad * span :]
            by_count = _step_backward(polynomials[_TERMS * quad :], before, backward, min(4 * quad, largest))
            for member, probability in enumerate(_split_quad(odds[8 * quad :], by_count)):
                if 4 * quad + member < atoms:
                    signal_inclusion[4 * quad + member] = minimum(probability, 1.0)


@inlined
def _fill_odds(log_q: Table, atoms: int, padded_atoms: int, odds: Table) -> tuple[Row, Row]:
    """Store t and r, without overflow. Returns ∏(1 + q) in two parts: ∏(1 + min(q, 1/q)), and Σ max(log q, 0)."""
    zero = repeat_double(0.0)
    product, excess = zero + 1, zero
    for i in range(padded_atoms):
        log_odds = log_q[i] if i < atoms else zero - math.inf
        ratio = exp_of_negative(minimum(log_odds, 0 - log_odds))
        likelier = 1 / (1 + ratio)
        odds[2 * i] = where_less(log_odds, 0, likelier, ratio * likelier)
        odds[2 * i + 1] = where_less(log_odds, 0, ratio * likelier, likelier)
        product *= 1 + ratio
        excess += maximum(log_odds, 0.0)
    return product, excess


@kernel
def _pair(odds: Table) -> Polynomial:
    """The product of the next two atoms' polynomials."""
    t0, r0, t1, r1 = odds[0], odds[1], odds[2], odds[3]
    return t0 * t1 + _FLOOR, t0 * r1 + (r0 * t1 + _FLOOR), r0 * r1 + _FLOOR


@inlined
def _multiply_pairs(a: Polynomial, b: Polynomial) -> Polynomial:
    return (
        a[0] * b[0] + _FLOOR,
        a[0] * b[1] + (a[1] * b[0] + _FLOOR),
        a[0] * b[2] + (a[1] * b[1] + (a[2] * b[0] + _FLOOR)),
        a[1] * b[2] + (a[2] * b[1] + _FLOOR),
        a[2] * b[2] + _FLOOR,
    )


@inlined
def _dot(a: Polynomial, b: Polynomial) -> Row:
    """Σ_j a[j] b[j] over five terms, nested so that each is one fused multiply-add."""
    return a[0] * b[0] + (a[1] * b[1] + (a[2] * b[2] + (a[3] * b[3] + (a[4] * b[4] + _FLOOR))))


@inlined
def _step_forward(polynomial: Polynomial, before: Table, after: Table, largest: int) -> None:
    """after[k] = Σ_j polynomial[j] before[k − j]"""
    zero = repeat_double(0.0)
    window = (zero, zero, zero, zero, zero)
    for k in range(largest + 1):
        window = (before[k], window[0], window[1], window[2], window[3])
        after[k] = _dot(polynomial, window)


@inlined
def _weigh_sizes(last: Table, weights: np.ndarray, largest: int, backward: Table, sizes: Table) -> Row:
    """From F_n, store B_n and P(k | y). Returns Z′."""
    total = repeat_double(0.0)
    for k in range(largest + 1):
        total += last[k] * weights[k]
    scale = 1 / total
    for k in range(largest + 1):
        weight = scale * weights[k]
        backward[k] = weight
        sizes[k] = last[k] * weight
    return total


@inlined
def _step_backward(stored: Table, before: Table, backward: Table, largest: int) -> Polynomial:
    """backward[k] ← Σ_j polynomial[j] backward[k + j]

    Returns the weight of the supports that take one, two, three and four of the quad's atoms, less their own odds.
    """
    polynomial = (stored[0], stored[1], stored[2], stored[3], stored[4])
    one = two = three = four = repeat_double(_FLOOR)
    for k in range(largest + 1):
        ahead = (backward[k], backward[k + 1], backward[k + 2], backward[k + 3], backward[k + 4])
        behind = before[k]
        one += behind * ahead[1]
        two += behind * ahead[2]
        three += behind * ahead[3]
        four += behind * ahead[4]
        backward[k] = _dot(polynomial, ahead)
    return one, two, three, four


@inlined
def _split_quad(odds: Table, by_count: Polynomial) -> tuple[Row, ...]:
    """The four atoms' inclusion probabilities."""
    first, second = odds, odds[4:]
    return _split_pair(first, _pair(second), by_count) + _split_pair(second, _pair(first), by_count)


@kernel
def _split_pair(odds: Table, other_pair: Polynomial, by_count: Polynomial) -> tuple[Row, Row]:
    """Two atoms' inclusion probabilities, by way of the weights of their pair's giving one atom and two."""
    one = other_pair[0] * by_count[0] + other_pair[1] * by_count[1] + other_pair[2] * by_count[2]
    two = other_pair[0] * by_count[1] + other_pair[1] * by_count[2] + other_pair[2] * by_count[3]
    t0, r0, t1, r1 = odds[0], odds[1], odds[2], odds[3]
    return r0 * (t1 * one + r1 * two), r1 * (t0 * one + r0 * two)
