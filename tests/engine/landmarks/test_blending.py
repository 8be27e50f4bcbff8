"""The shipped networks, blended with what a folder teaches."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from bayeslens.engine import Annotation
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.finding import find_faces
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.learning import assist
from bayeslens.engine.landmarks.learning.errors import ErrorModel
from bayeslens.engine.landmarks.learning.model import FolderModel
from bayeslens.engine.landmarks.learning.shape import unstacked
from bayeslens.engine.landmarks.learning.training import Studied, fit_model
from bayeslens.engine.landmarks.marks import Marks
from bayeslens.engine.landmarks.scheme import BUILT_IN_SIZES, Scheme, built_in_scheme, numbered_names

FINISHED, OTHERS = slice(0, 16, 4), slice(40, 80, 5)


def taught(scheme, images, points, **options):
    return fit_model(
        scheme, [Studied.of(*pair, scheme) for pair in zip(images, points, strict=True)], **options
    )


def offered(model, images):
    return np.array([model.find(image)[0].points for image in images])


def distance(first, second):
    return np.linalg.norm(first - second, axis=-1).mean()


def leaf(random):
    """A thing that is no face, somewhere in a picture, and five points on it."""
    outline = np.array([-1, -0.3 - 0.45j, 0.5 - 0.3j, 1.1, 0.1 + 0.5j]) + as_complex(
        random.normal(0, 0.05, (5, 2))
    )
    points = outline * random.uniform(45, 60) * np.exp(1j * random.uniform(-0.2, 0.2)) + as_complex(
        random.uniform(90, 130, 2)
    )
    y, x = np.indices((220, 220))
    sides = [((x + 1j * y - a) / (b - a)).imag > 0 for a, b in zip(points, np.roll(points, -1), strict=True)]
    return ndimage.gaussian_filter(150.0 * np.all(sides, axis=0), 1) + random.normal(
        50, 4, x.shape
    ), as_pairs(points)


@pytest.mark.parametrize("size", BUILT_IN_SIZES)
def test_with_nothing_finished_the_suggestions_are_those_of_find_faces(drawn, size):
    (face,) = FolderModel(built_in_scheme(size)).find(drawn.images[0])
    assert_allclose(face.points, find_faces(drawn.images[0], size)[0], atol=1e-6)
    assert face.automatic and (face.states == PointState.SUGGESTED).all()


def test_a_markers_habit_is_learned(drawn, scheme):
    habit = drawn.points.copy()
    habit[:, 14] += (0, -5)
    model = taught(scheme, drawn.images[FINISHED], habit[FINISHED], with_finder=False)
    before, after = offered(FolderModel(scheme), drawn.images[OTHERS]), offered(model, drawn.images[OTHERS])
    assert distance(after[:, 14], habit[OTHERS, 14]) < 0.5 * distance(before[:, 14], habit[OTHERS, 14])
    assert distance(after, habit[OTHERS]) < distance(before, habit[OTHERS])


@pytest.mark.parametrize("eyes", [None, ((0,), (1,))])
def test_a_scheme_of_ones_own_follows_from_its_first_face(drawn, eyes):
    cheeks = (drawn.points[:, [0, 1]] + drawn.points[:, [2, 3]]) / 2
    points = np.concatenate([drawn.points[:, :2], cheeks, drawn.points[:, [19]]], axis=1)
    scheme = Scheme("mine", numbered_names(5), eyes=eyes)
    assert not FolderModel(scheme).find(drawn.images[0])
    scenes = [np.pad(image, ((30, 10), (70, 5)), mode="edge") for image in drawn.images[OTHERS]]
    model = taught(scheme, drawn.images[:1], points[:1])
    errors = [
        min(distance(face.points, truth) for face in model.find(scene))
        for scene, truth in zip(scenes, points[OTHERS] + (70, 30), strict=True)
    ]
    assert np.mean(errors) < 2


def test_the_folder_takes_over_on_things_that_are_no_faces(rng):
    images, points = zip(*(leaf(rng) for _ in range(16)), strict=True)
    scheme = Scheme("leaf", numbered_names(5))
    model = taught(scheme, images[:8], points[:8])
    assert model.network_weight == 0
    assert distance(offered(model, images[8:]), np.array(points[8:])) < 2
    assert not model.find(rng.normal(50, 4, (220, 220)))


def test_after_one_thing_two_clicks_suggest_the_next(rng):
    (image, points), (other, truth) = leaf(rng), leaf(rng)
    model, face = taught(Scheme("leaf", numbered_names(5)), [image], [points]), Annotation.blank(5)
    for at in model.framing.first_points:
        face = assist.after_correction(face, face.with_points(at, truth[at], PointState.PLACED), model, other)
    assert np.flatnonzero(face.confirmed).tolist() == [0, 3] and distance(face.points, truth) < 4


def test_the_network_counts_for_little_where_it_has_done_badly(drawn, scheme, rng):
    studied = [Studied.of(*pair, scheme) for pair in zip(drawn.images[:8], drawn.points[:8], strict=True)]
    noises = as_complex(rng.normal(0, 6, (8, len(studied[0].reading.positions), 2)))
    spoiled = [
        replace(one, reading=replace(one.reading, positions=one.reading.positions + noise))
        for one, noise in zip(studied, noises, strict=True)
    ]
    good, bad = (fit_model(scheme, faces, with_finder=False).network_weight for faces in (studied, spoiled))
    assert bad < 0.1 and good > 3 * bad


def test_a_pull_and_the_doubts_after_it_are_those_of_sampled_errors(scheme, rng):
    errors = ErrorModel.of(scheme, as_complex(scheme.template)).having_seen(
        as_complex(rng.normal(size=(6, 22, 2)))
    )
    spreads, every, fixed = rng.uniform(1, 3, 22), np.arange(22), np.array([17, 5])
    samples = rng.multivariate_normal(np.zeros(44), errors.covariance(every, every, spreads), 20_000)
    seen = samples[:, np.r_[fixed, fixed + 22]]
    seen = seen + rng.normal(0, np.sqrt(0.2) * seen.std(axis=0), seen.shape)  # No click is exact.
    weights = np.linalg.lstsq(seen, samples)[0]
    left, free = (
        np.sqrt((np.abs(unstacked(samples - seen @ weights)) ** 2).mean(axis=0)),
        np.delete(every, fixed),
    )
    assert_allclose(errors.doubts(spreads, fixed)[free], left[free], rtol=0.05)
    pulled = errors.pull(np.zeros((22, 2)), 1, spreads, fixed, np.array([[1.0, 3], [2, 4]]))
    assert_allclose(pulled[free], as_pairs(unstacked(np.array([1, 2, 3, 4]) @ weights))[free], atol=0.1)


def test_found_faces_replace_only_untouched_suggestions(drawn, scheme):
    model, image = FolderModel(scheme), np.hstack(drawn.images[0:16:4])
    found = model.find(image)
    assert [int(face.points[0, 0] // 92) for face in found] == [0, 1, 2, 3]
    moved = [face.with_points(np.arange(22), face.points + 3) for face in found]
    begun = Annotation.blank(22).with_points(19, moved[2].points[19], PointState.PLACED)
    marks = Marks((moved[1], replace(moved[0], automatic=True), begun, found[3])).dismissing(found[3:])
    kept, replaced, filled = assist.with_found(marks, found, model, filling=True).faces
    assert kept.same_as(moved[1]) and replaced is found[0]
    assert filled.located.all() and filled.without_suggestions().same_as(begun)
    assert assist.with_found(marks, found, model, filling=False).faces[2].same_as(begun)
