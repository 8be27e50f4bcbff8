"""What the Patch page draws, against a visit to every support."""

from itertools import product

import numpy as np
import pytest
from scipy.fft import dctn
from scipy.stats import norm

from bayeslens.engine import read_image
from bayeslens.engine.denoising.patchwise.explanation import block_maps, explain_patch
from bayeslens.engine.denoising.patchwise.plan import NoisyImage, PatchPlan, PatchSettings, fit_priors
from bayeslens.engine.denoising.samples import sample_paths

SIGMA = 25.0
SUPPORTS = np.array(list(product((0.0, 1.0), repeat=16)))
SIZES = SUPPORTS.sum(axis=1).astype(int)


def plan_for(size, fit="em", sigma=SIGMA):
    clean = read_image(sample_paths()[0]).astype(float)
    image = NoisyImage(clean + np.random.default_rng(0).normal(0, sigma, clean.shape), sigma)
    settings = PatchSettings("mmse", size, size, "dct", fit, None)
    return PatchPlan(image, settings, fit_priors(image, settings))


def enumerated(prior, coefficients):
    """The posterior of each of the 65,536 supports, straight from the model's definition."""
    weights = np.exp(SUPPORTS @ np.log(prior.atom_probability))
    chance = prior.size_probability[SIZES] * weights / np.bincount(SIZES, weights)[SIZES]
    spread = np.hypot(prior.atom_std, SIGMA)
    fit = SUPPORTS @ (norm.logpdf(coefficients, 0, spread) - norm.logpdf(coefficients, 0, SIGMA))
    posterior = chance * np.exp(fit - fit[chance > 0].max())
    return posterior / posterior.sum()


@pytest.fixture(scope="module")
def small():
    return plan_for(4)


@pytest.mark.parametrize("place", [(20, 20), (140, 220), (150, 285), (165, 260), (400, 300)])
def test_sizes_and_curves_are_those_of_a_visit_to_every_support(small, place):
    patch, prior = explain_patch(small, *place), small.priors[0]
    coefficients = patch.coefficients.ravel()
    posterior = enumerated(prior, coefficients)
    assert patch.sizes.total == pytest.approx(np.bincount(SIZES, posterior), rel=1e-3, abs=1e-200)
    assert patch.sizes.likeliest == pytest.approx([posterior[k == SIZES].max() for k in range(17)], rel=1e-3)
    best, shares = SUPPORTS[posterior.argmax()], patch.shares
    evidence = patch.shrinkage.evidence
    assert np.array_equal(patch.map_support.ravel(), best)
    assert np.array_equal(evidence > shares.threshold, best)
    assert np.interp(evidence, shares.evidence, shares.inclusion) == pytest.approx(
        posterior @ SUPPORTS, abs=3e-3
    )

    for curves in (patch.disputed, patch.shrinkage.atom_curves(5)):
        atom = curves.atom
        factor = prior.atom_std[atom] ** 2 / (prior.atom_std[atom] ** 2 + SIGMA**2)
        assert curves.noisy[curves.actual] == pytest.approx(abs(coefficients[atom]))
        drawn = curves.estimates["random-omp"][curves.actual]
        assert drawn == pytest.approx(patch.random_omp_share.flat[atom] * factor * abs(coefficients[atom]))
        for at in range(0, len(curves.noisy), 20):
            value = curves.noisy[at]
            varied = enumerated(prior, np.where(np.arange(16) == atom, value, coefficients))
            expected = (
                factor * value * np.array([varied @ SUPPORTS[:, atom], SUPPORTS[varied.argmax(), atom]])
            )
            assert [curves.estimates[name][at] for name in ("mmse", "map")] == pytest.approx(
                expected, abs=1e-2
            )


def test_map_really_keeps_one_atom_or_all_in_most_blocks_of_the_first_sample():
    """The likeliest support of a size holds the atoms of greatest odds, so 65 candidates settle each block."""
    plan = plan_for(8)
    prior, noisy = plan.priors[0], plan.image.pixels
    mean = (noisy - SIGMA * plan.image.planes(noisy)[0]).mean()
    blocks = dctn((noisy - mean).reshape(64, 8, 64, 8).swapaxes(1, 2), axes=(2, 3), norm="ortho").reshape(
        -1, 64
    )
    p = prior.atom_probability / np.median(prior.atom_probability)
    odds = np.log(p) + norm.logpdf(blocks, 0, np.hypot(prior.atom_std, SIGMA)) - norm.logpdf(blocks, 0, SIGMA)
    best = np.cumsum(np.c_[np.zeros(len(odds)), -np.sort(-odds)], axis=1)
    sizes = (best + np.log(prior.size_probability / np.poly(-p))).argmax(axis=1)
    maps = block_maps(plan)
    assert np.mean(maps.map_size.ravel() == sizes) > 0.999
    assert 0.85 < np.mean((sizes == 1) | (sizes == 64)) < 0.95
    assert np.median(maps.support_size.ravel()[sizes == 64]) < 50


@pytest.mark.parametrize(("fit", "sigma"), [("simple", 25), ("paper", 25), ("em", 1e-3), ("em", 500)])
def test_the_curves_are_finite_for_any_prior_and_noise(fit, sigma):
    plan = plan_for(4, fit, sigma)
    for place in ((20, 20), (150, 285)):
        patch = explain_patch(plan, *place)
        drawn = [patch.shares.evidence, patch.shares.inclusion, *patch.disputed.estimates.values()]
        assert all(np.isfinite(values).all() for values in drawn)
        assert patch.sizes.likeliest.argmax() == patch.map_size
        assert np.all(patch.sizes.likeliest <= patch.sizes.total * (1 + 1e-6) + 1e-200)
