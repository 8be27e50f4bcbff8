import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

from bayeslens.engine import (
    Annotation,
    BayesLensError,
    read_folder,
    read_landmarks,
    write_image,
    write_landmarks,
)
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.formats import WRITABLE
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme

NAN = np.nan


def round_trip(faces, key, folder, **options):
    export = write_landmarks(folder, faces, key, **options)
    return [face for file in export.files for face in read_landmarks(file)], export


def precision(key):
    return 0.5 if key == "dlib" else 1e-4


# Each says, in its format's own way, that a.png (60×40) has points at (10, 20) and (30, 5).
BY_THE_BOOK = {
    "a.pts": "version: 1\r\n// remark\r\nimage_size_x: 60\r\nn_points:  2\r\n{\r\n11 21\r\n31.0 6\r\n}",
    "a.asf": "# head\n2\n0 4 0.16666667 0.5 0 0 1\n0 4 0.5 0.125 1 0 1 0.0 0.0 0.0\n# host image\na.png",
    "a.tem": "2\n10\t20\n30\t5\n1\n0\n2\n0 1\n",
    "A.TEM": "2\n10,0\t20,0\n30,0\t5,0\n",
    "a.ljson": '{"version": 2, "labels": [], "landmarks": {"points": [[20, 10], [5, 30]], "connectivity": []}}',
    "set.xml": "<dataset><images><image file='a.png'><box><part name='10' x='30' y='5'/>"
    "<part name='09x' x='10' y='20'/></box><box/></image></images></dataset>",
    "set.json": '{"images": [{"id": 7, "file_name": "A.PNG"}], "categories": [{"id": 1, "keypoints": []}],'
    '"annotations": [{"image_id": 7, "category_id": 1, "keypoints": [10, 20, 2, 30, 5, 1]}]}',
    "a.json": '{"imagePath": "..\\\\old\\\\a.png",'
    '"shapes": [{"label": "2", "shape_type": "point", "points": [[30, 5]]},'
    '{"label": "box", "shape_type": "rectangle", "points": [[0, 0], [9, 9]]},'
    '{"label": "1", "shape_type": "point", "points": [[10, 20]]}]}',
    "set.tps": "lm=2\n10. 20.\n30. 35.\nCURVES=1\nPOINTS=1\n4 4\nIMAGE=C:\\work\\a.png\nID=0\nSCALE=0.1",
    "cvat.xml": "<annotations><image name='a.png' width='60' height='40'><skeleton label='face'>"
    "<points label='2' points='30,5'/><points label='1' points='10.00,20.00'/></skeleton></image></annotations>",
    "a.txt": "0 0.33 0.3 0.4 0.4 0.16666667 0.5 2 0.5 0.125 2\n",
    "tasks.json": '[{"data": {"image": "/data/upload/3/0a1b2c3d-a.png"}, "annotations": [{"result": ['
    '{"type": "keypointlabels", "value": {"x": 16.666667, "y": 50, "width": 1, "keypointlabels": ["one"]}},'
    '{"type": "keypointlabels", "value": {"x": 50, "y": 12.5, "width": 1, "keypointlabels": ["two"]}}]}]}]',
    "min.json": '[{"img": "s3://bucket/set/a.png?key=1", "id": 1, "annotation_id": 4, "kp": ['
    '{"x": 16.666667, "y": 50, "keypointlabels": ["one"]}, {"x": 50, "y": 12.5, "keypointlabels": ["two"]}]}]',
    "Results.csv": " ,Label,X,Y,BX,BY,Width,Height\n1,a.png:0020-0010,10,20,10,20,0,0\n2,a.png:0005-0030,30,5,3,5,0,0",
    "long.tsv": "image\tpoint\tx\ty\na.png\t2\t30\t5\na.png\t1\t10\t20",
    "dlc.csv": "scorer,me,me,me,me\nbodyparts,one,one,two,two\ncoords,x,y,x,y\nlabeled-data\\v\\a.png,10,20,30,5",
    "a.csv": "face, confidence, x_0, x_1, y_0, y_1, X_0, X_1, Y_0, Y_1\n0, 0.9, 10, 30, 20, 5, 1, 2, 3, 4",
    "A.txt": "1234_1\n10.0 , 20.0\n30.0 , 5.0",
    "morph.tps": "LM=2\n10\t-20\n30\t-5\nID=a",
    "list.txt": "1\none_x one_y two_x two_y\na.png 10  20   30 5",
}


@pytest.mark.parametrize("name", BY_THE_BOOK)
def test_each_format_gives_the_same_points(photos, name):
    (photos / name).write_bytes(BY_THE_BOOK[name].encode())
    (face,) = read_landmarks(photos / name)
    assert_allclose(face.points, [[10, 20], [30, 5]], atol=1e-6)
    assert face.path == photos / "a.png"


def test_an_image_that_arrives_later_is_found(photos):
    (photos / "d.pts").write_text(BY_THE_BOOK["a.pts"])
    os.utime(photos, (1e9, 1e9))
    assert read_landmarks(photos / "d.pts")[0].path is None
    shutil.copy(photos / "a.png", photos / "d.png")
    assert read_landmarks(photos / "d.pts")[0].path == photos / "d.png"


def test_pts_may_count_from_zero(photos):
    (photos / "a.pts").write_text(BY_THE_BOOK["a.pts"])
    assert_array_equal(read_landmarks(photos / "a.pts", pts_origin=0)[0].points, [[11, 21], [31, 6]])


@pytest.mark.parametrize(
    "text",
    [
        "image,x1,y1,x2,y2\na.png,10.5,20,1030,5",
        "\ufeffimage;x1;y1;x2;y2;\r\na.png;10,5;20;1.030,0;5;\r\n;;;;;",
        'My faces\n\nImage,X_1,Y_1,X_2,Y_2\n"a.png","10.5",20,"1,030",5\nTotal,10.5,20,1030,5',
        "sep=;\nnote;y2;x2;y1;x1;file\nfine;5;1030;20;10.5;a.png",
        "image\tx1\tx2\ty1\ty2\n\tpx\tpx\tpx\tpx\na.png\t10.5\t1 030\t20\t5",
        "a.png, 10.5, 20, 1.03E3, 5",
        "image,noseX,noseY,chinX,chinY\ra.png,10.5,20,1030,5",
        "image,x1,y1,x2,y2\nname,-,-,-,-\na.png,10.5,20,1030,5",
        "a.png;10,5;20;1 030;5",
        ",image,x,y,x,y\n0,a.png,10.5,20,1030,5",
    ],
)
def test_tables_survive_spreadsheets(photos, text):
    (photos / "t.csv").write_bytes(text.encode())
    (face,) = read_landmarks(photos / "t.csv")
    assert face.image == "a.png"
    assert_array_equal(face.points, [[10.5, 20], [1030, 5]])


def test_named_columns_may_be_reordered(photos, make_face):
    face = make_face(count=5)
    (file,) = write_landmarks(photos / "t.csv", [face]).files
    file.write_text(
        "\n".join(",".join(line.split(",")[::-1]) for line in file.read_text().upper().splitlines())
    )
    assert_allclose(read_landmarks(file)[0].points, face.points, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.pts", "n_points: 2\n{\n1 2\n3 four\n}", "line 4: 'four' is not a number"),
        ("a.pts", "n_points: 3\n{\n1 2\n3 4\n}", "states 3 points, but there are 2"),
        ("a.pts", "n_points: 2\n{\n1 2\n3 4", "line 4: the file ends"),
        ("a.pts", "n_points: 999999999\n{\n}", "line 1: .* 1 to 5,000"),
        ("a.pts", "", "empty"),
        ("a.tem", "1\n1 2\n3 4\n", "line 3"),
        ("a.tem", "1\n1e300 2\n", "line 2: .* limit"),
        ("a.asf", "1\n0 4 0.5\n", "line 2: expected 7 or 10 columns"),
        ("gone.asf", "1\n0 4 0.5 0.5 0 0 0\ngone.png", "need their image 'gone.png'"),
        ("a.tps", "LM=2\n1 2\nIMAGE=a.png", "line 1: LM states 2"),
        (
            "a.ljson",
            '{"version": 2, "landmarks": {"points": [[1, 2, 3]]}}',
            r"landmarks.points\[0\]: expected two",
        ),
        ("a.json", '{"shapes": [\n}', "line 2, column 1"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.xml", "<dataset>\n<images></dataset>", "line 2: not valid XML"),
        ("a.xml", '<!DOCTYPE d [<!ENTITY a "aa">]><dataset>&a;</dataset>', "entities"),
        ("a.csv", "image,x1,y1\na.png,1,2\nb.png,1", "line 3: expected 3 columns"),
        ("a.csv", "image,x1,y1\na.png,1,", "line 2: point 1 has only one"),
        ("a.csv", 'image,x1,y1\na.png,"1,234",2', "line 2: '1,234' may be a fraction or thousands"),
        ("a.csv", "image,x,y,w,h\na.png,1,2,3,4", "those of boxes"),
        ("a.csv", "x1,y1,Image\n1,2," + "7 " * 9216, "letters long, which is no image's name"),
        ("a.xml", "<annotations>\n<image name='a & b'/>", "line 2: not valid XML"),
        ("a.txt", "0 0.5 0.5 0.2 0.2", "boxes, and no points"),
        ("a.txt", "0 0.1 0.1 0.9 0.1 0.9 0.8 0.5 0.9 0.1 0.8", "outlines"),
        ("a.tps", "LM=3\n-0.2 0.1\n0.2 0.1\n0.01 -0.3\nIMAGE=a.png", "aligned shapes"),
        ("a.csv", "image,psnr,ssim\na.png,30,0.9", "do not say which columns"),
        ("a.txt", "1\nBald Young\na.png 1 -1", "do not say which columns"),
        ("a.doc", "1", "not a landmark file"),
    ],
    ids=lambda value: value[:12],
)
def test_a_malformed_file_gives_file_place_and_cause(photos, name, text, words):
    (photos / name).write_text(text)
    with pytest.raises(BayesLensError, match=words) as error:
        read_landmarks(photos / name)
    assert name in str(error.value)


def test_a_huge_file_is_refused_from_its_size(photos):
    with (photos / "a.pts").open("wb") as stream:
        stream.truncate(17 << 20)
    with pytest.raises(BayesLensError, match="limit of 16 MB"):
        read_landmarks(photos / "a.pts")


@pytest.mark.parametrize("key", WRITABLE)
def test_round_trips_keep_points_and_images(key, make_face, tmp_path):
    faces = [make_face("a.png"), make_face("a.png"), make_face("b.png")]
    found, export = round_trip(faces, key, tmp_path / "out")
    assert not export.notes
    assert_allclose([face.points for face in found], [face.points for face in faces], atol=precision(key))


@pytest.mark.parametrize("key", WRITABLE)
def test_an_export_beside_the_images_opens_as_a_folder(key, make_face, photos):
    shutil.copy(photos / "c.png", photos / "a.bmp")
    faces = [make_face("a.bmp"), make_face("a.png"), make_face("a.png"), make_face("b.png")]
    write_landmarks(photos, faces, key)
    folder = read_folder(photos)
    assert [face.image for face in folder.annotations] == [face.image for face in faces]
    assert (folder.scheme, folder.unfinished, folder.notes) == (built_in_scheme(), ["c.png"], [])
    assert_allclose(
        [f.points for f in folder.annotations], [face.points for face in faces], atol=precision(key)
    )


@pytest.mark.parametrize("key", WRITABLE)
@pytest.mark.parametrize("state", [PointState.MISSING, PointState.SUGGESTED])
def test_missing_and_suggested_points_are_never_invented(key, state, make_face, tmp_path):
    lacking = make_face("a.png").with_points([0, 7, 21], state=state)
    if WRITABLE[key].holds_missing:
        (found,), _ = round_trip([lacking], key, tmp_path / "out")
        assert_allclose(found.points, lacking.without_suggestions().points, atol=precision(key))
    else:
        found, export = round_trip([lacking, make_face("b.png")], key, tmp_path / "out")
        assert len(found) == 1
        assert "missing" in export.notes[0] and "a.png" in export.notes[0]
        with pytest.raises(BayesLensError, match="Nothing was exported"):
            write_landmarks(tmp_path / "none", [lacking], key)


@pytest.mark.parametrize("key", WRITABLE)
def test_hidden_points_are_kept_or_their_loss_is_told(key, make_face, tmp_path):
    (found,), export = round_trip(
        [make_face().with_points(3, state=PointState.HIDDEN)], key, tmp_path / "out"
    )
    assert (
        (found.states[3] == PointState.HIDDEN)
        == (key in ("coco", "labelme", "cvat", "yolo"))
        == (not export.notes)
    )


def test_tps_says_that_it_cannot_hold_a_point_left_of_the_image(make_face, tmp_path):
    export = write_landmarks(tmp_path / "t.tps", [make_face().with_points(0, (-3, 5)), make_face("b.png")])
    assert export.face_count == 1
    assert "a.png" in export.notes[0]


@pytest.mark.parametrize("key", WRITABLE)
def test_odd_names_stay_text(key, photos, rng):
    names = ["=1+1.png", "#é & 'ü' 2.png", "-x,y;z.png"]
    scheme = Scheme("odd", ("<b>x", "=1+1", 'a "b", c'))
    faces = []
    for name in names:
        shutil.copy(photos / "a.png", photos / name)
        faces.append(Annotation(rng.uniform(1, 39, (3, 2)), name, path=photos / name))
    found, export = round_trip(faces, key, photos, scheme=scheme)
    assert [face.path.name for face in found] == names
    assert found[0].names in ((), scheme.names)
    if key == "csv":
        text = export.files[0].read_text("utf-8-sig")
        assert "'=1+1.png" in text and "'=1+1_x" in text


@pytest.mark.parametrize(
    ("image", "file"),
    [
        ("../../up.png", "up.pts"),
        ("/etc/up.png", "up.pts"),
        ("C:\\x\\up.png", "up.pts"),
        (".git/.up.png", "git/up.pts"),
    ],
)
def test_names_from_a_file_cannot_lead_an_export_out_of_sight(make_face, tmp_path, image, file):
    export = write_landmarks(tmp_path / "out", [replace(make_face(), image=image, path=None)], "pts")
    assert export.files == [tmp_path / "out" / file]


def test_an_export_replaces_nothing_unasked(make_face, photos):
    (photos / "b.pts").write_text("mine")
    with pytest.raises(BayesLensError, match="already exists"):
        write_landmarks(photos, [make_face("a.png"), make_face("b.png")], "pts")
    assert (photos / "b.pts").read_text() == "mine"
    assert not (photos / "a.pts").exists()


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_gives_upright_positions(orientation, tmp_path):
    stored = np.zeros((40, 60), np.uint8)
    stored[7, 12] = 255
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(stored).save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as image:
        upright = np.asarray(ImageOps.exif_transpose(image))
    (y, x), (height, width) = np.argwhere(upright)[0], upright.shape
    files = {
        "a.asf": f"1\n0 4 {x / width} {y / height} 0 0 0\na.png",
        "a.tps": f"LM=1\n{x} {height - y}\nIMAGE=a.png",
    }
    if orientation > 4:  # The stated size shows that the tool ignored the orientation.
        image = {"id": 1, "file_name": "a.png", "width": 60, "height": 40}
        files["a.json"] = json.dumps(
            {"images": [image], "annotations": [{"image_id": 1, "keypoints": [12, 7, 2]}]}
        )
    for name, text in files.items():
        (tmp_path / name).write_text(text)
        assert_allclose(read_landmarks(tmp_path / name)[0].points, [[x, y]])


@pytest.mark.parametrize(
    ("name", "faces", "count", "first"),
    [
        ("celeba/list_landmarks_align_celeba.txt", 5, 5, (69, 109)),
        ("coco/test_300w.json", 2, 68, (268, 398.882)),
        ("coco/test_coco.json", 14, 17, (367, 81)),
        ("dlib_xml/training_with_face_landmarks.xml", 18, 68, (201, 107)),
        ("labelme/primitives.json", 1, 1, (345, 174)),
        ("ljson/v2/face_2d_ljson.json", 1, 26, (NAN, NAN)),
        ("ljson/v2/lenna.ljson", 1, 68, (200.534483, 268.62069)),
        ("ljson/v3/lenna.ljson", 2, 68, (200.534483, 268.62069)),
        ("pts/dummy.pts", 1, 2, (-1, 0)),
        ("pts/m-001-01.pts", 1, 22, (327.444, 274.496)),
        ("pts/takeo.pts", 1, 68, (31.310345, 98.612347)),
        ("tem/_female_avg.tem", 1, 189, (496.98, 825.688)),
        ("tps/tps-example.tps", 2, 12, (290, 372)),
        ("../imm/01-1m.asf", 1, 58, (0.35763609 * 640, 0.64077979 * 480)),
    ],
)
def test_files_of_other_tools_load_and_survive_every_format(data_folder, tmp_path, name, faces, count, first):
    found = read_landmarks(data_folder / "formats" / name)
    assert (len(found), len(found[0].points)) == (faces, count)
    assert len(found.notes) == {"tps": 56, "coco": 1, "labelme": 2}.get(name.partition("/")[0], 0)
    assert_allclose(found[0].points[0], first)
    write_image(tmp_path / "a.png", np.zeros((1700, 1700), np.uint8))
    face = replace(
        found[0], image="a.png", path=tmp_path / "a.png", points=np.abs(found[0].points), size=None
    )
    for key in WRITABLE:
        if face.located.any() or key in ("csv", "coco", "ljson", "tps"):
            (again,), _ = round_trip([face], key, tmp_path / key)
            assert_allclose(again.points, face.points, atol=precision(key))


@pytest.mark.parametrize(
    ("name", "key", "size"), [("london/001_03.tem", "tem", 189), ("imm/01-1m.asf", "asf", 58)]
)
def test_built_in_lines_are_those_of_the_real_files(data_folder, tmp_path, name, key, size):
    (face,) = read_landmarks(data_folder / name)
    (again,), _ = round_trip([replace(face, lines=())], key, tmp_path)
    assert again.lines == face.lines == built_in_scheme(size).lines


def test_joined_tables_give_their_points_in_one_order(tmp_path):
    (path := tmp_path / "joined.csv").write_text(
        "image,a_x,a_y,b_x,b_y\na.jpg,1,2,3,4\nimage,b_x,b_y,a_x,a_y\nb.jpg,3,4,1,2\n"
    )
    assert [face.points.tolist() for face in read_landmarks(path)] == [[[1, 2], [3, 4]]] * 2
