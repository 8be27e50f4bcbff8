"""Numbers that could mean two things, and everything that a reader does not use."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

from bayeslens.engine import Annotation, read_landmarks, write_landmarks
from bayeslens.engine.landmarks.annotation import Details, PointState
from bayeslens.engine.landmarks.formats.locate import ImageFinder
from bayeslens.engine.landmarks.formats.reading import read_if_landmarks
from bayeslens.engine.landmarks.notes import FailureNote, summarised
from bayeslens.engine.landmarks.scheme import built_in_scheme, dlib_scheme
from bayeslens.engine.landmarks.scheme_matching import in_scheme, usual_scheme

NAN = np.nan
FIVE = np.array([[60, 80], [140, 81], [100, 120], [70, 160], [130, 161]], float)
NAMES = ("eye_r", "eye_l", "nose", "lip_r", "lip_l")


@pytest.fixture
def read(tmp_path):
    """Reads text as a file beside a.jpg and b.jpg, which are 200×240."""
    for name in ("a.jpg", "b.jpg"):
        Image.new("L", (200, 240)).save(tmp_path / name)

    def read(name, text):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else json.dumps(text).encode())
        return read_landmarks(tmp_path / name)

    return read


def row(points, gap=","):
    return gap.join(f"{value:g}" for value in np.ravel(points))


def labelme(points, names=NAMES, size=(200, 240), extra=()):
    shapes = [
        {"label": n, "shape_type": "point", "points": [list(p)]} for n, p in zip(names, points, strict=True)
    ]
    return {"shapes": [*shapes, *extra], "imageWidth": size[0], "imageHeight": size[1]}


def coco(flags, **category):
    keypoints = np.column_stack([FIVE, flags]).ravel().tolist()
    item = {"image_id": 1, "category_id": 1, "keypoints": keypoints}
    return {
        "images": [{"id": 1, "file_name": "a.jpg"}],
        "categories": [{"id": 1, **category}],
        "annotations": [item],
    }


@pytest.mark.parametrize(
    ("stated", "marked", "expected", "words"),
    [
        ((400, 480), 2 * FIVE, FIVE, "scaled"),
        ((100, 120), FIVE / 2, FIVE, "scaled"),
        ((100, 120), FIVE, FIVE, "fit the image and not the stated size"),
        ((400, 240), FIVE, FIVE, "not of the stated shape"),
    ],
)
def test_another_stated_size(read, stated, marked, expected, words):
    faces = read("a.json", labelme(marked, size=stated))
    assert_allclose(faces[0].points, expected)
    assert words in faces.notes[0] and faces[0].size == (200, 240)


def test_a_scale_and_a_box_follow_a_resized_image(read, tmp_path):
    face = Annotation(FIVE, "a.jpg", path=tmp_path / "a.jpg", details=Details("", 0.5, (40, 40, 120, 160)))
    write_landmarks(tmp_path / "set.json", [face])
    Image.new("L", (100, 120)).save(tmp_path / "a.jpg")
    assert read_landmarks(tmp_path / "set.json")[0].details == Details("", 1, (20, 20, 60, 80))


@pytest.mark.parametrize("name", ["t.csv", "a.pts", "a.tem"])
def test_fractions_are_told_from_pixels(read, name):
    pairs = "\n".join(row(point, " ") for point in FIVE / (200, 240))
    texts = {
        "t.csv": f"a.jpg,{row(FIVE / (200, 240))}",
        "a.pts": f"n_points: 5\n{{\n{pairs}\n}}",
        "a.tem": f"5\n{pairs}",
    }
    faces = read(name, texts[name])
    assert_allclose(faces[0].points, FIVE, atol=1e-3)
    assert "fractions" in faces.notes[0]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (f"gone.jpg,{row(FIVE / 240)}", "look like fractions"),
        (f"a.jpg,{row(FIVE * 2)}", "outside the image"),
        (f"a.jpg,{row(FIVE / 40)}", "another unit"),
        ("a.jpg,0,0,30,2,15,20,5,40,28,41", "may stand for a missing one"),
        ("image,x1,y1,x2,y2\na.jpg,40,50,160,190", "may be a box"),
    ],
)
def test_what_cannot_be_settled_stands_and_is_said(read, text, words):
    faces = read("t.csv", text)
    assert row(faces[0].points) == text.rpartition("jpg,")[2]
    assert words in faces.notes[0]


@pytest.mark.parametrize("placeholders", [[(0, 0)], [(-1, -1)], [(0, 0), (0, 0)]])
def test_placeholders_are_missing_points(read, placeholders):
    faces = read("t.csv", f"a.jpg,{row([*FIVE, *placeholders])}")
    assert_array_equal(faces[0].points, [*FIVE, *[(NAN, NAN)] * len(placeholders)])
    assert "taken for missing" in faces.notes[0]


@pytest.mark.parametrize("key", ["csv", "coco", "pts", "tem", "dlib", "labelme", "ljson", "cvat"])
@pytest.mark.parametrize("points", [[*FIVE, (0, 0)], [*FIVE, (-1, -1)], [(0.25, 0.5), (0.75, 0.125)]])
def test_own_exports_mean_what_they_say(read, tmp_path, key, points):
    (file,) = write_landmarks(tmp_path, [Annotation(points, "a.jpg", path=tmp_path / "a.jpg")], key).files
    faces = read_landmarks(file)
    assert_allclose(faces[0].points, points, atol=0.5 if key == "dlib" else 1e-6)
    assert not faces.notes


@pytest.mark.parametrize(
    "text",
    [
        f"image,xmin,ymin,xmax,ymax,{','.join(f'x{n},y{n}' for n in range(5))}\na.jpg,40,50,160,190,{row(FIVE)}",
        f"image,x,y,w,h,{','.join(f'{n}X,{n}Y' for n in NAMES)}\na.jpg,40,50,120,140,{row(FIVE)}",
        f"a.jpg,40,50,160,190,{row(FIVE)}",
    ],
)
def test_a_box_among_the_columns_is_no_pair_of_points(read, text):
    (face,) = read("t.csv", text)
    assert_array_equal(face.points, FIVE)
    assert face.details.box == (40, 50, 120, 140)


def test_dlibs_five_points_are_known_by_their_shape(read):
    corners = [(155, 80), (125, 80), (45, 80), (75, 80), (100, 130)]
    (dlib,), (celeba,) = read("t.csv", f"a.jpg,{row(corners)}"), read("t.csv", f"a.jpg,{row(FIVE)}")
    assert (usual_scheme([dlib]), usual_scheme([celeba])) == (dlib_scheme(), built_in_scheme(5))
    assert_array_equal(dlib_scheme().eye_centres(dlib.points), [(60, 80), (140, 80)])
    assert in_scheme(dlib, built_in_scheme(5)) is None and in_scheme(celeba, dlib_scheme()) is None
    assert_array_equal(in_scheme(dlib, built_in_scheme(68)).points[[45, 42, 36, 39, 33]], corners)


@pytest.mark.parametrize(
    ("points", "name"),
    [([(150, 150), (150, 135), (150, 50), (150, 90), (80, 130)], "dlib"), (FIVE, "CelebA")],
)
def test_in_dlibs_own_files_a_tilted_profile_is_known_too(read, points, name):
    parts = "".join(f"<part name='{at}' x='{x}' y='{y}'/>" for at, (x, y) in enumerate(points))
    faces = read("t.xml", f"<dataset><image file='a.jpg'><box>{parts}</box></image></dataset>")
    assert usual_scheme(faces).name == name


@pytest.mark.parametrize("labels", [NAMES, "12345", "01234"])
@pytest.mark.parametrize("absent", [0, 2, 4])
def test_a_point_that_most_files_lack_is_kept(read, labels, absent):
    kept = [at for at in range(5) if at != absent]
    faces = [*read("a.json", labelme(FIVE[kept], [labels[at] for at in kept]))] * 3
    faces += read("b.json", labelme(FIVE, labels))
    scheme = usual_scheme(faces)
    assert_array_equal(in_scheme(faces[-1], scheme).points, FIVE)
    assert_array_equal(
        in_scheme(faces[0], scheme).points, np.where(np.arange(5)[:, None] == absent, NAN, FIVE)
    )


def test_no_file_needs_to_have_every_point(read):
    faces = [*read("a.json", labelme(FIVE[:4], NAMES[:4])), *read("b.json", labelme(FIVE[1:], NAMES[1:]))]
    assert usual_scheme(faces).names == NAMES


def test_faces_that_were_not_grouped_are_told_apart(read):
    two = [*FIVE / 2, *FIVE / 2 + (100, 0)]
    boxes = [{"label": "f", "shape_type": "rectangle", "points": [[x, 20], [x + 70, 99]]} for x in (15, 115)]
    by_turns = [at + 5 * face for at in range(5) for face in (0, 1)]
    boxed = read(
        "a.json", labelme([two[at] for at in by_turns], [NAMES[at % 5] for at in by_turns], extra=boxes)
    )
    for faces in (read("a.json", labelme(two, NAMES * 2)), boxed):
        assert_array_equal(np.concatenate([face.points for face in faces]), two)
    assert [face.details.box for face in boxed] == [(15, 20, 70, 79), (115, 20, 70, 79)]


@pytest.mark.parametrize(
    ("flags", "states", "words"),
    [
        ([1, 1, 1, 1, 1], "PPPPP", "mmpose"),
        ([0.9, 0.2, 1, 1.3, 0], "PPPPM", "scores"),
        ([2, 1, 2, 2, 0], "PHPPM", "flag 0"),
    ],
)
def test_cocos_flags(read, flags, states, words):
    faces = read("set.json", coco(flags))
    assert "".join(PointState(state).name[0] for state in faces[0].states) == states
    assert words in faces.notes[0]


def test_a_stale_link_costs_only_itself(read):
    faces = read("set.json", coco([2] * 5, keypoints=NAMES, skeleton=[[1, 2], [5, 7]]))
    assert faces[0].lines == ((0, 1),) and "skeleton[1]" in faces.notes[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a.jpg,NA,NA,3,40\nb.jpg,5,6,7,80", [("a.jpg", [NAN, NAN, 3, 40]), ("b.jpg", [5, 6, 7, 80])]),
        ("a.jpg,1,2,3,40\n#1.jpg,5,6,,", [("a.jpg", [1, 2, 3, 40]), ("#1.jpg", [5, 6, NAN, NAN])]),
        (
            "file,x1,y1\na.jpg,10,20\n\ufeffy1,file,x1\n40,b.jpg,30",
            [("a.jpg", [10, 20]), ("b.jpg", [30, 40])],
        ),
        ("a.jpg,10,20\nimage,noseY,noseX\nb.jpg,40,30", [("a.jpg", [10, 20]), ("b.jpg", [30, 40])]),
        ("# image,x1,x2,y1,y2\na.jpg,10,30,20,21", [("a.jpg", [10, 20, 30, 21])]),
        ("image,0,1\na.jpg,10,20\nimage,0,1\nb.jpg,30,40", [("a.jpg", [10, 20]), ("b.jpg", [30, 40])]),
    ],
)
def test_no_row_is_dropped_or_put_under_other_headings(read, text, expected):
    faces = read("t.csv", text)
    assert [face.image for face in faces] == [image for image, _ in expected]
    assert_array_equal([face.points.ravel() for face in faces], [points for _, points in expected])


def test_deeplabcut_gives_a_face_for_each_individual(read):
    faces = read(
        "t.csv",
        "scorer,,,m,m,m,m,m,m,m\nindividuals,,,one,one,one,two,two,single,single\n"
        "bodyparts,,,nose,nose,nose,nose,nose,cage,cage\ncoords,,,x,y,likelihood,x,y,x,y\n"
        "labeled-data,v,a.jpg,10,20,0.9,30,40,1,2\nlabeled-data,v,b.jpg,,,,50,60,1,2",
    )
    found = [(face.path.name, face.details.identity, face.names, *face.points[0]) for face in faces]
    assert found == [
        ("a.jpg", "one", ("nose",), 10, 20),
        ("a.jpg", "two", ("nose",), 30, 40),
        ("b.jpg", "two", ("nose",), 50, 60),
    ]
    assert "likelihood" in faces.notes[0] and "cage" in faces.notes[1]


def test_wflw_gives_points_and_box(read, rng):
    points = rng.integers(30, 170, (98, 2))
    (face,) = read("list.txt", f"{row(points, ' ')} 20 21 180 190 0 0 1 0 0 0 7--Cheering/a.jpg")
    assert_array_equal(face.points, points)
    assert (face.details.box, face.path.name, usual_scheme([face]).name) == (
        (20, 21, 160, 169),
        "a.jpg",
        "WFLW",
    )


@pytest.mark.parametrize(
    ("tail", "count"),
    [
        (row(FIVE / (200, 240), " "), 5),
        (row([*FIVE / (200, 240), (0.5, 0.6)], " "), 6),
        (row(np.column_stack([FIVE / (200, 240), [0.9] * 5]), " ") + " 0.87", 5),
        (row(np.column_stack([FIVE / (200, 240), [2] * 5])[:4], " "), 4),
    ],
)
def test_yolo_has_two_numbers_a_point_or_three(read, tail, count):
    (face,) = read("a.txt", f"0 0.5 0.5 0.6 0.6 {tail}")
    assert len(face.points) == count
    assert_allclose(face.points[:4], FIVE[:4], atol=1e-3)


def test_cvat_joins_the_named_parts_of_a_face(read):
    shapes = (
        "<points label='eyes' points='60,80;140,81'/><points label='nose' points='100,120' occluded='1'/>"
    )
    (face,) = read("t.xml", f"<annotations><image name='a.jpg'>{shapes}</image></annotations>")
    assert face.names == ("eyes 1", "eyes 2", "nose") and face.states[2] == PointState.HIDDEN
    assert_array_equal(face.points, FIVE[:3])


def test_label_studio_takes_one_annotation_and_says_so(read):
    def made(x, **more):
        point = {"id": "p", "type": "keypoint", "value": {"x": x, "y": 50}}
        return {"result": [point, point | {"type": "labels", "value": {"labels": ["nose"]}}], **more}

    data = {"image": "/data/local-files/?d=set%5Ca.jpg"}
    faces = read(
        "t.json", [{"data": data, "annotations": [made(10), made(20), made(30, was_cancelled=True)]}]
    )
    assert [(face.names, *face.points[0]) for face in faces] == [(("nose",), 40, 120)]
    assert len(faces.notes) == 2


def test_tps_as_geomorph_writes_it(read):
    (face,) = read("t.tps", "LM=3\n60 160\nNA NA\n-1 -1\nIMAGE=a.jpg\nID=7\nSCALE=0,5")
    assert_array_equal(face.points, [(60, 80), (NAN, NAN), (NAN, NAN)])
    assert face.details == Details("7", 0.5)


@pytest.mark.parametrize("name", ["José.jpg", "A & B.jpg", "Anna's.jpg"])
def test_dlibs_unescaped_names(read, tmp_path, name):
    (tmp_path / "a.jpg").rename(tmp_path / name)
    box = "<box><label>A & B</label><part name='0' x='10' y='20'/></box>"
    head = "<?xml version='1.0' encoding='ISO-8859-1'?>"
    (face,) = read("t.xml", f"{head}<dataset><images><image file='{name}'>{box}</image></images></dataset>")
    assert (face.path, face.details.identity) == (tmp_path / name, "A & B")


@pytest.mark.parametrize(
    ("name", "text", "named"),
    [
        ("t.csv", "image,age,x1,y1\na.jpg,30,10,20\nTotal,30,10,20", ["age", "line 3"]),
        ("t.csv", "001,10,20\nimage,x1,y1\na.jpg,10,20", ["line 1"]),
        ("a.json", labelme(FIVE, extra=[{"label": "hair", "points": []}]), ["polygon hair"]),
        ("t.tps", "LM=1\n1 2\nIMAGE=a.jpg\nCOMMENT=blurred\nLM=0", ["COMMENT", "line 5"]),
        (
            "t.xml",
            "<dataset><image file='a.jpg'><box/><box><part name='0' x='9' y='8'/></box></image></dataset>",
            ["box 1"],
        ),
        ("a.txt", "3 0.5 0.5 0.2 0.2 0.5 0.5 2\n0 0.5 0.5 0.2 0.2", ["classes", "line 2"]),
    ],
)
def test_whatever_is_not_used_is_named(read, name, text, named):
    notes = " ".join(read(name, text).notes)
    assert all(words in notes for words in named)


@pytest.mark.parametrize(
    ("name", "text", "noted"),
    [
        ("a.xml", "<annotation><object><bndbox></bndbox></object></annotation>", True),
        ("a.txt", "0 0.5 0.5 0.2 0.2", True),
        ("a.mat", "MATLAB", True),
        ("t.csv", "image,x1,y1,x2,y2\na.jpg,40,50,160,190", True),
        ("t.csv", "1,2,3,4,5,6\n7,8,9,10,11,12", True),
        ("t.json", '[{"image_id": 1, "keypoints": [1, 2, 0.9]}]', True),
        ("t.json", '{"a.jpg": {"landmarks": [[1, 2]]}}', True),
        ("t.json", '{"images": [], "annotations": [{"bbox": [1, 2, 3, 4]}]}', True),
        ("readme.txt", "Taken in 2020, with x and y in pixels.\nSee page 3.", False),
        ("a.txt", "", False),
        ("t.json", '{"theme": "dark"}', False),
        ("t.xml", "<html><br></html>", False),
        ("scores.csv", "image,psnr,ssim\na.jpg,30,0.9", False),
    ],
)
def test_in_a_folder_lookalikes_are_named_and_stray_files_are_not(read, tmp_path, name, text, noted):
    (tmp_path / name).write_text(text)
    faces = read_if_landmarks(tmp_path / name, ImageFinder(tmp_path))
    assert not faces and len(faces.notes) == noted
    assert all(name in note and not isinstance(note, FailureNote) for note in faces.notes)


def test_one_remark_on_many_files_is_one_note(read):
    notes = [note for at in range(9) for note in read(f"{at}.csv", "image,age,x,y\na.jpg,1,20,30").notes]
    (note,) = summarised(notes)
    assert "0.csv" in note and "6 more" in note
    assert summarised(notes[:2]) == notes[:2]
