import numpy as np
import pytest
import pywt
from hypothesis import given
from hypothesis import strategies as st
from scipy.fft import dctn, idctn
from skimage import data, restoration

from bayeslens.engine import (
    BayesLensError,
    SparsePrior,
    add_noise,
    denoise,
    posterior,
    psnr,
    read_image,
    use_threads,
)
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.methods.estimators import RANDOM_OMP, patch_plan
from bayeslens.engine.denoising.noise import NoiseModel
from bayeslens.engine.denoising.patchwise.explanation import block_maps, explain_patch
from bayeslens.engine.denoising.plan import NoisyPlane
from bayeslens.engine.sparse import ESTIMATORS

CLEAN = data.camera()[100:228, 150:310]
NOISY = add_noise(CLEAN, 25)


def plan_of(noisy, estimator, priors=(), **options):
    plane = NoisyPlane(noisy, 255, NoiseModel.white(25), priors=priors)
    return patch_plan(estimator, plane, **RANDOM_OMP.configure(options).options)


@pytest.mark.parametrize("stride", [8, 3])
def test_mmse_equals_plain_loops_over_patches(stride):
    noisy = add_noise(data.camera()[100:121, 150:291], 25).astype(float)
    result, mean = denoise(noisy, 25, method="mmse", stride=stride), noisy.mean()
    total, weight = np.zeros((2, *noisy.shape))
    for top in {*range(0, 13, stride), 13}:
        for left in {*range(0, 133, stride), 133}:
            place = np.s_[top : top + 8, left : left + 8]
            found = posterior(dctn(noisy[place] - mean, norm="ortho").reshape(1, 64), result.prior, 25)
            share = 1 / (found.expected_error[0] + 0.05 * 25**2)
            total[place] += share * idctn(found.mean.reshape(8, 8), norm="ortho")
            weight[place] += share
    assert np.abs(result.image - (total / weight + mean)).max() < 1e-2


def test_the_estimators_rank_as_the_paper_says_and_overlap_helps():
    score = {method: psnr(CLEAN, denoise(NOISY, 25, method=method, stride=8).image) for method in ESTIMATORS}
    assert score["mmse"] > score["random-omp"] > score["median"] > score["map"] > psnr(CLEAN, NOISY) + 5
    assert psnr(CLEAN, denoise(NOISY, 25, method="mmse").image) > score["mmse"] + 0.8


def test_set12_reaches_the_reference_figures(data_folder):
    scores = []
    for index, path in enumerate(sorted((data_folder / "set12").iterdir())):
        clean, prior, row = read_image(path), None, []
        for method in ("mmse", "random-omp", "map"):
            result = denoise(add_noise(clean, 25, seed=index), 25, method=method, stride=8, prior=prior)
            prior = result.prior
            row.append(psnr(clean, result.image))
        scores.append(row)
    assert np.all(np.mean(scores, axis=0) > np.array([27.74, 27.67, 26.81]) - 0.05)


@pytest.mark.parametrize(
    "options",
    [
        {"dictionary": "wavelet", "patch_size": 5},
        {"dictionary": "learned", "patch_size": 6},
        {"patch_size": 4, "fit": "paper"},
        {"patch_size": 16},
        {"fit": "simple"},
    ],
    ids=str,
)
def test_every_model_denoises_and_its_prior_gives_the_same_result_again(options):
    first = denoise(NOISY, 25, method="mmse", stride=4, **options)
    assert psnr(CLEAN, first.image) > 25
    assert np.array_equal(denoise(NOISY, 25, method="mmse", stride=4, prior=first.prior).image, first.image)


def test_colour_gains_from_its_channels_and_alpha_passes_through(rng):
    clean = data.astronaut()[60:160, 160:280]
    noisy, alpha = add_noise(clean, 25), rng.integers(0, 256, clean.shape[:2])
    result = denoise(np.dstack([noisy, alpha]), 25, method="mmse", stride=4)
    apart = np.dstack([denoise(noisy[..., c], 25, method="mmse", stride=4).image for c in range(3)])
    assert psnr(clean, result.image) > psnr(clean, apart) + 1
    assert np.array_equal(result.image[..., 3], alpha)
    assert len(result.prior) == 3


@pytest.mark.parametrize("method", ["mmse", "nonlocal", "nl-means"])
@pytest.mark.parametrize("scale", [1e-30, 1 / 255, 257, 1e30])
def test_units_do_not_matter(method, scale):
    expected = denoise(NOISY, 25, method=method, stride=4).image
    scaled = denoise(NOISY.astype(float) * scale, 25 * scale, method=method, stride=4).image
    assert psnr(expected, scaled / scale, 255) > 55


@given(
    shape=st.tuples(st.integers(1, 20), st.integers(1, 20)),
    channels=st.sampled_from([(), (1,), (2,), (3,), (4,)]),
    dtype=st.sampled_from(["uint8", "uint16", "int32", "float16", "float32", "float64", "bool"]),
    sigma=st.sampled_from([None, 0, 1e-300, 1e-6, 5, 1e12, 1e300]),
    method=st.sampled_from(list(DENOISERS)),
    stride=st.integers(1, 8),
    flat=st.booleans(),
)
def test_any_small_image_and_sigma_give_a_sane_result(shape, channels, dtype, sigma, method, stride, flat):
    image = np.random.default_rng(0).integers(100, 101 if flat else 200, shape + channels).astype(dtype)
    result = denoise(image, sigma, method=method, stride=stride).image
    assert result.shape == image.shape
    assert result.dtype.kind == "f"
    assert np.abs(result - image).max() <= (1e-2 if flat or sigma in (0, 1e-300, 1e-6) else 150)


@pytest.mark.parametrize("method", ["mmse", "random-omp"])
def test_the_thread_count_does_not_matter(method):
    noisy, results = add_noise(data.camera()[:300], 25), []
    for count in (1, 4):
        with use_threads(count):
            results.append(denoise(noisy, 25, method=method, stride=5).image)
    assert np.array_equal(*results)


def test_tiles_leave_no_seams():
    plan = plan_of(NOISY, "random-omp", stride=3)
    assert len(plan.tiles) > 1
    whole = plan.render(np.s_[0:128, 0:160])
    assert all(np.allclose(plan.render(tile), whole[tile], atol=1e-3) for tile in plan.tiles)


def test_the_baselines_are_scikit_images():
    noisy, levels = NOISY.astype(float), min(4, pywt.dwt_max_level(min(NOISY.shape), "sym8"))
    expected = {
        "tv": restoration.denoise_tv_chambolle(noisy, weight=20),
        "nl-means": restoration.denoise_nl_means(noisy, 5, 6, h=15, sigma=25),
        "wavelet": restoration.denoise_wavelet(noisy, 25, "sym8", wavelet_levels=levels, rescale_sigma=False),
    }
    for method, image in expected.items():
        assert psnr(image, denoise(noisy, 25, method=method).image, 255) > 60


@pytest.mark.parametrize(
    ("method", "field"), [("mmse", "inclusion"), ("map", "map_support"), ("random-omp", "random_omp_share")]
)
def test_a_patchs_explanation_rebuilds_the_very_pixels_of_the_result(method, field):
    plan = plan_of(NOISY, method, stride=8, seed=3)
    patch, std = explain_patch(plan, 43, 141), plan.priors[0].atom_std.reshape(8, 8)
    assert (patch.top, patch.left) == (40, 136)
    removed = idctn(patch.coefficients * (1 - getattr(patch, field) * std**2 / (std**2 + 625)), norm="ortho")
    result = denoise(NOISY, 25, method=method, stride=8, seed=3).image
    assert np.allclose((NOISY - result)[40:48, 136:144], removed, atol=1e-2)


def test_the_expected_error_is_the_real_one_where_the_model_holds(rng):
    prior = denoise(NOISY, 25, method="mmse", stride=8).prior
    clean = (
        (prior.sample(2400, rng) @ prior.dictionary.T).reshape(40, 60, 8, 8).swapaxes(1, 2).reshape(320, 480)
    )
    noisy = add_noise(clean, 25)
    maps = block_maps(plan_of(noisy, "mmse", [prior], stride=8))
    squared = (denoise(noisy, 25, method="mmse", stride=8, prior=prior).image - clean) ** 2
    actual = squared.reshape(40, 8, 60, 8).mean(axis=(1, 3))
    assert np.mean(maps.expected_error**2) == pytest.approx(actual.mean(), rel=0.04)
    assert np.corrcoef(maps.expected_error.ravel() ** 2, actual.ravel())[0, 1] > 0.8
    assert maps.support_size.mean() == pytest.approx(prior.size_probability @ np.arange(65), rel=0.05)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sigma": -1}, "σ must"),
        ({"sigma": float("nan")}, "σ must"),
        ({"sigma": "25"}, "σ must"),
        ({"method": "best"}, "method must"),
        ({"stride": 0}, "Stride"),
        ({"stride": 9}, "patch size of 8, “Stride”"),
        ({"patch_size": 17}, "Patch size"),
        ({"seed": -1}, "Seed"),
        ({"prior": SparsePrior.simple(20, 2, 1)}, "square patch"),
        ({"prior": "em"}, "SparsePrior"),
        ({"strenght": 2}, "option must"),
        ({"sigma": [1, 2]}, "2 separate channels"),
        ({"axes": "ZYX"}, "axes"),
        ({"neighbours": -1}, "Neighbours"),
        ({"image": np.zeros((9, 9, 9))}, "channels"),
        ({"image": np.zeros((0, 9))}, "H×W"),
    ],
    ids=str,
)
def test_senseless_settings_get_one_sentence(options, words):
    with pytest.raises(BayesLensError, match=words):
        denoise(**{"image": NOISY, "sigma": 25, **options})
