import shutil

import numpy as np
import pytest
from numpy.testing import assert_allclose

from bayeslens.engine import Annotation, read_folder, write_image, write_landmarks
from bayeslens.engine.cli.main import main
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme
from bayeslens.engine.landmarks.store.folder import LandmarkFolder, write_annotations
from bayeslens.engine.landmarks.store.gathering import gather, read_for_import

NAMES = ["top.png", "ann/1.png", "ann/2.png", "bob/1.png", "bob/old/1.png"]


def make_images(root, names):
    for at, name in enumerate(names):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        write_image(root / name, np.random.default_rng(at).integers(0, 255, (40, 60), np.uint8))
    return root


def face_of(name, count=22):
    """Its first x tells the image."""
    return Annotation(
        np.c_[len(name) + sum(name.encode()) % 17 + np.arange(count) / 4, np.arange(count) % 30], name
    )


def assert_shows(root, names, prefix=""):
    found = read_folder(root).annotations
    assert [face.image for face in found] == names
    for face in found:
        assert_allclose(face.points, face_of(prefix + face.image).points, atol=1e-3)
        assert face.path == root / face.image


@pytest.fixture
def tree(tmp_path):
    return make_images(tmp_path / "tree", NAMES)


@pytest.fixture
def marked(tree, scheme):
    write_annotations(tree, scheme, map(face_of, NAMES))
    return tree


def test_what_is_marked_from_the_top_opens_from_each_subfolder(marked):
    assert_shows(marked, NAMES)
    assert_shows(marked / "bob", ["1.png", "old/1.png"], "bob/")
    assert not read_folder(marked).notes


def test_points_follow_an_image_out_of_a_subfolder_that_is_then_empty(marked):
    (marked / "bob/old/1.png").rename(marked / "ann/3.png")
    LandmarkFolder(marked).tidy()
    assert read_folder(marked / "ann").annotations[2].same_as(face_of("bob/old/1.png"))


def test_the_scheme_that_shows_most_leads_and_other_points_are_named(tree):
    for subfolder, size, images in (("ann", 5, ["1.png", "2.png"]), ("bob", 22, ["1.png"])):
        write_annotations(tree / subfolder, built_in_scheme(size), [face_of(name, size) for name in images])
    assert read_folder(tree).scheme == built_in_scheme(22) and len(read_folder(tree).annotations) == 3
    write_annotations(tree / "bob/old", Scheme("mine", ("a", "b")), [face_of("1.png", 2)])
    assert "not shown or exported: bob/old/1.png" in read_folder(tree).notes[0]
    assert "mine" in [scheme.name for scheme in LandmarkFolder(tree).known_schemes()]


def test_a_subfolder_reads_its_files_as_the_top_does_after_a_save_from_there(tree, scheme):
    write_landmarks(tree, [face_of(name) for name in NAMES], "pts", pts_origin=0)
    LandmarkFolder(tree).settings.set_pts_origin(0)
    folder = LandmarkFolder(tree)
    folder.set_scheme(Scheme("backwards", scheme.names[::-1]))
    folder.save("ann/1.png", folder.faces("ann/1.png"))
    assert_allclose(read_folder(tree / "ann").annotations[1].points, face_of("ann/2.png").points[::-1])


@pytest.mark.parametrize(
    ("key", "target"), [("pts", "labels"), ("coco", "annotations/all.json"), ("csv", "t.csv")]
)
def test_labels_beside_images(tmp_path_factory, key, target):
    tmp_path = tmp_path_factory.mktemp("set")
    names = ["images/train/1.png", "images/val/1.png"]
    make_images(tmp_path, names)
    faces = [
        Annotation(face_of(name).points, name.removeprefix("images/"), path=tmp_path / name) for name in names
    ]
    write_landmarks(tmp_path / target, faces, key)
    assert_shows(tmp_path, names)
    assert not read_folder(tmp_path).notes
    assert f"open {tmp_path}" in " ".join(read_folder(tmp_path / "images").notes) or key == "csv"


def test_an_export_mirrors_the_tree_and_imports_again(marked, tmp_path):
    assert main(["convert", str(marked), "-o", str(tmp_path / "out"), "--to", "pts"]) == 0
    files = sorted((tmp_path / "out").rglob("*.pts"))
    assert {file.relative_to(tmp_path / "out").as_posix() for file in files} == {
        n[:-3] + "pts" for n in NAMES
    }
    assert [face.image.removesuffix(".png") for face in gather([tmp_path / "out"])[0]] == [
        n[:-4] for n in NAMES
    ]
    imported = read_for_import(files, LandmarkFolder(marked), None)
    assert {name: faces[0].points[0, 0] for name, faces in imported.faces.items()} == {
        name: face_of(name).points[0, 0] for name in NAMES
    }


def test_every_file_that_is_not_used_is_named(tree):
    write_landmarks(tree, [face_of("ann/1.png"), face_of("ann/2.png")], "pts")
    shutil.move(tree / "ann/2.pts", tree / "bob/2.pts")
    write_landmarks(tree / "ann/1.tem", [face_of("other")])
    write_landmarks(tree / "top.pts", [face_of("top.png", 3)])
    (tree / "bob/marks.mat").write_bytes(b"MATLAB 5.0 MAT-file")
    LandmarkFolder(tree).set_scheme(built_in_scheme())
    notes = " ".join(read_folder(tree).notes)
    assert [name for name in ("bob/2.pts", "ann/1.tem", "top.p", "marks.mat") if name not in notes] == []


def test_a_point_that_only_a_late_file_names_is_in_the_scheme(tmp_path):
    make_images(tmp_path, [f"{at}.png" for at in range(40)])
    for at in range(40):
        names = ("a", "b", "c", "d")[: 3 + (at == 38)]
        face = Annotation(
            face_of("", len(names)).points, f"{at}.png", names=names, path=tmp_path / f"{at}.png"
        )
        write_landmarks(tmp_path, [face], "labelme")
    assert read_folder(tmp_path).scheme.names == ("a", "b", "c", "d")


def test_the_programs_own_results_are_no_input_unless_they_were_marked(tree, scheme):
    assert main(["denoise", str(tree / "ann"), "-o", str(tree / "clean"), "--sigma", "0"]) == 0
    assert read_folder(tree).images == NAMES and "earlier results" in read_folder(tree).notes[0]
    write_annotations(tree / "clean", scheme, [face_of("1.png")])
    assert_shows(tree / "clean", ["1.png"])
    assert [face.image for face in read_folder(tree).annotations] == ["clean/1.png"]
