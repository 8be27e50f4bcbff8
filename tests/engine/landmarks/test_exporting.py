"""What survives an export: details, the order of points, trees of folders and rotated photos."""

import json
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image, ImageOps

from bayeslens.engine import Annotation, BayesLensError, read_landmarks, write_landmarks
from bayeslens.engine.landmarks.annotation import Details, PointState
from bayeslens.engine.landmarks.formats import WRITABLE
from bayeslens.engine.landmarks.formats.locate import ImageFinder
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme, built_in_schemes
from bayeslens.engine.landmarks.scheme_matching import in_scheme

FACE = np.rint(np.array(built_in_scheme(22).template) * 12 + (20, 14))  # It fits 40×60 and 60×40.


def read_back(export):
    return [face for file in export.files for face in read_landmarks(file)]


def photo(path, orientation=1, size=(60, 40)):
    path.parent.mkdir(parents=True, exist_ok=True)
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.new("L", size).save(path, exif=exif)
    return path


def stored_positions(points, orientation):
    """Where the upright pixels lie in the stored image, as Pillow turns it."""
    image = Image.fromarray(np.arange(40 * 60, dtype=np.int32).reshape(40, 60))
    image.getexif()[0x0112] = orientation
    x, y = points.astype(int).T
    return np.column_stack(np.divmod(np.asarray(ImageOps.exif_transpose(image))[y, x], 60)[::-1])


@pytest.mark.parametrize("key", WRITABLE)
@pytest.mark.parametrize("orientation", [1, 6])
def test_details_are_kept_or_their_loss_is_named(key, orientation, tmp_path):
    details = Details("=Zoë & co", 1.25e-7, (2, 3, 35, 36), (((1, 2), (3, 4)),))
    face = Annotation(FACE, "a.png", path=photo(tmp_path / "a.png", orientation), details=details)
    export = write_landmarks(tmp_path / "out", [face], key)
    (found,) = read_back(export)
    for name in ("identity", "scale", "box", "curves"):
        value, expected = getattr(found.details, name), getattr(details, name)
        kept = value == (pytest.approx(expected) if name == "box" else expected)
        assert kept != any(f"the {name} of a.png" in note for note in export.notes)
        assert kept or key not in ("coco", "tps", "labelme")


@pytest.mark.parametrize("key", WRITABLE)
def test_a_face_without_details_gains_none(key, make_face, tmp_path):
    faces = read_back(write_landmarks(tmp_path / "out", [make_face(), make_face("b.png")], key))
    assert [face.details for face in faces] == [Details()] * 2


@pytest.mark.parametrize("key", WRITABLE)
@pytest.mark.parametrize("names", [built_in_scheme(22).names, tuple(f"point {at + 1}" for at in range(7))])
def test_a_reordered_scheme_comes_back_under_the_right_names(key, names, make_face, photos):
    first, face = Scheme("first", names), make_face(count=len(names))
    write_landmarks(photos, [face], key, scheme=first)
    backwards = Scheme("backwards", names[::-1])
    turned = replace(face, points=face.points[::-1])
    (found,) = read_back(write_landmarks(photos, [turned], key, scheme=backwards, overwrite=True))
    assert_allclose(in_scheme(found, first).points, face.points, atol=0.5)
    assert_allclose(in_scheme(found, backwards).points, turned.points, atol=0.5)


def test_an_ordinary_face_gives_a_plain_pts_file(make_face, tmp_path):
    (file,) = write_landmarks(tmp_path / "a.pts", [make_face(count=68)]).files
    assert file.read_text().splitlines()[:3] == ["version: 1", "n_points: 68", "{"]


@pytest.mark.parametrize("key", WRITABLE)
@pytest.mark.parametrize("orientation", range(2, 9))
def test_exports_of_rotated_photos_read_back(key, orientation, tmp_path, rng):
    face = Annotation(
        rng.integers(2, 38, (7, 2)), "a.png", path=photo(tmp_path / "in" / "a.png", orientation)
    )
    for folder in ("out", "in"):
        assert_allclose(
            read_back(write_landmarks(tmp_path / folder, [face], key))[0].points, face.points, atol=1e-5
        )


@pytest.mark.parametrize("orientation", range(1, 9))
def test_pts_is_written_as_the_photo_is_stored(orientation, tmp_path):
    face = Annotation(FACE, "a.png", path=photo(tmp_path / "a.png", orientation))
    (file,) = write_landmarks(tmp_path, [face], "pts").files
    assert_allclose(np.loadtxt(file, skiprows=3, max_rows=22) - 1, stored_positions(FACE, orientation))


@pytest.mark.parametrize("orientation", [3, 6, 8])
@pytest.mark.parametrize("ignored", [False, True])
def test_the_shape_of_a_face_shows_whether_its_tool_ignored_the_orientation(orientation, ignored, tmp_path):
    photo(tmp_path / "a.png", orientation)
    points = stored_positions(FACE, orientation) if ignored else FACE
    (tmp_path / "a.tem").write_text("22\n" + "\n".join(f"{x} {y}" for x, y in points))
    faces = read_landmarks(tmp_path / "a.tem")
    assert_allclose(faces[0].points, FACE)
    assert len(faces.notes) == ignored


def test_a_box_covers_the_same_pixels_on_the_stored_photo(tmp_path):
    face = Annotation(FACE, "a.png", path=photo(tmp_path / "a.png", 6), details=Details(box=(2, 3, 30, 40)))
    (file,) = write_landmarks(tmp_path, [face], "dlib").files
    left, top = stored_positions(np.array([(2, 3), (31, 42)]), 6).min(axis=0)
    assert f'<box top="{top}" left="{left}" width="40" height="30">' in file.read_text()


def test_one_rotated_photo_in_a_long_list_is_noticed(tmp_path):
    photo(tmp_path / "plain.png")
    photo(tmp_path / "turned.png", 6)
    rows = [("plain.png", FACE)] * 1000 + [("turned.png", stored_positions(FACE, 6))]
    (tmp_path / "t.csv").write_text("\n".join(",".join([name, *map(str, xy.ravel())]) for name, xy in rows))
    assert_allclose(read_landmarks(tmp_path / "t.csv")[-1].points, FACE)


def test_a_yolo_export_apart_from_its_images_still_names_them(tmp_path):
    name = "images/anna/1.png"
    face = Annotation(FACE, name, path=photo(tmp_path / "in" / name))
    (found,) = read_back(write_landmarks(tmp_path / "out", [face], "yolo"))
    assert (found.image, found.path) == (name, face.path)


def test_without_evidence_a_rotated_photo_is_named(tmp_path):
    photo(tmp_path / "a.png", 6)
    (tmp_path / "a.tem").write_text("1\n10 20")
    (tmp_path / "t.xml").write_text(
        "<dataset><image file='a.png'><box><part name='0' x='10' y='20'/></box></image></dataset>"
    )
    for name, expected in (("a.tem", (10, 20)), ("t.xml", (19, 10))):
        faces = read_landmarks(tmp_path / name)
        assert_allclose(faces[0].points, [expected])
        assert "EXIF" in faces.notes[0]


@pytest.mark.parametrize("key", WRITABLE)
def test_an_export_mirrors_the_tree(key, tmp_path):
    names = ["anna/1.png", "bert/1.png", "bert/old/1.png"]
    faces = [Annotation(FACE + at, name, path=photo(tmp_path / "in" / name)) for at, name in enumerate(names)]
    for folder in ("out", "in"):
        export = write_landmarks(tmp_path / folder, faces, key)
        assert_allclose(
            [face.points for face in read_back(export)], [face.points for face in faces], atol=1e-5
        )
        if WRITABLE[key].one_file_per != "set":
            assert [file.with_suffix(".png") for file in export.files] == [
                tmp_path / folder / n for n in names
            ]
    assert [face.path for face in read_back(export)] == [face.path for face in faces]


@pytest.mark.parametrize(
    ("file", "written", "expected"),
    [
        ("labels/train/1.tem", "", "images/train/1.png"),
        ("anna/landmarks/1.tem", "", "anna/1.png"),
        ("annotations/val.csv", "2.png", "images/val/2.png"),
        ("annotations/faces/all.csv", "train/1.png", "images/train/1.png"),
        ("all.csv", "C:\\old\\anna\\1.png", "anna/1.png"),
        ("all.csv", "1.png", None),
        ("all.csv", "anna/3.png", None),
        ("bert/own.csv", "2.png", None),
        ("bert/1.tem", "", None),
    ],
)
def test_images_are_found_in_a_tree_or_not_at_all(file, written, expected, tmp_path):
    images = ["anna/1.png", "bert/3.png", "images/train/1.png", "images/val/1.png", "images/val/2.png"]
    for name in images:
        photo(tmp_path / name)
    finder, path = ImageFinder(tmp_path, images), tmp_path / file
    path.parent.mkdir(parents=True, exist_ok=True)
    found = finder.name_of(finder.named(written, path)) if written else next(iter(finder.owners(file)), None)
    assert found == expected
    if expected and "C:" not in written:  # A lone file finds them too.
        path.write_text(f"{written},10,20" if written else "1\n10 20")
        assert read_landmarks(path)[0].path == tmp_path / expected


@pytest.mark.parametrize("root", ["face_landmarks", "landmarks/set"])
def test_a_data_set_may_itself_be_named_like_a_folder_of_labels(root, tmp_path):
    image, table = photo(tmp_path / root / "images/train/1.png"), tmp_path / root / "t.csv"
    table.write_text("train/1.png,10,20")
    for known in (["images/train/1.png"], None):
        assert ImageFinder(tmp_path / root, known).named("train/1.png", table) == image


def test_of_two_paths_that_end_alike_only_one_gets_the_image(tmp_path):
    photo(tmp_path / "anna" / "1.png")
    (tmp_path / "anna" / "t.csv").write_text("x/bert/1.png,10,20\nx/anna/1.png,30,20")
    assert [face.path for face in read_landmarks(tmp_path / "anna" / "t.csv")] == [
        None,
        tmp_path / "anna" / "1.png",
    ]


@pytest.mark.parametrize("key", ["pts", "labelme", "yolo"])
def test_the_file_of_a_deleted_face_is_named(key, make_face, photos):
    (photos / "readme.txt").write_text("mine")
    write_landmarks(photos, [make_face("a.png"), make_face("b.png")], key)
    (note,) = write_landmarks(photos, [make_face("a.png")], key, overwrite=True).notes
    assert f"b{WRITABLE[key].suffix}" in note and "readme" not in note


def test_an_unmarked_namesake_does_not_make_a_file_ambiguous(make_face, photos):
    photo(photos / "a.jpg")
    assert write_landmarks(photos, [make_face("a.png")], "pts").files == [photos / "a.png.pts"]


def test_yolo_follows_the_rules_of_ultralytics(tmp_path):
    import yaml

    name = "images/train/a.png"
    face = Annotation(FACE, name, path=photo(tmp_path / name)).with_points(0, (-9, 5))
    (tmp_path / "data.yaml").write_text("train: images/train\nkpt_shape: [17, 3]")
    with pytest.raises(BayesLensError, match=r"data\.yaml already exists"):
        write_landmarks(tmp_path, [face], "yolo")
    export = write_landmarks(tmp_path, [face], "yolo", overwrite=True)
    row, settings = (
        np.loadtxt(tmp_path / "labels/train/a.txt"),
        yaml.safe_load((tmp_path / "data.yaml").read_text()),
    )
    assert (settings["train"], settings["kpt_shape"], settings["flip_idx"][:3]) == (
        "images/train",
        [22, 3],
        [1, 0, 3],
    )
    keypoints = row[5:].reshape(22, 3)
    assert_allclose(keypoints * (60, 40, 1), [(0, 0, 0), *np.column_stack([FACE, [2] * 22])[1:]], atol=1e-6)
    assert row[0] == 0 and ((row[1:5] >= 0) & (row[1:5] <= 1)).all() and "outside" in export.notes[0]


def test_label_studio_gets_per_cent_and_an_interface_with_every_label(make_face, tmp_path):
    face = make_face(count=5)
    export = write_landmarks(tmp_path / "t.json", [face], "labelstudio")
    (task,) = json.loads(export.files[0].read_text())
    box, *points = task["annotations"][0]["result"]
    assert_allclose([(p["value"]["x"], p["value"]["y"]) for p in points], 100 * face.points / (60, 40))
    interface = export.companions[0].read_text()
    for point in points:
        assert point["parentID"] == box["id"] and f'name="{point["from_name"]}"' in interface
        assert f'value="{point["value"]["keypointlabels"][0]}"' in interface


@pytest.mark.parametrize("key", ["coco", "labelme", "labelstudio", "ljson", "ljson2", "pts"])
def test_files_that_are_opened_in_the_locales_code_page_are_ascii(key, tmp_path):
    face = Annotation(FACE[:2], "José.png", path=photo(tmp_path / "José.png"), details=Details("Zoë"))
    (file,) = write_landmarks(tmp_path, [face], key, scheme=Scheme("two", ("œil", "鼻"))).files
    assert file.read_bytes().isascii() and read_landmarks(file)[0].names == ("œil", "鼻")


@pytest.mark.parametrize(
    ("key", "line", "advice"), [("tps", "NA NA", "tpsdig"), ("tpsdig", "-1 -1", "negNA=TRUE")]
)
def test_a_missing_point_in_tps(key, line, advice, make_face, tmp_path):
    export = write_landmarks(tmp_path, [make_face().with_points(0, state=PointState.MISSING)], key)
    assert export.files[0].read_text().splitlines()[1] == line and advice in export.notes[0]


@pytest.mark.parametrize("scheme", built_in_schemes(), ids=lambda scheme: scheme.name)
def test_built_in_schemes_are_symmetric_and_share_their_names(scheme):
    template = np.array(scheme.template)
    assert_allclose(template[scheme.mirror_order] * (-1, 1), template, atol=0.02)
    assert_allclose(scheme.eye_centres(template), [(-0.5, 0), (0.5, 0)], atol=0.05)
    reference = dict(zip(built_in_scheme(189).names, built_in_scheme(189).template, strict=True))
    shared = [at for at, name in enumerate(scheme.names) if name in reference]
    assert len(shared) >= 4
    assert_allclose(template[shared], [reference[scheme.names[at]] for at in shared], atol=0.25)
