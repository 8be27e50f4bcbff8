from dataclasses import replace

import numpy as np
import pytest
from face_folders import decibels, fit
from scipy import ndimage

from bayeslens.engine import (
    BayesLensError,
    degrade,
    draw_faces,
    fit_restorer,
    use_threads,
)
from bayeslens.engine.faces.resampling import resize
from bayeslens.engine.landmarks.analysis.expectation import fill_missing

NAMED = ("camera", "ridge", "minimax", "pca", "mean")


def camera_of(learned):
    return fit(learned, "camera").model.camera


@pytest.fixture
def sets(faces):
    return (
        faces.images[:30],
        faces.points[:30],
        degrade(faces.images[30:50], "threshold"),
        faces.points[30:50],
    )


def test_mean_and_pca_equal_their_definitions(sets):
    clean, _, degraded, _ = sets
    np.testing.assert_allclose(
        fit_restorer(*sets, method="mean").restore(degraded)[3], clean.mean(axis=0), atol=1e-3
    )
    mean = clean.mean(axis=0).ravel()
    _, sizes, axes = np.linalg.svd(clean.reshape(30, -1).astype(float) - mean, full_matrices=False)
    basis = axes[: np.argmax(np.cumsum(sizes**2) >= 0.95 * np.sum(sizes**2)) + 1]
    expected = (mean + (degraded[0].ravel() - mean) @ basis.T @ basis).clip(0, 255)
    np.testing.assert_allclose(
        fit_restorer(*sets, method="pca").restore(degraded[0]).ravel(), expected, atol=0.05
    )


def test_the_webcam_is_learned_and_undone(trial):
    learned, inputs, originals = trial("blur=1.2,tone=2.2,noise=1")
    camera, restorer = camera_of(learned), fit(learned)
    assert restorer.method == "camera"
    assert camera.blur == pytest.approx(1.2, abs=0.15) and camera.gamma == pytest.approx(2.2, abs=0.15)
    assert camera.noise_at(np.array(64)) == pytest.approx(8, rel=0.15)
    without_networks = replace(restorer, model=replace(restorer.model, inverse=None))
    assert decibels(without_networks.restore(inputs), originals) > decibels(inputs, originals) + 8
    minimax = decibels(fit(learned, "minimax").restore(inputs), originals)
    assert decibels(restorer.restore(inputs), originals) > minimax + 7


def test_a_threshold_is_found(trial, faces):
    learned, inputs, originals = trial("threshold=40")
    level = np.argmax(camera_of(learned).tone_curve()[0] > 0) / 8
    assert level == pytest.approx(np.percentile(faces.images, 40), abs=6)
    ridge = decibels(fit(learned, "ridge").restore(inputs), originals)
    assert decibels(fit(learned).restore(inputs), originals) > ridge + 3


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        ("jpeg=35", "JPEG at quality 35"),
        ("low-resolution=3", "a resolution of 22×15"),
        ("noise=0.3", "noise"),
        (lambda images: ndimage.gaussian_filter(images, (0, 0.5, 0.5)), "blur of σ 0.5"),
        (lambda images: 255 - images, "inversion"),
    ],
    ids=["jpeg", "resolution", "noise", "blur", "negative"],
)
def test_each_fault_is_named_and_the_face_comes_out_better(trial, spoil, words):
    learned, inputs, originals = trial(spoil)
    restorer = fit(learned)
    assert words in restorer.reason and not (camera_of(learned).changes_tone and words != "inversion")
    assert decibels(restorer.restore(inputs), originals) > decibels(inputs, originals)


def test_faultless_faces_come_back_untouched(trial):
    learned, inputs, _ = trial(lambda images: images)
    np.testing.assert_array_equal(fit(learned).restore(inputs), inputs)


def test_smaller_grey_faces_in_other_units_give_clean_size_colour_and_units():
    drawn = draw_faces(12, size=(48, 36), colour=True)
    small = resize(drawn.grey().images, (24, 18)) / 255
    for method in NAMED:
        restorer = fit_restorer(
            (257 * drawn.images[:28]).astype(np.uint16), drawn.points[:28], small[28:44], drawn.points[28:44] / 2,
            method=method, clean_subjects=drawn.subjects[:28], degraded_subjects=drawn.subjects[28:44],
        )  # fmt: skip
        restored = restorer.restore(small[44:])
        assert restored.shape == (4, 48, 36, 3) and decibels(restored / 257, drawn.images[44:]) > 13


def test_grey_stays_grey_though_the_degraded_faces_have_colour(sets):
    tinted = sets[2][..., None] * [1, 0.5, 0.2]
    assert fit_restorer(*sets[:2], tinted, sets[3], method="ridge").restore(tinted).shape == sets[2].shape


def test_results_do_not_depend_on_the_number_of_threads(sets):
    with use_threads(1):
        alone = fit_restorer(*sets).restore(sets[2][:2])
    with use_threads(3):
        np.testing.assert_allclose(fit_restorer(*sets).restore(sets[2][:2]), alone, atol=0.05)


def test_missing_landmarks_are_inferred_and_discard_no_face(faces, sets, rng):
    points = faces.points.copy()
    gone = rng.random(points.shape[:2]) < 0.2
    points[gone] = np.nan
    guess = np.broadcast_to(np.nanmean(points, axis=0), points.shape)
    errors = [np.abs(filled - faces.points)[gone].mean() for filled in (fill_missing(points), guess)]
    assert errors[0] < 0.5 * errors[1]
    points[0], points[30:, 5] = np.nan, np.nan
    restorer = fit_restorer(sets[0], points[:30], sets[2], points[30:50], method="ridge")
    assert len(restorer.model.clean) == 30 and np.isfinite(restorer.restore(sets[2])).all()


@pytest.mark.parametrize("method", ["auto", "detail", *NAMED])
def test_three_flat_faces_of_a_few_pixels_still_work(method):
    flat, points = np.full((3, 5, 4), 80, np.uint8), np.zeros((3, 1, 2))
    assert fit_restorer(flat, points, flat, points, method=method).restore(flat) == pytest.approx(80, abs=1)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"clean_subjects": ["a", "b"] * 15}, "at least 3 people"),
        ({"clean_subjects": range(30), "degraded_subjects": range(29, 49)}, "both have 29"),
        ({"clean_points": np.full((30, 22, 2), np.nan)}, "no landmarks"),
        ({"clean_points": None}, "30×K×2"),
        ({"clean_points": np.zeros((30, 5, 2))}, "same points"),
        ({"degraded": np.full((20, 65, 46), np.nan)}, "NaN"),
        ({"degraded": [np.zeros((9, 9)), np.zeros((8, 8))]}, "differ in size"),
        ({"clean": np.broadcast_to(0, (30, 4000, 3000))}, "aligned crops"),
        ({"method": "magic"}, "must be one of"),
        ({"variance": 2}, "from 0 to 1"),
        ({"varaince": 0.5}, "must be one of"),
    ],
)
def test_bad_input_is_told_what_to_do(sets, change, words):
    arguments = dict(zip(("clean", "clean_points", "degraded", "degraded_points"), sets, strict=True))
    with pytest.raises(BayesLensError, match=words):
        fit_restorer(**arguments | change)


@pytest.mark.parametrize("degradation", ["low-resolution=3", "jpeg=10"])
def test_faces_that_were_aligned_after_the_photo_still_come_out_better(trial, rng, degradation):
    def photograph(images):
        shifts = rng.uniform(0, 3, (len(images), 2))
        photos = np.stack(
            [ndimage.shift(x, by, mode="nearest") for x, by in zip(images, shifts, strict=True)]
        )
        taken = degrade(photos, degradation)
        return np.stack([ndimage.shift(y, -by, mode="nearest") for y, by in zip(taken, shifts, strict=True)])

    learned, inputs, originals = trial(photograph)
    assert decibels(fit(learned).restore(inputs), originals) > decibels(inputs, originals)
