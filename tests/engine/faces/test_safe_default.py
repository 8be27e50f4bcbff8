"""What `auto` does where the evidence is weak, or a face is not what it has learned."""

import numpy as np
import pytest
from face_folders import SIZE, decibels, fit

from bayeslens.engine import degrade, draw_faces, fit_restorer, load_face_set
from bayeslens.engine.faces.datasets.schemes import join_schemes
from bayeslens.engine.faces.examples import prepare_examples
from bayeslens.engine.faces.resampling import gaussian_blur
from bayeslens.engine.faces.training import TrainingSets


def in_another_room(images):
    """Dim, lit from one side, before a dark backdrop, and with another exposure for each."""
    down, across = np.meshgrid(*(np.linspace(-1, 1, side) for side in SIZE), indexing="ij")
    light = np.where(across**2 + 0.6 * down**2 < 0.7, 0.6 + 0.15 * across, 0.2)
    exposures = np.random.default_rng(0).uniform(0.6, 1.4, (len(images), 1, 1))
    return (images * gaussian_blur(light.astype(np.float32), 1.5) * exposures).astype(np.float32)


@pytest.mark.parametrize(
    "spoil",
    ["edges", lambda images: images[:, ::-1], lambda images: 2 * np.abs(images - 120)],
    ids=["edges", "upside down", "solarised"],
)
def test_faces_that_no_camera_explains_come_back_as_they_are(trial, spoil):
    sets, inputs, _ = trial(spoil)
    restorer = fit(sets)
    assert restorer.method == "unchanged" and "left as they are, because" in restorer.reason
    assert "failed its check" in fit(sets, "camera").reason
    np.testing.assert_array_equal(restorer.restore(inputs), inputs.clip(0, 255))


def test_dark_faces_from_another_room_keep_their_exposure_and_gain_detail(faces):
    truth = in_another_room(faces.images[35:])
    seen = degrade(truth, "blur=1.2,noise=0.4")
    restorer = fit_restorer(faces.images[:35], faces.points[:35], seen[:25], faces.points[35:60])
    assert restorer.method == "detail" and "keep their own exposure" in restorer.reason
    restored = restorer.restore(seen[25:])
    assert np.abs(gaussian_blur(restored - seen[25:], 6)).max() < 2
    assert decibels(restored, truth[25:]) > decibels(seen[25:], truth[25:]) + 1.5


def test_darker_skin_is_not_taken_for_a_tone_curve(faces):
    order = np.argsort(faces.images[:, 28:42, 14:32].mean(axis=(1, 2)))
    dark, new, light = order[:24:2], order[1:24:2], order[35:]
    seen = degrade(faces.images, "noise=0.5")
    sets = faces.images[light], faces.points[light], seen[dark], faces.points[dark]
    learned = TrainingSets(*prepare_examples(*sets, None, None))

    def lightening(method):
        return (fit(learned, method).restore(seen[new]) - seen[new])[:, 28:42, 14:32].mean()

    assert abs(lightening("auto")) < 1 < 10 < lightening("camera")


@pytest.mark.parametrize("degradation", ["blur=1.2,tone=2.2,noise=1", "threshold", "blur=1.5", "tone=2.2"])
def test_a_face_from_another_camera_is_noticed_and_left_to_the_blind_restorer(trial, rng, degradation):
    sets, inputs, originals = trial(degradation)
    restorer = fit(sets)
    assert restorer.method == "camera" and not restorer.is_unfamiliar(inputs).any()
    np.testing.assert_array_equal(restorer.restore(inputs), fit(sets, "camera").restore(inputs))
    others = np.stack([*originals, np.full(SIZE, 128), rng.uniform(0, 255, SIZE)]).astype(np.float32)
    assert restorer.is_unfamiliar(others).all()
    restored = restorer.restore(others)
    assert decibels(restored[:-2], originals) > 42
    np.testing.assert_allclose(restored[-2], 128, atol=0.5)
    np.testing.assert_allclose(restored.mean(axis=(1, 2)), others.mean(axis=(1, 2)), atol=1)


def test_a_face_with_other_faults_than_the_cameras_is_still_restored(trial):
    sets, _, originals = trial("tone=2.2")
    restorer, noisy = fit(sets), degrade(originals, "noise=1")
    assert restorer.is_unfamiliar(noisy).all()
    assert decibels(restorer.restore(noisy), originals) > decibels(noisy, originals) + 3


def test_grey_faces_get_colour_only_when_it_is_asked_for():
    drawn = draw_faces(24, size=(48, 36), colour=True).take(range(0, 96, 4))
    seen = degrade(drawn.grey().images, "tone=2.2")
    sets = drawn.images[:12], drawn.points[:12], seen[12:22], drawn.points[12:22]
    learned = TrainingSets(*prepare_examples(*sets, None, None))
    plain, coloured = (fit(learned, colourise=asked).restore(seen[22:]) for asked in (False, True))
    assert np.ptp(plain, axis=3).max() == 0 and np.ptp(coloured, axis=3).mean() > 10
    assert decibels(plain[..., 0], drawn.grey().images[22:]) > 24
    in_colour = degrade(drawn.images[22:], "tone=2.2")
    assert (
        fit(learned).is_unfamiliar(in_colour).all()
        and decibels(fit(learned).restore(in_colour), in_colour) > 42
    )


def test_sixteen_bit_and_float_copies_of_the_sets_give_the_same_restorer(faces):
    clean, seen = np.rint(faces.images[:20]), np.rint(degrade(faces.images[20:36], "webcam"))
    results = []
    for dtype, white in ((np.uint8, 255), (np.uint16, 65535), (np.float32, 1)):
        first, second = ((stack.astype(float) * white / 255).astype(dtype) for stack in (clean, seen))
        restorer = fit_restorer(first, faces.points[:20], second[:14], faces.points[20:34])
        results.append(restorer.restore(second[14:]) * (255 / white))
    np.testing.assert_allclose(results[1:], [results[0]] * 2, atol=1e-3)


@pytest.mark.parametrize("degradation", ["blur=1,noise=0.5", "webcam"])
def test_webcam_faces_stay_themselves_when_the_clean_ones_are_from_a_studio(data_folder, degradation):
    clean, other = join_schemes(
        *(load_face_set(data_folder / name, size=SIZE) for name in ("london", "bioid"))
    )
    seen = degrade(other.images, degradation)
    restorer = fit_restorer(clean.images, clean.points, seen[:30], other.points[:30])
    restored = restorer.restore(seen[30:])
    truth = degrade(other.images[30:], "tone=2.2" if degradation == "webcam" else ())
    assert restorer.method == "detail" and np.ptp(restored, axis=3).max() == 0
    assert decibels(restored[..., 0], truth) > decibels(seen[30:], truth) + 1
