"""The exponential, the logarithm and random numbers on `simd` rows, for which LLVM has no vector forms."""

import math

from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import Row, maximum, reinterpreted, repeat_double

_LOG_2 = math.log(2)

# IEEE 754: the bits of the mantissa and the bias of the exponent.
_DOUBLE_MANTISSA, _DOUBLE_BIAS = 52, 1023
_FLOAT_MANTISSA, _FLOAT_BIAS = 23, 127
_FLOAT_MANTISSA_MASK = (1 << _FLOAT_MANTISSA) - 1
# The float32 bits of 1, √½ and 2²³.
_ONE, _ROOT_OF_HALF, _TWO_TO_23 = 0x3F800000, 0x3F3504F3, 0x4B000000

# Adding this rounds a float64 to a whole number, and leaves that number as a biased exponent in the low bits.
_ROUNDER = 1.5 * 2**_DOUBLE_MANTISSA + _DOUBLE_BIAS
_TAYLOR = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
# e⁻⁶⁶⁰ ≈ 10⁻²⁸⁷ is clear of the denormal numbers, which are slow.
_LEAST_EXPONENT = -660.0
# The series has 2/5 here. A little more makes up for the terms that are left off.
_LAST_LOG_TERM = 0.4087

# 2³² over the golden ratio, and the multipliers of Chris Wellons's lowbias32 hash.
_GOLDEN_STEP, _FIRST_MIXER, _SECOND_MIXER = 0x9E3779B9, 0x7FEB352D, 0x846CA68B


@kernel
def exp_of_negative(x: Row) -> Row:
    """e^x for float64 x ≤ 0, to 13 digits, and no less than e⁻⁶⁶⁰: 2^power times the Taylor series of the rest."""
    x = maximum(x, _LEAST_EXPONENT)
    biased_power = x * (1 / _LOG_2) + _ROUNDER
    rest = x - (biased_power - _ROUNDER) * _LOG_2
    series = repeat_double(0.0)
    for term in _TAYLOR:
        series = series * rest + term
    return series * reinterpreted(reinterpreted(biased_power) << _DOUBLE_MANTISSA)


@kernel
def log(x: Row) -> Row:
    """The natural logarithm of positive float32, to six digits.

    With x = 2^power · mantissa and the mantissa from √½ to √2, log mantissa = 2 artanh s = 2s + 2s³/3 + 2s⁵/5 + …
    """
    bits = reinterpreted(x) + (_ONE - _ROOT_OF_HALF)
    mantissa = reinterpreted((bits & _FLOAT_MANTISSA_MASK) + _ROOT_OF_HALF)
    power = reinterpreted((bits >> _FLOAT_MANTISSA) ^ _TWO_TO_23) - (2.0**_FLOAT_MANTISSA + _FLOAT_BIAS)
    s = (mantissa - 1) / (mantissa + 1)
    return s * (2 + s * s * (2 / 3 + s * s * _LAST_LOG_TERM)) + power * _LOG_2


@kernel
def uniform(streams: Row, counter: int) -> Row:
    """Draw number `counter` of each uint32 stream: a float32 strictly between 0 and 1."""
    bits = streams + counter * _GOLDEN_STEP
    bits = (bits ^ (bits >> 16)) * _FIRST_MIXER
    bits = (bits ^ (bits >> 15)) * _SECOND_MIXER
    from_one_to_two = reinterpreted((bits >> (32 - _FLOAT_MANTISSA)) ^ _ONE)
    return from_one_to_two - (1 - 2.0 ** -(_FLOAT_MANTISSA + 1))
