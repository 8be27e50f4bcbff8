from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

from bayeslens.engine import (
    Annotation,
    BayesLensError,
    fit_eye_finder,
    fit_suggester,
    read_folder,
    read_image,
)
from bayeslens.engine.images import write_image
from bayeslens.engine.jobs import use_threads
from bayeslens.engine.landmarks.analysis.review import ODD, check_against_images, review_faces
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex, as_pairs
from bayeslens.engine.landmarks.learning import assist, gradients
from bayeslens.engine.landmarks.learning.eyes import DOUBTFUL, EyeFinder
from bayeslens.engine.landmarks.learning.model import FolderModel
from bayeslens.engine.landmarks.learning.training import FolderTrainer

EYES = ([0], [1])


def in_scene(image, points, random):
    """The face somewhere in a larger picture, at another size and tilt."""
    factor = random.uniform(0.8, 2) * np.exp(1j * random.uniform(-0.3, 0.3))
    shift = complex(*random.uniform(70, 150, 2))
    y, x = np.indices((420, 400))
    source = (x + 1j * y - shift) / factor
    scene = ndimage.map_coordinates(image, [source.imag, source.real], order=1, cval=np.nan)
    clutter = ndimage.zoom(random.uniform(0, 255, (21, 20)), 20, order=1)
    return np.where(np.isnan(scene), clutter, scene), as_pairs(as_complex(points) * factor + shift)


def error(suggester, images, points, eyes=EYES):
    centres = np.stack([points[:, eye].mean(axis=1) for eye in eyes], axis=1)
    found = np.array([suggester.suggest(image, pair) for image, pair in zip(images, centres, strict=True)])
    return np.linalg.norm(found - points, axis=2).mean()


@pytest.fixture(scope="module")
def suggester(drawn):
    return fit_suggester(drawn.images[:32], drawn.points[:32], EYES)


@pytest.fixture(scope="module")
def finder(drawn):
    return fit_eye_finder([image > np.median(image) for image in drawn.images[:32]], drawn.points[:32, :2])


def test_features_of_a_mirrored_image_are_a_reordering(rng):
    image = rng.random((41, 41), np.float32)
    rows = np.empty((2, 9 * 8), np.float32)
    maps = np.stack(
        [gradients.pooled(gradients.orientations(view.copy()), 1.8, 2) for view in (image, image[:, ::-1])]
    )
    gradients.describe(maps, np.arange(2), np.array([8.3 + 9.6j, 11.7 + 9.6j]), 3, rows)
    assert_allclose(rows[0, gradients.mirrored_order(3, 3)], rows[1], atol=1e-5)


def test_pooling_is_a_gaussian_blur(rng):
    channels = rng.random((19, 23, 8), np.float32)
    expected = ndimage.gaussian_filter(channels, (1.8, 1.8, 0), mode="constant", radius=(4, 4, 0))
    assert_allclose(gradients.pooled(channels, 1.8, 2), expected[::2, ::2], atol=1e-5)


@pytest.mark.parametrize("degrade", [lambda images: images, lambda images: images > 128])
def test_suggestions_beat_the_mean_shape_on_other_people(drawn, degrade):
    images, points = degrade(drawn.images), drawn.points
    mean_error = np.linalg.norm(points[:32].mean(axis=0) - points[32:], axis=2).mean()
    assert error(fit_suggester(images[:32], points[:32], EYES), images[32:], points[32:]) < 0.7 * mean_error


def test_suggestions_hold_at_any_place_size_tilt_and_depth(drawn, suggester, rng):
    for image, points in zip(drawn.images[40:44], drawn.points[40:44], strict=True):
        scene, moved = in_scene(image, points, rng)
        deep = np.dstack([scene * 257] * 4).astype(np.uint16)
        found = EyeFrame.of(moved[:2]).to_units(suggester.suggest(deep, moved[:2]))
        assert (
            np.abs(found - EyeFrame.of(points[:2]).to_units(suggester.suggest(image, points[:2]))).mean()
            < 0.02
        )


def test_results_do_not_depend_on_threads(drawn, suggester):
    with use_threads(1):
        alone = fit_suggester(drawn.images[:32], drawn.points[:32], EYES)
    arguments = drawn.images[40], drawn.points[40, :2]
    assert_array_equal(alone.suggest(*arguments), suggester.suggest(*arguments))


def test_missing_points_teach_what_they_can(drawn, suggester, rng):
    points = drawn.points[:32].copy()
    points[rng.random((32, 22)) < 0.15] = np.nan
    points[:, 21] = np.nan
    found = fit_suggester(drawn.images[:32], points, EYES).suggest(drawn.images[40], drawn.points[40, :2])
    assert np.isnan(found[21]).all()
    assert np.linalg.norm(found[:21] - drawn.points[40, :21], axis=1).mean() < 2


@pytest.mark.parametrize("count", [2, 1500])
def test_one_face_of_very_few_or_many_points_is_enough(drawn, rng, count):
    points = np.vstack([drawn.points[0, :2], rng.uniform(10, 85, (count - 2, 2))])
    assert error(fit_suggester(drawn.images[:1], [points], EYES), drawn.images[:1], points[None]) < 2


@pytest.mark.parametrize(
    "image", [np.zeros((1, 1)), np.full((50, 3), 7, np.uint8), np.ones((30, 40, 2), bool)]
)
@pytest.mark.parametrize("eyes", [[[2, 2], [9, 2]], [[-900, 5], [4e6, 5]]])
def test_blank_images_and_far_eyes_give_finite_points(suggester, finder, image, eyes):
    assert np.isfinite(suggester.suggest(image, eyes)).all()
    assert np.isfinite(fit_suggester([image], [[*eyes, [5, 5]]], EYES).suggest(image, eyes)).all()
    assert finder.search(image)[1] < DOUBTFUL
    assert np.isfinite(fit_eye_finder([image], [eyes]).find(image)).all()


def test_bad_input_is_named(drawn, suggester):
    images, points = drawn.images[:2], drawn.points[:2]
    for call, words in [
        (lambda: fit_suggester([], [], EYES), "N×K×2"),
        (lambda: fit_suggester(images[:1], points, EYES), "1 images but 2"),
        (lambda: fit_suggester(images, [points[0], points[1, :5]], EYES), "same number"),
        (lambda: fit_suggester(images, points, ([0], [22])), "from 0 to 21"),
        (lambda: fit_suggester(images, points, ([0], [0])), "apart"),
        (lambda: suggester.suggest(images[0], [[5, 5], [5, 5]]), "same place"),
        (lambda: suggester.suggest(images[0], [1, 2]), "two finite points"),
        (lambda: EyeFinder.from_arrays({}), "damaged"),
    ]:
        with pytest.raises(BayesLensError, match=words):
            call()


def test_a_correction_pulls_near_suggestions_and_no_settled_point(scheme):
    helper, image = FolderModel(scheme), np.zeros((130, 92))
    blank = Annotation.blank(22)
    eyes = blank.with_points([0, 1], [(26, 48), (66, 48)], PointState.PLACED)
    before = assist.after_correction(blank, eyes, helper, image)
    assert_allclose(before.points, np.array(scheme.template) * 40 + (46, 48))
    after = assist.after_correction(
        before, before.with_points(17, before.points[17] + (0, 6), PointState.PLACED), helper, image
    )
    shifts = (after.points - before.points)[:, 1]
    assert shifts[17] == pytest.approx(6) and shifts[0] == shifts[1] == 0
    assert 2 < shifts[18] < 6 and abs(shifts[4]) < 0.5
    assert after.confirmed.sum() == 3


def test_only_finished_faces_are_learned_from(scheme, drawn, tmp_path):
    faces = []
    for at in range(5):
        write_image(tmp_path / f"{at}.png", drawn.images[at].astype(np.uint8))
        faces.append(Annotation(drawn.points[at], path=tmp_path / f"{at}.png"))
    faces[0] = faces[0].with_points(5, state=PointState.SUGGESTED)
    (tmp_path / "1.png").unlink()
    assert FolderTrainer(scheme).learn(faces).face_count == 3


def test_eyes_are_found_in_thresholded_scenes_after_training_on_crops(drawn, finder, rng, tmp_path):
    np.savez(tmp_path / "finder.npz", **finder.to_arrays())
    with np.load(tmp_path / "finder.npz", allow_pickle=False) as arrays:
        loaded = EyeFinder.from_arrays(arrays)
    for image, points in zip(drawn.images[32::5], drawn.points[32::5], strict=True):
        scene, moved = in_scene(image, points, rng)
        eyes, score = loaded.search(scene > np.median(image))
        assert np.abs(EyeFrame.of(moved[:2]).to_units(eyes) - (-0.5, 0.5)).max() < 0.1
        assert score > DOUBTFUL > loaded.search(scene > np.median(image), avoid=[eyes])[1]


def test_placing_each_eye_improves_on_the_straightened_face(drawn, finder):
    def mean_error(finder):
        found = [finder.find(image > np.median(image)) for image in drawn.images[32:56]]
        return np.linalg.norm(found - drawn.points[32:56, :2], axis=2).mean()

    assert mean_error(finder) < 0.9 * mean_error(replace(finder, placer=0 * finder.placer))


def test_the_review_sees_a_point_that_is_usual_alone_but_not_beside_its_neighbours(scheme, rng):
    points, mouth = np.tile(scheme.template, (60, 1, 1)) + rng.normal(0, 0.004, (60, 22, 2)), [2, 3, 17, 18]
    drops = np.linspace(-0.2, 0.2, 60)
    points[:, mouth, 1] += drops[:, None]
    points[10, 17, 1] -= 2 * drops[10]
    first = review_faces([Annotation(100 * face) for face in points], scheme)[0]
    assert (first.index, first.points) == (10, (17,)) and first.score > ODD


def test_the_review_puts_slips_first_and_names_them(drawn, scheme):
    points = drawn.points.copy()
    points[3] = points[3, scheme.mirror_order]
    points[17, 14] += (12, 3)
    points[30, [2, 3]] = points[30, [3, 2]]
    points[44, 0] += (0, 14)
    points[50, [17, 19]] = points[50, [19, 17]]
    points[60, 4:9] = points[17, 19] = np.nan
    findings = review_faces([Annotation(face * (1 + at % 3) + at) for at, face in enumerate(points)], scheme)
    reasons = {finding.index: finding.reason for finding in findings[:5]}
    assert reasons[3] == "Left and right are swapped throughout."
    assert "One point is far off: “nose tip”" in reasons[17]
    assert "swapped: “right mouth corner” and “left mouth corner”" in reasons[30]
    assert "“right pupil”" in reasons[44]
    assert "changed places" in reasons[50]
    assert findings[8].score < ODD


def test_the_review_works_without_eyes_and_on_few_or_equal_faces(drawn, scheme):
    plain = replace(scheme, eyes=None, mirror=())
    faces = [Annotation(points) for points in drawn.points[:32:4]]
    faces[2] = faces[2].with_points(14, faces[2].points[14] + 20)
    assert review_faces(faces, plain)[0].index == 2
    assert review_faces([Annotation(np.ones((22, 2)))] * 6, scheme)[0].score < ODD
    with pytest.raises(BayesLensError, match="at least 5"):
        review_faces(faces[:4], scheme)


def test_the_review_sees_a_good_shape_in_the_wrong_place(drawn, scheme, finder, tmp_path):
    faces = []
    for at in range(32, 44):
        write_image(
            tmp_path / f"{at}.png", (drawn.images[at] > np.median(drawn.images[at])).astype(np.uint8) * 255
        )
        faces.append(Annotation(drawn.points[at] + (12 if at == 39 else 0), path=tmp_path / f"{at}.png"))
    first = check_against_images(review_faces(faces, scheme), faces, scheme, finder)[0]
    assert first.index == 7 and "shifted" in first.reason


def test_suggestions_beat_the_mean_shape_on_real_faces(data_folder):
    folder = read_folder(data_folder / "imm")
    faces = folder.annotations[:80:2][:32] + folder.annotations[81::3]
    images, points = [read_image(face.path) for face in faces], np.array([face.points for face in faces])
    frames = [EyeFrame.of(eyes) for eyes in folder.scheme.eye_centres(points)]
    mean = np.mean([frame.to_units(face) for frame, face in zip(frames[:32], points, strict=False)], axis=0)
    mean_error = np.linalg.norm([frame.to_pixels(mean) for frame in frames[32:]] - points[32:], axis=2).mean()
    fitted = fit_suggester(images[:32], points[:32], folder.scheme.eyes)
    assert error(fitted, images[32:], points[32:], folder.scheme.eyes) < 0.68 * mean_error
