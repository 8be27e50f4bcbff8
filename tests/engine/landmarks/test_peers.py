"""Exports, opened in the tools that they are for, with each point on the mark that was drawn for it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from bayeslens.engine import Annotation, read_landmarks, write_landmarks
from bayeslens.engine.landmarks.annotation import Details, PointState
from bayeslens.engine.landmarks.scheme import built_in_scheme

pytestmark = pytest.mark.filterwarnings("ignore")  # The peers' own.

NAME = "anna/José 1.png"
POINTS = np.rint(np.array(built_in_scheme(68).template) * 60 + (90, 70))
GREYS = 100 + np.arange(68)
STORING = {1: None, 3: Image.Transpose.ROTATE_180, 5: Image.Transpose.TRANSPOSE, 6: Image.Transpose.ROTATE_90}


@pytest.fixture(params=STORING)
def face(request, tmp_path):
    """A photo in one EXIF orientation, on which each point's pixel has a grey of its own."""
    pixels = np.zeros((240, 200), np.uint8)
    pixels[tuple(POINTS.astype(int).T[::-1])] = GREYS
    image, exif = Image.fromarray(pixels), Image.Exif()
    exif[0x0112] = request.param
    path = tmp_path / "images" / NAME
    path.parent.mkdir(parents=True)
    (image if request.param == 1 else image.transpose(STORING[request.param])).save(path, exif=exif)
    return Annotation(POINTS, NAME, path=path, details=Details("anna", 0.5, (10, 30, 160, 170)))


def greys_at(pixels, points):
    x, y = np.rint(points).astype(int).T
    return pixels[y, x]


def test_dlib(face, tmp_path):
    dlib = pytest.importorskip("dlib")
    metadata = dlib.image_dataset_metadata
    write_landmarks(tmp_path / "set.xml", [face])
    dataset = metadata.load_image_dataset_metadata(str(tmp_path / "set.xml"))
    (image,), (box,) = dataset.images, dataset.images[0].boxes
    points = [(box.parts[name].x, box.parts[name].y) for name in sorted(box.parts)]
    assert_array_equal(greys_at(dlib.load_grayscale_image(str(tmp_path / image.filename)), points), GREYS)
    assert box.label == "anna" and all(box.rect.contains(*point) for point in points)
    metadata.save_image_dataset_metadata(dataset, str(tmp_path / "again.xml"))
    (again,) = read_landmarks(tmp_path / "again.xml")
    assert_array_equal(again.points, POINTS)
    assert (again.path, again.details.box) == (face.path, face.details.box)


@pytest.mark.parametrize("key", ["pts", "ljson", "ljson2", "asf"])
def test_menpo(face, key, tmp_path):
    menpo_io = pytest.importorskip("menpo.io")
    (file,) = write_landmarks(tmp_path / "images", [face], key).files
    image = menpo_io.import_image(face.path, normalize=False)
    # menpo scales the fractions of an .asf file only when it is handed the image.
    groups = menpo_io.import_landmark_file(file, asset=image) if key == "asf" else image.landmarks
    (points,) = (group.points[:, ::-1] for group in groups.values())
    assert_array_equal(greys_at(image.pixels[0], points), GREYS)


def test_pycocotools(face, tmp_path):
    coco = pytest.importorskip("pycocotools.coco")
    cocoeval = pytest.importorskip("pycocotools.cocoeval")
    write_landmarks(tmp_path / "set.json", [face])
    truth = coco.COCO(tmp_path / "set.json")
    (image,), (item,) = truth.imgs.values(), truth.anns.values()
    assert (image["file_name"], image["width"], image["height"], item["segmentation"]) == (NAME, 200, 240, [])
    assert_array_equal(np.reshape(item["keypoints"], (68, 3))[:, :2], POINTS)
    found = truth.loadRes(
        [{key: item[key] for key in ("image_id", "category_id", "keypoints")} | {"score": 1}]
    )
    scoring = cocoeval.COCOeval(truth, found, "keypoints")
    scoring.params.kpt_oks_sigmas = np.full(68, 0.02)
    for step in (scoring.evaluate, scoring.accumulate, scoring.summarize):
        step()
    assert scoring.stats[0] == pytest.approx(1)


@pytest.mark.parametrize(
    ("key", "file", "their_name"),
    [("coco", "annotations/person_keypoints_all.json", "coco_person_keypoints"), ("cvat", "all.xml", "cvat")],
)
@pytest.mark.parametrize("hidden", [[], [3]])
def test_datumaro(face, key, file, their_name, hidden, tmp_path):
    datumaro = pytest.importorskip("datumaro")
    write_landmarks(tmp_path / file, [face.with_points(hidden, state=PointState.HIDDEN)], key)
    dataset = datumaro.Dataset.import_from(str(tmp_path), their_name)
    (item,) = dataset
    points = [value for shape in item.annotations if shape.type.name == "points" for value in shape.points]
    assert_allclose(np.reshape(points, (68, 2)), POINTS)
    assert item.media.size == (240, 200)
    dataset.export(str(tmp_path / "again"), their_name)
    (written,) = (tmp_path / "again").rglob(f"*{(tmp_path / file).suffix}")
    (again,) = read_landmarks(written)
    assert_allclose(again.points, POINTS)
    assert np.flatnonzero(again.states == PointState.HIDDEN).tolist() == hidden
