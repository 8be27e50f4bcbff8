import numpy as np
import pytest
from skimage import data, restoration

from bayeslens.engine import BayesLensError, denoise, psnr, read_image
from bayeslens.engine.denoising.groups import plan, plan_nonlocal
from bayeslens.engine.denoising.methods import DENOISERS
from bayeslens.engine.denoising.methods.options import EFFORTS
from bayeslens.engine.denoising.noise import NoiseModel, camera_noise
from bayeslens.engine.denoising.plan import NoisyPlane
from bayeslens.engine.jobs import Cancelled, Job, use_threads

GREY = data.camera()[60:260, 150:350]
COLOUR = data.astronaut()[20:200, 130:330]


def with_noise(image, sigma, seed=0):
    return image + sigma * np.random.default_rng(seed).standard_normal(image.shape, np.float32)


@pytest.mark.parametrize("clean", [GREY, COLOUR], ids=["grey", "colour"])
def test_more_effort_is_better_and_all_beat_single_patches_and_non_local_means(clean):
    noisy = with_noise(clean, 25)
    means = restoration.denoise_nl_means(
        noisy, 5, 6, 15, sigma=25, channel_axis=2 if clean.ndim == 3 else None
    )
    others = max(psnr(clean, means), psnr(clean, denoise(noisy, 25, method="mmse", stride=2).image))
    fast, default, best = (psnr(clean, denoise(noisy, 25, effort=effort).image) for effort in EFFORTS)
    assert others + 0.3 < fast < default < best


@pytest.mark.parametrize(("effort", "published"), [("fast", 29.57), ("default", 29.98), ("best", 30.28)])
def test_set12_reaches_the_peers_figures(effort, published, data_folder):
    images = [read_image(path) for path in sorted((data_folder / "set12").glob("*.png"))]
    scores = [
        psnr(x, denoise(with_noise(x, 25, seed), 25, method="nonlocal", effort=effort).image)
        for seed, x in enumerate(images)
    ]
    assert np.mean(scores) >= published


@pytest.mark.parametrize("clean", [GREY, COLOUR], ids=["grey", "colour"])
def test_not_knowing_the_noise_costs_little(clean):
    noisy = with_noise(clean, 20)
    assert psnr(clean, denoise(noisy).image) > psnr(clean, denoise(noisy, 20).image) - 0.15
    noisy, truth = camera_noise(clean, 15)
    as_white, blind, informed = (psnr(clean, denoise(noisy, noise).image) for noise in (15, None, truth))
    assert blind > max(informed - 0.7, as_white + 1)


@pytest.mark.parametrize("name", ["camera", "chelsea", "coins", "grass", "gravel", "text", "checkerboard"])
def test_a_clean_picture_comes_back_all_but_unchanged(name):
    clean = getattr(data, name)()[:300, :300]
    assert psnr(clean, denoise(clean).image) > 39


@pytest.mark.parametrize("sigma", [0.001, 0.03, 0.5, 3])
def test_weak_noise_is_never_made_worse(sigma):
    noisy = with_noise(GREY.astype(float), sigma)
    assert np.std(denoise(noisy, sigma).image - GREY) < 1.01 * np.std(noisy - GREY)


def test_a_flat_area_loses_nearly_all_its_noise():
    assert np.std(denoise(with_noise(np.zeros((128, 128)), 1), 1).image) < 0.07


@pytest.mark.parametrize("camera", [False, True])
def test_threads_do_not_change_a_bit(camera):
    clean = data.astronaut()[:330, :150]
    noisy = camera_noise(clean, 15)[0] if camera else with_noise(clean, 15)
    results = []
    for count in (1, 2, 5):
        with use_threads(count):
            results.append(denoise(noisy).image)
    assert np.array_equal(results[0], results[1]) and np.array_equal(results[0], results[2])


@pytest.mark.parametrize("method", ["auto", "nonlocal"])
@pytest.mark.parametrize("camera", [False, True])
def test_tiles_leave_no_seam_and_render_alone(camera, method, monkeypatch):
    clean = data.astronaut()[:240, :250]
    noisy, noise = camera_noise(clean, 20) if camera else (with_noise(clean, 20), NoiseModel.white(20))
    whole = denoise(noisy, noise, method=method).image
    monkeypatch.setattr(plan, "_LARGEST_TILE", 128)
    tiled = denoise(noisy, noise, method=method).image
    planned = DENOISERS.configure(method, {}).run(NoisyPlane(noisy, 255, noise))
    assert len(planned.tiles) == 4
    assert np.array_equal(planned.render(planned.tiles[2]), tiled[planned.tiles[2]])

    def step(image):
        return np.concatenate([image[120] - image[119], image[:, 125] - image[:, 124]])

    # Across the seams, the steps from pixel to pixel are as true as without tiles.
    assert np.std(step(tiled - clean)) < 1.02 * np.std(step(whole - clean))
    assert np.std(tiled - whole) < 0.04 * noise.sigma


@pytest.mark.parametrize("shape", [(1, 1), (640, 640), (641, 3), (1900, 1900), (2, 3300), (4000, 6000)])
def test_tiles_cover_the_image_once_and_are_bounded(shape):
    covered = np.zeros(shape, np.uint8)
    for tile in plan_nonlocal(covered, NoiseModel.white(1)).tiles:
        covered[tile] += 1
        assert 0 < max(covered[tile].shape) <= 640
    assert (covered == 1).all()


@pytest.mark.parametrize(
    "shape", [(1, 1), (1, 90), (90, 1, 3), (2, 2, 3), (7, 9), (30, 700), (47, 48, 3), (65, 66)]
)
@pytest.mark.parametrize("effort", EFFORTS)
def test_any_size_works(shape, effort):
    clean = np.full(shape, 100)
    white = with_noise(clean, 10)
    for noisy, noise in ((white, 10), (white, None), camera_noise(clean, 10)):
        result = denoise(noisy, noise, effort=effort).image
        assert result.shape == shape
        assert np.std(result) <= np.std(noisy) * (1.001 if shape[0] * shape[1] < 90 else 0.8)


@pytest.mark.parametrize("dtype", [bool, np.uint8, np.uint16, np.int32, np.float16, np.float64])
@pytest.mark.parametrize("sigma", [None, 0, 5, 1e30])
def test_a_flat_image_stays_flat(dtype, sigma):
    np.testing.assert_allclose(denoise(np.ones((40, 50, 3), dtype), sigma).image, 1, atol=1e-6)


def test_a_huge_sigma_leaves_a_smooth_image_in_range():
    result = denoise(GREY, 1e200).image
    assert np.abs(np.diff(result)).mean() < 0.5 * np.abs(np.diff(GREY.astype(float))).mean()
    assert -30 < result.min() < result.max() < 285


@pytest.mark.parametrize(("scale", "offset"), [(1 / 255, 0), (257, 0), (1e-200, 0), (1e200, 0), (1, 1e9)])
def test_the_units_do_not_matter(scale, offset):
    noisy = camera_noise(GREY, 15)[0].astype(float)
    plain, scaled = denoise(noisy), denoise(noisy * scale + offset)
    assert scaled.sigma / scale == pytest.approx(plain.sigma, rel=1e-3)
    assert psnr(GREY, (scaled.image - offset) / scale) == pytest.approx(psnr(GREY, plain.image), abs=0.05)


def test_a_grey_photo_stored_in_colour_stays_grey():
    noisy = with_noise(GREY, 15)
    result = denoise(np.dstack([noisy] * 3)).image
    assert np.ptp(result, axis=2).max() < 0.01
    assert psnr(GREY, result[..., 0]) > psnr(GREY, denoise(noisy, 15).image) - 0.2


def test_a_prior_from_any_earlier_call_serves_the_pilot():
    noisy = with_noise(GREY, 25)
    first = denoise(noisy, 25)
    assert np.array_equal(denoise(noisy, 25, prior=first.prior).image, first.image)
    other = denoise(noisy, 25, method="mmse", stride=5, patch_size=5).prior
    assert psnr(GREY, denoise(noisy, 25, prior=other).image) == pytest.approx(
        psnr(GREY, first.image), abs=0.15
    )


def test_one_tile_reports_progress_and_can_be_cancelled():
    seen = []

    def cancel_half_way(fraction, text):
        seen.append(fraction)
        if fraction > 0.5:
            job.cancelled.set()

    job = Job(cancel_half_way)
    with pytest.raises(Cancelled):
        job.run(lambda: denoise(with_noise(GREY, 25), 25))
    assert len(set(seen)) > 4 and max(seen) < 0.9


def test_an_unknown_effort_is_refused():
    with pytest.raises(BayesLensError, match="fast, default, best"):
        plan_nonlocal(GREY, NoiseModel.white(1), "utmost")
