"""The estimators against enumeration of every support, in decimal arithmetic that cannot overflow."""

import itertools
import math
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from bayeslens.engine import BayesLensError, SparsePrior, estimate, oracle, posterior, use_threads
from bayeslens.engine.sparse import references
from bayeslens.engine.sparse.estimators import BATCH_SIZE
from bayeslens.engine.sparse.fitting import prior_inclusion


def enumerate_supports(beta, prior, sigma):
    """Every support as a row of booleans, its posterior probability, and log p(y)."""
    n = len(beta)
    sigma = np.broadcast_to(sigma, n)
    supports = np.array(list(itertools.product([False, True], repeat=n)))
    weights = np.array([np.prod(prior.atom_probability[s]) for s in supports])
    sizes = supports.sum(axis=1)
    totals = np.bincount(sizes, weights)
    priors = prior.size_probability[sizes] * weights / np.where(totals > 0, totals, 1)[sizes]
    supports, priors = supports[priors > 0], priors[priors > 0]
    with localcontext(Context(prec=1400, Emax=MAX_EMAX, Emin=MIN_EMIN)):

        def log_density(b, *stds):
            variance = sum(Decimal(float(std)) ** 2 for std in stds)
            return -(Decimal(float(b)) ** 2) / variance / 2 - Decimal(
                math.log(math.hypot(*stds) * math.tau**0.5)
            )

        table = [
            (log_density(b, e), log_density(b, e, s))
            for b, e, s in zip(beta, sigma, prior.atom_std, strict=True)
        ]
        logs = [
            Decimal(math.log(p)) + sum(table[i][int(on)] for i, on in enumerate(s))
            for p, s in zip(priors, supports, strict=True)
        ]
        top = max(logs)
        odds = np.exp([float(value - top) for value in logs])
    return supports, odds / odds.sum(), float(top) + math.log(odds.sum())


def random_prior(rng, n, kind):
    sizes = {
        "general": rng.random(n + 1),
        "fixed": np.arange(n + 1) == rng.integers(n + 1),
        "gaps": (rng.random(n + 1) < 0.4) | (np.arange(n + 1) == n // 2),
        "steep": 10.0 ** rng.uniform(-200, 0, n + 1),
    }[kind]
    return SparsePrior(
        10.0 ** rng.uniform(-30 if kind == "steep" else -2, 0, n), rng.uniform(0.2, 5, n), sizes
    )


@given(
    seed=st.integers(0, 2**32),
    n=st.integers(1, 7),
    kind=st.sampled_from(["general", "fixed", "gaps", "steep"]),
    largest=st.sampled_from([0, 1, 2, 4, 9, 150, 300]),
)
def test_posterior_and_map_equal_enumeration_for_any_finite_input(seed, n, kind, largest):
    rng = np.random.default_rng(seed)
    prior, sigma = random_prior(rng, n, kind), rng.uniform(0.3, 2, n)
    rows = rng.normal(size=(4, n)) * 10.0 ** (rng.uniform(0, largest, (4, n)) * (rng.random((4, n)) < 0.7))
    found, likeliest = posterior(rows, prior, sigma), estimate(rows, prior, sigma, "map")
    for index, beta in enumerate(rows):
        supports, probability, log_likelihood = enumerate_supports(beta, prior, sigma)
        assert found.inclusion[index] == pytest.approx(probability @ supports, abs=1e-6)
        assert found.size_probability[index] == pytest.approx(
            np.bincount(supports.sum(1), probability, n + 1), abs=1e-6
        )
        assert np.array_equal(likeliest[index] != 0, supports[probability.argmax()])
        if largest <= 4:
            assert found.log_likelihood[index] == pytest.approx(log_likelihood, rel=1e-6, abs=1e-6)


@pytest.mark.parametrize("size", [40.0, 1e6, 1e20, 1e300])
def test_equal_huge_coefficients_share_a_fixed_support_by_their_prior_odds(size):
    prior = SparsePrior([1, 2, 3, 4, 5, 6], np.ones(6), [0, 0, 1, 0, 0, 0, 0])
    beta = np.array([size, -size, size, size, 0.5, 0])
    supports, probability, _ = enumerate_supports(beta, prior, 0.5)
    assert posterior([beta], prior, 0.5).inclusion[0] == pytest.approx(probability @ supports, abs=1e-7)


def test_mean_error_and_median_follow_from_the_enumerated_mixture(rng):
    prior, beta = random_prior(rng, 6, "general"), np.array([0.2, -1.5, 2.5, 3.0, -6.0, 1.9])
    supports, probability, _ = enumerate_supports(beta, prior, 1.0)
    shrinkage = prior.atom_std**2 / (prior.atom_std**2 + 1)
    oracles = oracle(np.tile(beta, (len(supports), 1)), supports, prior, 1.0)
    mean, found = probability @ oracles, posterior([beta], prior, 1.0)
    assert found.mean[0] == pytest.approx(mean)
    assert references.exhaustive_mmse([beta], prior, 1.0)[0] == pytest.approx(mean)
    assert found.expected_error[0] == pytest.approx(
        probability @ ((oracles - mean) ** 2 + supports * shrinkage).sum(1)
    )
    grid, g = np.linspace(-8, 8, 160_001)[:, None], probability @ supports
    cdf = (1 - g) * (grid >= 0) + g * norm.cdf(grid, shrinkage * beta, np.sqrt(shrinkage))
    assert estimate([beta], prior, 1.0, "median")[0] == pytest.approx(
        grid[(cdf >= 0.5).argmax(0), 0], abs=2e-4
    )


@pytest.mark.parametrize("n", [25, 64, 256])
def test_large_dictionaries_match_whole_number_arithmetic(rng, n):
    prior, beta = SparsePrior.simple(n, n // 3, 1.0), rng.normal(size=n) * 3
    exact = references.exact_inclusion(np.exp(beta**2 / 4), n // 3)[-1]
    assert posterior([beta], prior, 1.0).inclusion[0] == pytest.approx(exact, abs=1e-10)
    assert set(np.flatnonzero(estimate([beta], prior, 1.0, "map"))) == set(
        np.argsort(-np.abs(beta))[: n // 3]
    )


def test_map_takes_exactly_k_of_tied_atoms():
    assert np.count_nonzero(estimate(np.ones((1, 20)), SparsePrior.simple(20, 3, 1.0), 1.0, "map")) == 3


def test_random_omp_draws_atom_by_atom_in_proportion_to_q(rng):
    prior, beta = random_prior(rng, 5, "general"), np.array([0.3, -1.0, 2.0, 3.0, 1.5])
    shrinkage = prior.atom_std**2 / (prior.atom_std**2 + 1)
    q = prior.atom_probability * np.sqrt(1 - shrinkage) * np.exp(shrinkage * beta**2 / 2)
    supports, probability, _ = enumerate_supports(beta, prior, 1.0)
    expected = np.zeros(5)
    for size, chance in enumerate(np.bincount(supports.sum(1), probability)):
        for order in itertools.permutations(range(5), size):
            left = q.sum() - np.cumsum([0, *q[list(order)]])[:-1]
            expected[list(order)] += chance * np.prod(q[list(order)] / left)
    shares = estimate(np.tile(beta, (2000, 1)), prior, 1.0, "random-omp", runs=100) / (shrinkage * beta)
    assert shares.mean(axis=0) == pytest.approx(expected, abs=0.004)
    assert shares.var(axis=0) == pytest.approx(expected * (1 - expected) / 100, rel=0.15)


def test_results_do_not_depend_on_the_thread_count(rng):
    prior, rows = random_prior(rng, 16, "general"), rng.normal(size=(5000, 16)) * 2
    results = []
    for count in (1, 3):
        with use_threads(count):
            results.append(estimate(rows, prior, 1.0, "random-omp", seed=4))
    assert np.array_equal(*results)
    assert not np.array_equal(results[0], estimate(rows, prior, 1.0, "random-omp", seed=5))


def test_random_omp_draws_afresh_for_equal_signals_in_every_batch(rng):
    rows = np.ones((2 * BATCH_SIZE, 16))
    found = estimate(rows, random_prior(rng, 16, "general"), 1.0, "random-omp")
    assert np.all(found[:BATCH_SIZE] == found[BATCH_SIZE:], axis=1).mean() < 0.05


def test_the_likelihood_of_huge_coefficients_equals_enumeration(rng):
    prior, beta = random_prior(rng, 5, "general"), np.array([3e4, -1e5, 2.0, 0.1, 9e3])
    assert posterior([beta], prior, 1.0).log_likelihood[0] == pytest.approx(
        enumerate_supports(beta, prior, 1.0)[2], rel=1e-12
    )


def test_samples_follow_the_prior(rng):
    prior = random_prior(rng, 6, "gaps")
    support = prior.sample(40_000, rng) != 0
    assert support.mean(axis=0) == pytest.approx(prior_inclusion(prior), abs=0.01)
    assert np.bincount(support.sum(1), minlength=7) / 40_000 == pytest.approx(
        prior.size_probability, abs=0.01
    )


def test_impossible_atoms_stay_out_whatever_the_evidence():
    prior = SparsePrior([0, 1, 1], [1, 1, 0], [1, 1, 1, 0])
    for size in (3.0, 1e3, 1e200):
        assert posterior([[size, 1, 1]], prior, 1.0).inclusion[0, 0] == pytest.approx(0, abs=1e-12)


def test_the_papers_recursion_is_exact_for_small_k_and_needs_its_guards_for_large(rng):
    q = np.exp(rng.normal(size=64) * 2)
    exact = references.exact_inclusion(q, 40)
    raw, guarded = (references.recursive_inclusion(q, 40, guarded=g) for g in (False, True))
    assert np.allclose(raw[:3], exact[:3], rtol=0, atol=1e-12)
    assert np.allclose(guarded[:3], exact[:3], rtol=0, atol=1e-12)
    assert np.abs(raw - exact).max() > 1
    # The guards keep g a probability and near the truth on average, though single atoms stray by 0.1.
    assert 0 <= guarded.min() <= guarded.max() <= 1
    assert np.abs(guarded - exact).mean(axis=1).max() < 0.05


@pytest.mark.parametrize(
    "call",
    [
        lambda: SparsePrior([1, 1], [1], [1, 1, 1]),
        lambda: SparsePrior([1, -1], [1, 1], [1, 1, 1]),
        lambda: SparsePrior([1, 0], [1, 1], [0, 0, 1]),
        lambda: SparsePrior([1, 1], [1, 1], [0, 0, 0]),
        lambda: SparsePrior([1, 1], [1, 1], [1, 1, 1], np.ones((2, 2))),
        lambda: posterior([[1, np.nan]], SparsePrior.simple(2, 1, 1), 1),
        lambda: posterior([[1, 2, 3]], SparsePrior.simple(2, 1, 1), 1),
        lambda: posterior([[1, 2]], SparsePrior.simple(2, 1, 1), 0),
        lambda: references.exhaustive_mmse(np.ones((1, 64)), SparsePrior.simple(64, 20, 1), 1),
    ],
)
def test_senseless_input_is_refused(call):
    with pytest.raises(BayesLensError):
        call()
