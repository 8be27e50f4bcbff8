import itertools

import numpy as np
import pytest
from scipy.fft import dctn

from bayeslens.engine import SparsePrior, fit_prior, posterior
from bayeslens.engine.sparse import dictionaries
from bayeslens.engine.sparse.fitting import em_steps, prior_inclusion


@pytest.fixture
def truth():
    return SparsePrior(np.linspace(1, 6, 16), np.linspace(8, 20, 16), np.exp(-((np.arange(17) - 4) ** 2) / 4))


@pytest.fixture
def noisy(truth, rng):
    return truth.sample(8000, rng) + 2 * rng.normal(size=(8000, 16))


def test_em_recovers_the_prior_that_made_the_signals(truth, noisy):
    fitted = fit_prior(noisy, 2.0, iterations=60)
    assert fitted.atom_std == pytest.approx(truth.atom_std, rel=0.12)
    assert prior_inclusion(fitted) == pytest.approx(prior_inclusion(truth), abs=0.025)
    assert fitted.size_probability == pytest.approx(truth.size_probability, abs=0.05)


def test_em_raises_the_likelihood_at_every_step_and_past_the_papers_fit(noisy):
    steps = list(itertools.islice(em_steps(noisy, 2.0), 15))
    likelihoods = [likelihood for _, likelihood in steps]
    assert np.all(np.diff(likelihoods) > 0)
    assert likelihoods[-1] == pytest.approx(posterior(noisy, steps[-2][0], 2.0).log_likelihood.mean())
    assert likelihoods[-1] > posterior(noisy, fit_prior(noisy, 2.0, "paper"), 2.0).log_likelihood.mean()


def test_the_papers_fit_counts_what_survives_the_threshold():
    # The budget is n·T² = 4: the first signal loses 0, 1 and 1, and the second loses 0 and 1.
    fitted = fit_prior([[5, 1, -1, 0], [3, 0, 1, 4]], 1.0, "paper")
    assert fitted.atom_probability == pytest.approx([2 / 3, 0, 0, 1 / 3], abs=0.01)
    assert fitted.size_probability == pytest.approx([0, 0.5, 0.5, 0, 0], abs=0.01)
    assert fitted.atom_std[[0, 3]] == pytest.approx([4, 15**0.5])


def test_the_simple_fit_finds_the_one_size_and_spread(rng):
    noisy = SparsePrior.simple(32, 3, 10.0).sample(2000, rng) + 0.1 * rng.normal(size=(2000, 32))
    fitted = fit_prior(noisy, 0.1, "simple", threshold=1.5)
    assert fitted.size_probability[3] == 1
    assert fitted.atom_std == pytest.approx(np.full(32, 10), rel=0.05)


@pytest.mark.parametrize("size", range(4, 17))
def test_dictionaries_are_unitary_and_the_dct_is_scipys(size, rng):
    patch = rng.normal(size=(size, size))
    assert patch.ravel() @ dictionaries.dct_dictionary(size) == pytest.approx(
        dctn(patch, norm="ortho").ravel()
    )
    haar = dictionaries.wavelet_dictionary(size)
    assert np.allclose(haar.T @ haar, np.eye(size**2))


def test_a_learned_dictionary_finds_a_slanted_stripe(rng):
    stripe = np.cos(np.add.outer(np.arange(6), np.arange(6)) * 1.3).ravel()
    stripe = (stripe - stripe.mean()) / np.linalg.norm(stripe - stripe.mean())
    learned = dictionaries.learn_dictionary(
        rng.normal(size=(4000, 1)) * 5 * stripe + rng.normal(size=(4000, 36)), 1.0
    )
    assert np.allclose(learned.T @ learned, np.eye(36))
    assert np.abs(stripe @ dictionaries.dct_dictionary(6)).max() < 0.8
    assert np.abs(stripe @ learned).max() > 0.9


def test_one_step_of_em_from_a_given_prior_takes_the_means_of_its_posterior(truth, rng):
    noisy = truth.sample(1030, rng) + 4 * rng.normal(size=(1030, 16))  # The second batch is mostly padding.
    found, fitted = posterior(noisy, truth, 4.0), fit_prior(noisy, 4.0, iterations=1, start=truth)
    energy = np.average(noisy**2, axis=0, weights=found.inclusion)
    assert fitted.atom_std == pytest.approx(np.sqrt(energy - 4.0**2), rel=1e-4)
    assert fitted.size_probability == pytest.approx(found.size_probability.mean(axis=0), abs=1e-5)
    assert prior_inclusion(fitted) == pytest.approx(found.inclusion.mean(axis=0), abs=1e-3)
