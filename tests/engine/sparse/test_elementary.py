import numpy as np
import pytest
from scipy.stats import kstest

from bayeslens.engine.kernels import kernel
from bayeslens.engine.simd import rows
from bayeslens.engine.sparse.elementary import exp_of_negative, log, uniform


@kernel
def exponentials(values, out):
    for i in range(len(values) // 4):
        rows(out)[i] = exp_of_negative(rows(values)[i])


@kernel
def logarithms(values, out):
    for i in range(len(values) // 8):
        rows(out)[i] = log(rows(values)[i])


@kernel
def draws(streams, out):
    for i in range(len(out) // 8):
        rows(out)[i] = uniform(rows(streams)[0], i)


def test_the_exponential_has_13_digits_and_a_floor():
    values = np.append(-np.geomspace(1e-9, 660, 4000), [0, -661, -1e300, -np.inf])
    exponentials(values, out := np.empty_like(values))
    assert out == pytest.approx(np.exp(np.maximum(values, -660)), rel=1e-13, abs=0)


def test_the_logarithm_has_six_digits():
    values = np.geomspace(1e-8, 30, 8000, dtype=np.float32)
    logarithms(values, out := np.empty_like(values))
    assert out == pytest.approx(np.log(values, dtype=float), rel=3e-6, abs=0)


def test_draws_are_uniform_and_neighbouring_streams_are_unrelated():
    draws(np.arange(8, dtype=np.uint32), out := np.empty(80_000, np.float32))
    assert 0 < out.min() < out.max() < 1
    assert kstest(out, "uniform").pvalue > 0.01
    table = out.reshape(-1, 8)
    assert np.corrcoef(table[1:].T, table[:-1].T) == pytest.approx(np.eye(16), abs=0.05)
