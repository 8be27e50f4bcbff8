"""The shipped face finder and landmark network."""

import numpy as np
import pytest
import skimage.data
from PIL import Image

from bayeslens.engine import BayesLensError, draw_faces, find_faces, read_folder, read_image, use_threads
from bayeslens.engine.landmarks.finding import detect_faces, face_at
from bayeslens.engine.landmarks.finding.mesh import OUTLINE, mesh_template
from bayeslens.engine.landmarks.finding.outline import with_even_outline
from bayeslens.engine.landmarks.finding.pyramid import Pyramid
from bayeslens.engine.landmarks.geometry import EyeFrame
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme, built_in_schemes

# The astronaut's eye centres and mouth corners, as dlib's 68-point predictor places them.
ASTRONAUT = np.array([[203.2, 101.5], [246.8, 104.0], [201.0, 140.0], [245.0, 141.0]])


def error(found, truth, eyes=None):
    eyes = truth[:2] if eyes is None else eyes
    return np.linalg.norm(found - truth, axis=1).mean() / np.linalg.norm(eyes[1] - eyes[0])


@pytest.fixture(scope="module")
def portrait():
    return skimage.data.astronaut()[:256, 100:356]


def test_a_real_face_is_found_where_another_tool_finds_it():
    (face,) = find_faces(skimage.data.astronaut())
    assert face.shape == (22, 2)
    assert error(face[:4], ASTRONAUT) < 0.05


def test_drawn_faces_that_fill_their_pictures_get_their_true_points():
    drawn = draw_faces(3, seed=4)
    for image, truth in zip(drawn.images, drawn.points, strict=True):
        (face,) = find_faces(image)
        assert error(face, truth) < 0.08


@pytest.mark.parametrize("scheme", built_in_schemes(), ids=lambda scheme: scheme.name)
def test_every_scheme_has_its_own_shape_and_mirrors_with_the_photo(scheme, portrait):
    (face,), (mirrored,) = detect_faces(portrait), detect_faces(portrait[:, ::-1])
    points = face.points(scheme)
    in_units = EyeFrame.of(scheme.eye_centres(points)).to_units(points)
    assert np.abs(in_units - np.array(scheme.template) @ [1, 1j]).mean() < 0.13
    back = mirrored.points(scheme)[scheme.mirror_order] * [-1, 1] + [255, 0]
    assert error(back, points, face.eyes) < 0.015
    assert face.spreads(scheme).shape == (len(scheme),)


@pytest.mark.parametrize(("zoom", "degrees"), [(0.3, 0), (0.5, 35), (1, -35), (1.4, 0), (7, 10)])
def test_points_follow_the_size_and_tilt_of_the_photo(zoom, degrees, portrait):
    (upright,) = find_faces(portrait, 68)
    side = round(256 * zoom)
    moved = Image.fromarray(portrait).resize((side, side), Image.LANCZOS).rotate(degrees, Image.BICUBIC)
    (face,) = find_faces(np.asarray(moved), 68)
    expected = (upright @ [1, 1j] - 127.5 * (1 + 1j)) * side / 256 * np.exp(-1j * np.radians(degrees))
    found = face @ [1, 1j] - (side - 1) / 2 * (1 + 1j)
    assert np.abs(found - expected).mean() < 0.06 * 42 * zoom


def test_depth_units_and_alpha_change_nothing(portrait):
    (plain,) = find_faces(portrait)
    opaque = np.dstack([portrait, np.full((256, 256), 255, np.uint8)])
    for copy in (
        portrait * np.uint16(257),
        portrait / 255,
        portrait * np.float32(1e-6),
        portrait + 900.0,
        opaque,
    ):
        assert np.abs(find_faces(copy)[0] - plain).max() < 0.01


def test_the_image_is_left_as_it_was(portrait):
    grey = portrait[..., 1].astype(np.float32)
    before = grey.copy()
    assert len(find_faces(grey)) == 1
    assert np.array_equal(grey, before)


def test_a_crowd_is_found_once_each_across_tiles_with_any_number_of_threads(portrait):
    small = np.asarray(Image.fromarray(portrait[20:200, 50:200]).reduce(3))
    crowd = np.tile(small, (2, 22, 1))
    faces = find_faces(crowd, 5)
    cells = sorted((int(face[:, 1].mean() // 60), int(face[:, 0].mean() // 50)) for face in faces)
    assert cells == list(np.ndindex(2, 22))
    with use_threads(1):
        assert np.array_equal(find_faces(crowd, 5), faces)


def test_the_largest_face_comes_first(portrait):
    pair = np.zeros((256, 384, 3), np.uint8)
    pair[:128, :128], pair[:, 128:] = portrait[::2, ::2], portrait
    large, small = find_faces(pair)
    assert large[0, 0] > 128 > small[0, 0]


@pytest.mark.parametrize(
    "name", ["brick", "cat", "coffee", "coins", "grass", "moon", "page", "rocket", "text"]
)
def test_pictures_of_other_things_have_no_face(name):
    assert find_faces(getattr(skimage.data, name)()) == []


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (700, 2, 3), (40, 40, 4), (200, 300)])
def test_blank_and_noisy_pictures_of_any_shape_have_no_face(shape, rng):
    for image in (np.zeros(shape, np.uint8), np.full(shape, 0.5), rng.random(shape), rng.random(shape) < 0.5):
        assert find_faces(image) == []
        assert np.isfinite(face_at(image, [[-500, 3], [9, 1e4]]).mesh).all()


def test_rough_eyes_lead_to_the_same_points_and_a_wall_is_doubted(portrait):
    (found,) = detect_faces(portrait)
    guided = face_at(portrait, found.eyes + np.array([[-6, 7], [3, -2]]))
    assert error(guided.points(68), found.points(68), found.eyes) < 0.02
    assert guided.score > 0.9 > 0.1 > face_at(skimage.data.brick(), [[200, 200], [250, 200]]).score


def test_covered_points_are_less_certain(portrait):
    covered = portrait.copy()
    covered[132:190, 80:170] = 40
    eyes = detect_faces(portrait)[0].eyes
    growth = face_at(covered, eyes).spreads(22) / face_at(portrait, eyes).spreads(22)
    assert growth[[2, 3, 17, 18]].mean() > 1.4 * growth[:2].mean()


@pytest.mark.parametrize("span", [20, 45 + 30j, -150j])
def test_a_view_of_a_ramp_is_exact_at_every_level(span):
    rows, columns = np.indices((1024, 1024))
    pyramid = Pyramid(columns + 2.0 * rows)
    view = pyramid.view(EyeFrame(500.25 + 480j, span), 9, 32)
    places = 500.25 + 480j + (np.arange(-4, 5) + 1j * np.arange(-4, 5)[:, None]) * span / 32
    base = np.asarray(pyramid.levels[0])
    expected = (
        base[480, 500]
        + (places.real - 500 + 2 * (places.imag - 480)) * (base[480, 600] - base[480, 500]) / 100
    )
    assert np.abs(view - expected).max() < 2e-5


def test_bad_arguments_are_explained(portrait):
    with pytest.raises(BayesLensError, match="No built-in scheme has 23 points"):
        find_faces(portrait, 23)
    with pytest.raises(BayesLensError, match="NaN"):
        find_faces(np.full((50, 50), np.nan))
    with pytest.raises(BayesLensError, match="does not know the scheme wings"):
        detect_faces(portrait)[0].points(Scheme("wings", ("a", "b")))


@pytest.mark.parametrize(
    ("name", "size", "share", "most_error"),
    [("bioid", 20, 0.98, 0.055), ("imm", 58, 0.98, 0.07), ("groups", 68, 0.9, 0.09)],
)
def test_real_faces_that_were_never_trained_on(name, size, share, most_error, data_folder):
    marked, errors = read_folder(data_folder / name).annotations, []
    found = {
        image: find_faces(read_image(data_folder / name / image), size)
        for image in {face.image for face in marked}
    }
    for face in marked:
        eyes = built_in_scheme(size).eye_centres(face.points)
        errors.append(min((error(points, face.points, eyes) for points in found[face.image]), default=np.inf))
    hits = np.array(errors) < 0.5
    assert hits.mean() >= share
    assert np.array(errors)[hits].mean() <= most_error


def test_points_that_slid_along_the_jaw_are_spaced_again_and_stay_on_it(rng):
    typical, edge = mesh_template(), list(OUTLINE)
    np.testing.assert_allclose(with_even_outline(3j * typical + 7), 3j * typical + 7, atol=1e-6)
    along = np.r_[0, np.cumsum(np.abs(np.diff(typical[edge])))]
    angles, slips = np.pi * (1 - along / along[-1]), rng.uniform(-0.04, 0.04, len(edge))
    slips[[0, 9, -1]] = 0
    mesh = typical.copy()
    mesh[edge] = np.exp(1j * (angles + slips))
    evened = with_even_outline(mesh)
    np.testing.assert_allclose(np.abs(evened[edge]), 1, atol=1e-3)
    assert np.abs(evened[edge] - np.exp(1j * angles)).max() < 0.3 * np.abs(slips).max()
    np.testing.assert_array_equal(np.delete(evened, edge), np.delete(mesh, edge))
