"""`restore_photo`, on a real portrait that no network was trained on."""

import io
from dataclasses import replace

import numpy as np
import pytest
from face_folders import SIZE, decibels, fit
from PIL import Image as Picture
from scipy import ndimage
from skimage import data

from bayeslens.engine import BayesLensError, degrade, restore_photo, use_threads
from bayeslens.engine.faces.alignment import eye_places
from bayeslens.engine.faces.blind import network
from bayeslens.engine.faces.photos import PhotoRestorer, find_eyes
from bayeslens.engine.faces.whole.blending import head_weight
from bayeslens.engine.faces.whole.restoring import TONE_UNDONE, UNFAMILIAR_FACE, restore_in_photo
from bayeslens.engine.images import Image, to_grey
from bayeslens.engine.jobs import Cancelled

PORTRAIT = data.astronaut()[:288, 64:384]
EYES = np.array([[139.5, 101.0], [182.5, 103.5]])
FACE = np.s_[64:176, 112:208]


def spoiled(photo, blur=1.3, noise=6, quality=60):
    seen = ndimage.gaussian_filter(photo.astype(float), blur, axes=(0, 1))
    seen += noise * np.random.default_rng(0).standard_normal(seen.shape)
    file = io.BytesIO()
    Picture.fromarray(seen.clip(0, 255).round().astype(np.uint8)).save(file, "JPEG", quality=quality)
    return np.asarray(Picture.open(file))


def gain(result, seen, truth, part=FACE):
    return decibels(result[part], truth[part].astype(float)) - decibels(seen[part], truth[part].astype(float))


SEEN = spoiled(PORTRAIT)


@pytest.fixture(scope="module")
def restored():
    return restore_photo(SEEN, eyes=EYES)


def test_the_face_is_found_and_restored_and_the_rest_is_left_alone():
    result = restore_photo(SEEN)
    assert result.shape == SEEN.shape and result.dtype == np.float32
    assert gain(result, SEEN, PORTRAIT) > 1
    np.testing.assert_array_equal(result[250:], SEEN[250:])
    np.testing.assert_array_equal(result[:, :60], SEEN[:, :60])


@pytest.mark.parametrize("exposure", [1, 0.3])
def test_exposure_and_skin_tone_are_kept(exposure):
    seen = spoiled(PORTRAIT * exposure, noise=4)
    change = restore_photo(seen, eyes=EYES) - seen
    assert np.abs(change[FACE].mean(axis=(0, 1))).max() < 1


def test_a_good_photo_hardly_changes():
    assert decibels(restore_photo(PORTRAIT, eyes=EYES), PORTRAIT) > 42


@pytest.mark.parametrize(
    "photo",
    [np.full((90, 120), 128, np.uint8), data.coffee()[::2, ::2], np.zeros((1, 1, 3))],
    ids=["blank", "coffee", "one pixel"],
)
def test_no_face_means_no_change_and_a_message(photo, caplog):
    np.testing.assert_array_equal(restore_photo(photo), photo)
    assert "No face was found" in caplog.text


def test_grey_stays_grey_however_it_is_stored():
    grey = spoiled(to_grey(PORTRAIT))
    plain, in_colour, with_axis = (
        restore_photo(photo, eyes=EYES) for photo in (grey, np.dstack([grey] * 3), grey[..., None])
    )
    assert gain(plain, grey, to_grey(PORTRAIT)) > 1 and not np.ptp(in_colour, axis=2).any()
    assert decibels(in_colour[..., 0], plain) > 70
    np.testing.assert_array_equal(with_axis, plain[..., None])


@pytest.mark.parametrize(("dtype", "white"), [(np.uint16, 65535), (np.float32, 1), (np.float64, 255)])
@pytest.mark.parametrize(
    "options", [{}, {"denoise_rest": True, "enlarge": 2}], ids=["plain", "with all options"]
)
def test_a_deeper_copy_gives_the_same_result(dtype, white, options):
    photo = SEEN[40:200, 96:224]
    copy = (photo.astype(float) * white / 255).astype(dtype)
    np.testing.assert_allclose(
        restore_photo(copy, **options) * (255 / white), restore_photo(photo, **options), atol=2e-3
    )


def test_alpha_passes_through(restored, rng):
    alpha = rng.integers(256, size=SEEN.shape[:2], dtype=np.uint8)
    np.testing.assert_array_equal(
        restore_photo(np.dstack([SEEN, alpha]), eyes=EYES), np.dstack([restored, alpha])
    )
    assert restore_photo(np.dstack([SEEN[..., 0], alpha]), eyes=[], enlarge=2).shape == (576, 640, 2)


def test_strength_runs_from_the_photo_to_the_result(restored):
    result = restore_in_photo(Image.from_array(SEEN), [EYES])
    np.testing.assert_array_equal(result.at(0), SEEN)
    np.testing.assert_allclose(restore_photo(SEEN, eyes=EYES, strength=0.5), (SEEN + restored) / 2, atol=1e-4)
    np.testing.assert_array_equal(result.at(0.3, np.s_[90:150:2, ::3]), result.at(0.3)[90:150:2, ::3])


@pytest.mark.parametrize("zoom", [2, 4])
def test_enlarging_beats_a_cubic(zoom):
    small = Picture.fromarray(PORTRAIT).reduce(zoom)
    cubic = np.asarray(small.resize((320, 288), Picture.Resampling.BICUBIC))
    result = restore_photo(np.asarray(small), eyes=(EYES + 0.5) / zoom - 0.5, enlarge=zoom)
    assert gain(result, cubic, PORTRAIT) > 0.4
    assert decibels(result[250:], cubic[250:]) > 45


def test_the_rest_is_denoised_on_request_and_the_face_is_the_same():
    noisy = spoiled(PORTRAIT, blur=0, noise=12, quality=98)
    alone, with_rest = (restore_photo(noisy, eyes=EYES, denoise_rest=asked) for asked in (False, True))
    assert gain(with_rest, noisy, PORTRAIT, np.s_[250:]) > 2
    np.testing.assert_allclose(with_rest[FACE], alone[FACE], atol=1e-3)


def test_overlapping_heads_share_each_pixel_smoothly():
    pairs = [EYES, EYES + np.array([70, 20]), (EYES - 100) * 0.5 + 120]
    weights = [head_weight(pair, pairs[:at] + pairs[at + 1 :], (360, 400)) for at, pair in enumerate(pairs)]
    total = sum(weights)
    assert total.max() < 1.001 and total[FACE].min() > 0.999 and not total[-1].any()
    assert max(np.abs(np.diff(total, axis=axis)).max() for axis in (0, 1)) < 0.1
    assert weights[0][110, 161] > 0.99 and weights[1][130, 231] > 0.99


def test_a_face_that_is_given_twice_is_restored_once(restored):
    np.testing.assert_allclose(restore_photo(SEEN, eyes=[EYES, EYES]), restored, atol=1e-2)


def test_a_face_at_the_border_is_restored_up_to_it_and_one_outside_is_reported():
    part = np.s_[80:, 128:]
    eyes = EYES - (128, 80)
    result = restore_in_photo(Image.from_array(SEEN[part]), [eyes, eyes - 500])
    assert gain(result.after, SEEN[part], PORTRAIT[part], np.s_[:90, :24]) > 0.5
    assert [face.changed for face in result.faces] == [True, False] and "outside" in result.faces[1].note


def test_tiles_and_threads_do_not_show(monkeypatch, restored):
    monkeypatch.setattr(network, "_TILE", 96)
    with use_threads(1):
        tiled = restore_photo(SEEN, eyes=EYES)
    with use_threads(3):
        np.testing.assert_array_equal(restore_photo(SEEN, eyes=EYES), tiled)
    assert decibels(tiled[FACE], restored[FACE]) > 45


def test_cancelling_stops_it_before_the_next_face(monkeypatch):
    calls = []

    def cancelled(*arguments):
        calls.append(arguments)
        raise Cancelled

    monkeypatch.setattr(network, "run_network", cancelled)
    with use_threads(1), pytest.raises(Cancelled):
        restore_photo(SEEN, eyes=[EYES, EYES + 60])
    assert len(calls) == 1


def test_a_face_larger_than_any_in_training_is_restored():
    truth = np.asarray(Picture.fromarray(PORTRAIT[FACE]).resize((576, 672), Picture.Resampling.BICUBIC))
    seen = spoiled(truth, blur=7, noise=5, quality=90)
    assert gain(restore_photo(seen, eyes=(EYES - (112, 64)) * 6), seen, truth, np.s_[:]) > 2


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"strength": 1.5}, "from 0 to 1"),
        ({"enlarge": 3}, "1, 2 or 4"),
        ({"eyes": [1, 2, 3]}, "2×2"),
        ({"eyes": [[5, 5], [5, 5]]}, "same spot"),
        ({"eyes": [[5, 5], [np.nan, 5]]}, "Both eyes"),
        ({"restorer": "camera"}, "fit_restorer"),
        ({"image": np.full((9, 9), np.nan)}, "missing"),
        ({"image": np.broadcast_to(np.uint8(0), (3000, 4000)), "enlarge": 4}, "192 megapixels"),
    ],
)
def test_bad_input_is_told_what_to_do(options, words):
    with pytest.raises(BayesLensError, match=words):
        restore_photo(**{"image": SEEN} | options)


def in_a_photo(face):
    """The face and its eyes, with its edges drawn out."""
    return np.pad(face, 40, "edge"), eye_places(SIZE) + 40


def test_a_learned_tone_curve_is_undone_in_the_whole_photo(trial):
    sets, inputs, originals = trial("blur=1,tone=2.2,noise=0.5")
    restorer = PhotoRestorer(fit(sets))
    (seen, eyes), (truth, _) = in_a_photo(inputs[0]), in_a_photo(originals[0])
    result = restore_in_photo(Image.from_array(seen), [eyes], restorer=restorer)
    assert result.notes == (TONE_UNDONE,)
    assert gain(result.after, seen, truth, np.s_[40:-40, 40:-40]) > 10
    assert gain(result.after, seen, truth, np.s_[:, :10]) > 6
    good = restore_in_photo(Image.from_array(truth), [eyes], restorer=restorer)
    np.testing.assert_array_equal(good.after, restore_in_photo(Image.from_array(truth), [eyes]).after)
    assert decibels(good.after, truth) > 42
    assert good.faces[0].note == UNFAMILIAR_FACE and not good.notes


@pytest.mark.parametrize(
    ("method", "degradation"), [("auto", "threshold"), ("auto", "blur=1.5"), ("mean", "blur=1.5")]
)
def test_the_face_in_the_photo_is_the_restored_crop(trial, method, degradation):
    sets, inputs, _ = trial(degradation)
    restorer = fit(sets, method)
    photo, eyes = in_a_photo(inputs[0])
    result = restore_photo(photo, restorer=restorer, eyes=eyes)
    crop = restorer.restore(inputs[0])
    assert decibels(result[48:-48, 48:-48], crop[8:-8, 8:-8]) > 40
    np.testing.assert_array_equal(result[:, :8], photo[:, :8])
    # A photo that is itself the crop has no seam to hide.
    assert decibels(restore_photo(inputs[0], restorer=restorer), crop) > 45


def test_a_photo_keeps_the_detail_that_is_too_fine_for_a_learned_crop(trial):
    sets, _, _ = trial("noise=0.6")
    truth = to_grey(PORTRAIT)
    seen = degrade(truth[None], "noise=0.6")[0]
    restorer = replace(fit(sets), signatures=())
    assert gain(restore_photo(seen, restorer=restorer, eyes=EYES), seen, truth) > 2


def test_a_restorers_own_finder_counts_where_the_shipped_one_agrees_or_finds_nothing(trial):
    class Finder:
        error = 9

        def search(self, pixels):
            return EYES + self.error, 0.9

    restorer = PhotoRestorer(fit(trial("blur=1")[0], "mean"), Finder())
    assert np.abs(find_eyes(Image.from_array(SEEN), restorer)[0] - EYES).max() < 4
    np.testing.assert_array_equal(find_eyes(Image.from_array(SEEN * 0), restorer), [EYES + 9])
    Finder.error = 0.5
    np.testing.assert_array_equal(find_eyes(Image.from_array(SEEN), restorer)[0], EYES + 0.5)
