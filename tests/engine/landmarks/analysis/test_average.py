import tracemalloc

import numpy as np
import pytest
from PIL import Image

from bayeslens.engine import Annotation, align_face, read_image, read_landmarks
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images.metadata.profiles import profile_from_tags
from bayeslens.engine.jobs import use_threads
from bayeslens.engine.landmarks.analysis.average import average_face, pictured_shapes
from bayeslens.engine.landmarks.analysis.framing import Framing, Placement
from bayeslens.engine.landmarks.analysis.morph import Morph
from bayeslens.engine.landmarks.analysis.portraits import Photo, Portrait
from bayeslens.engine.landmarks.analysis.reading import read_marked
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.geometry import as_complex


def average_of(folder, framing=None, **options):
    return average_face(pictured_shapes(read_marked(folder), "It"), framing or Framing(), **options)


def dotted(points, size=(170, 132)):
    y, x = np.indices(size)
    return np.max([np.exp(-(np.abs(x + 1j * y - at) ** 2) / 5) for at in as_complex(points)], axis=0)


def at_points(picture, points):
    x, y = np.rint(points).astype(int).T
    return picture[y, x]


def test_features_coincide_where_aligned_crops_would_blur_them(run, mark, people, scheme, rng, tmp_path):
    shapes = [points + rng.normal(0, 1.5, points.shape) for _, (points,) in people.values()]
    images = {f"{at}.png": ((255 * dotted(one)).astype(np.uint8), [one]) for at, one in enumerate(shapes)}
    run(
        "average",
        mark(images, scheme),
        "-o",
        tmp_path / "mean.png",
        "--size",
        "260x184",
        "--margin",
        "20",
        "--points",
        tmp_path / "mean.pts",
    )
    (mean,) = read_landmarks(tmp_path / "mean.pts")
    assert at_points(read_image(tmp_path / "mean.png"), mean.points).min() > 215
    crops, points = zip(
        *(align_face(255 * dotted(one), one[:2], one, (260, 184)) for one in shapes), strict=True
    )
    assert np.median(at_points(np.mean(crops, axis=0), np.clip(np.mean(points, axis=0), 0, 183))) < 130


def test_one_face_averages_to_its_own_crop(faces, people):
    average = average_face(pictured_shapes(read_marked(faces, only=["0.png"]), "It"), Framing())
    pixels, (points,) = people["a/0.png"]
    assert np.abs(255 * average.picture[..., 0] - align_face(pixels, points[:2])[0]).mean() < 0.8


def test_depths_colours_profiles_and_alpha_mix_as_they_look(run, mark, people, scheme, tmp_path):
    size, marks = people["a/0.png"][0].shape, people["a/0.png"][1]
    images = {
        "grey.png": (np.full(size, 60, np.uint8), marks),
        "deep.png": (np.full((*size, 3), (65535, 30000, 0), np.uint16), marks),
        "clear.png": (np.full((*size, 4), (255, 255, 255, 0), np.uint8), marks),
        "linear.png": (np.full((*size, 3), 55, np.uint8), marks),
    }
    folder = mark(images, scheme)
    linear = profile_from_tags({b"gAMA": (100_000).to_bytes(4, "big")}, True)
    Image.fromarray(images["linear.png"][0]).save(folder / "linear.png", icc_profile=linear)
    run("average", folder, "-o", tmp_path / "mean.png")
    mean = read_image(tmp_path / "mean.png")
    expected = (60 + np.array([255, 30000 / 257, 0]) + 128) / 3  # 55 of 255 in linear light is sRGB's 128.
    assert mean.dtype == np.uint16 and np.allclose(mean[..., :3] / 257, expected, atol=0.5)
    assert np.allclose(mean[..., 3] / 65535, 0.75, atol=1e-3)


def test_a_photo_that_ends_early_does_not_smear_its_edge(mark, people, scheme):
    pixels, marks = people["a/0.png"]
    images = {
        "whole.png": (np.full_like(pixels, 200), marks),
        "short.png": (np.full_like(pixels[:100], 100), marks),
    }
    picture = 255 * average_of(mark(images, scheme)).picture
    assert np.allclose(picture[:60], 150, atol=0.01) and np.allclose(picture[-20:], 200, atol=0.2)


def test_missing_points_are_estimated_and_bad_images_named(run, mark, people, scheme, tmp_path):
    pixels, (points,) = people["a/0.png"]
    folder = mark(
        people | {"a/0.png": (pixels, [Annotation(points).with_points([14, 19], state=PointState.MISSING)])},
        scheme,
    )
    whole = average_of(mark(people, scheme, "whole"))
    average = average_of(folder)
    assert average.count == 8 and "estimated in 1 face: a/0.png" in " ".join(average.notes)
    assert np.abs(average.shape - whole.shape).max() < 0.5
    (folder / "b/1.png").write_bytes((folder / "b/1.png").read_bytes()[:900])
    printed = run("average", folder, "-o", tmp_path / "mean.jpg", status=1)
    assert "1.png" in printed and "average of 7 faces" in printed
    assert "is an input" in run("average", folder, "-o", folder / "a/2.png", "--overwrite", status=1)


def test_memory_does_not_grow_with_the_folder_and_threads_change_nothing(faces):
    shapes = pictured_shapes(read_marked(faces), "It")
    framing, peaks = Framing((400, 300)), []
    with use_threads(1):
        alone = average_face(shapes, framing).picture
        for count in (8, 64):
            many = shapes.take(list(range(8)) * (count // 8))
            for at, face in enumerate(many.marked.faces):
                many.marked.faces[at] = Annotation(face.points, str(at), path=face.path)
            tracemalloc.start()
            assert average_face(many, framing).count == count
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
    assert peaks[1] < 1.1 * peaks[0]
    with use_threads(3):
        assert np.array_equal(average_face(shapes, framing).picture, alone)


def test_texture_gives_back_the_grain_that_averaging_removes(mark, people, scheme, rng):
    pixels, marks = people["a/0.png"]
    folder = mark(
        {f"{at}.png": (rng.normal(128, 12, pixels.shape).astype(np.uint8), marks) for at in range(9)}, scheme
    )
    one = average_face(pictured_shapes(read_marked(folder).take([0]), "It"), Framing()).picture.std()
    assert average_of(folder).picture.std() == pytest.approx(one / 3, rel=0.1)
    assert average_of(folder, texture=True).picture.std() == pytest.approx(one, rel=0.15)


def test_a_morph_starts_and_ends_at_its_faces_and_carries_their_features(people, tmp_path):
    (_, (first,)), (_, (second,)) = people["a/0.png"], people["b/3.png"]
    photos = [dotted(first)[..., None].astype(np.float32), 0.5 * dotted(second)[..., None].astype(np.float32)]
    portraits = [
        Portrait(Photo(photo), Placement(1, 0), as_complex(one))
        for photo, one in zip(photos, (first, second), strict=True)
    ]
    morph = Morph(*portraits, (170, 132))
    assert np.allclose(morph.picture(0), photos[0], atol=1e-5) and np.allclose(
        morph.picture(1), photos[1], atol=1e-5
    )
    for share, change, shape_share, peak in (
        (0.4, "both", 0.4, 0.8),
        (1.5, "both", 1.5, 0.5),
        (1, "shape", 1, 1),
        (1, "colour", 0, 0.5),
    ):
        values = at_points(morph.picture(share, change), first + shape_share * (second - first))
        assert 0.7 * peak < values.min() and values.max() <= peak + 1e-5
    paths = morph.write_series(tmp_path / "series", 3)
    assert np.abs(read_image(paths[2]) - 255 * photos[1][..., 0]).max() <= 0.51
    with pytest.raises(BayesLensError, match="exists"):
        morph.write_series(tmp_path / "series", 5)


def test_londons_average_is_sharper_than_the_mean_of_its_crops(data_folder):
    marked = read_marked(data_folder / "london").take(range(16))
    average = 255 * average_face(pictured_shapes(marked, "It"), Framing((260, 184))).picture
    plain = np.mean(
        [align_face(read_image(one.path), one.points[:2], size=(260, 184))[0] for one in marked.faces], axis=0
    )
    mouths = [np.mean(np.diff(one[170:215, 60:124], axis=0) ** 2) for one in (average, plain)]
    assert mouths[0] > 3 * mouths[1]
