from dataclasses import replace

import numpy as np
import pytest
from face_folders import SIZE, write_faces
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from bayeslens.engine import Annotation, BayesLensError, fit_restorer, load_face_set, split_by_person
from bayeslens.engine.faces.datasets import loading
from bayeslens.engine.faces.datasets.people import guess_people, people_from_names, write_people
from bayeslens.engine.faces.datasets.schemes import join_schemes
from bayeslens.engine.landmarks.scheme import Scheme, numbered_names
from bayeslens.engine.landmarks.store.folder import write_annotations


@pytest.mark.parametrize(
    ("names", "groups"),
    [
        ("01-1m 01-2m 02-1m 03-5f", [0, 0, 1, 2]),
        ("m-001-03 m-001-14 m-002-03 w-001-03", [0, 0, 1, 2]),
        ("Ann_Lee_1 ann_lee_2 Ann_Roe_1 Bo(1)", [0, 0, 1, 2]),
        ("ann_smile ann_sad bo_smile cy_smile", [0, 0, 1, 2]),
        ("IMG_0001 IMG_0002 IMG_0003", [0, 1, 2]),
        ("IMG_0001 DSC_0002 PXL_0003 IMG_0004", [0, 1, 2, 3]),
        ("subject01.happy subject01.sad subject02.sad subject03.sad", [0, 0, 1, 2]),
        ("20240101_1200 20240101_1201 20240101_1202", [0, 1, 2]),
        ("Ann_Lee Ann_Roe Bo_Ng Cy_Wu Di_Fox", [0, 1, 2, 3, 4]),
    ],
)
def test_people_are_told_apart_by_file_name(names, groups):
    people = people_from_names([f"{name}.JPG" for name in names.split()])
    assert [list(dict.fromkeys(people)).index(person) for person in people] == groups


@given(st.lists(st.integers(0, 40), min_size=7, unique=True), st.integers(0, 9))
def test_a_split_uses_every_face_and_keeps_each_person_in_one_part(people, seed):
    subjects = np.array([str(person) for person in people] * 2)
    parts = split_by_person(subjects, seed=seed)
    assert sorted(np.concatenate(parts)) == list(range(len(subjects)))
    counts = [len(set(subjects[part])) for part in parts]
    assert sum(counts) == len(people) and min(counts[:2]) >= 3 and counts[2] >= 1


@pytest.mark.parametrize(
    "convert",
    [
        np.uint8,
        lambda image: (257 * image).astype(np.uint16),
        lambda image: np.rint(image * 4095 / 255).astype(np.uint16),
        lambda image: np.dstack([image] * 3 + [0 * image + 200]).astype(np.uint8),
    ],
    ids=["8 bits", "16 bits", "12 bits", "grey saved as RGBA"],
)
def test_every_kind_of_file_gives_the_same_grey_faces(tmp_path, convert):
    drawn = write_faces(tmp_path / "faces", range(1), margin=9, convert=convert)
    loaded = load_face_set(tmp_path / "faces", size=SIZE)
    order = [loaded.names.index(f"{name}.png") for name in drawn.names]
    np.testing.assert_allclose(loaded.images[order], drawn.images, atol=0.6)
    np.testing.assert_allclose(loaded.points[order], drawn.points, atol=0.01)


def test_a_photo_stored_on_its_side_is_aligned_upright_and_in_colour(tmp_path):
    drawn = write_faces(tmp_path / "faces", range(1), margin=9, colour=True)
    path, exif = tmp_path / "faces" / "001-smile.png", Image.Exif()
    exif[274] = 6
    with Image.open(path) as image:
        image.transpose(Image.Transpose.ROTATE_90).save(path, exif=exif)
    loaded = load_face_set(path.parent, size=SIZE)
    np.testing.assert_allclose(loaded.images[loaded.names.index(path.name)], drawn.images[1], atol=0.6)


def test_a_missing_eye_is_inferred_and_unusable_faces_are_named(tmp_path):
    folder = tmp_path / "faces"
    drawn = write_faces(folder, range(2))
    points = drawn.points.copy()
    points[0, 1], points[1, 1] = np.nan, points[1, 0]
    write_annotations(
        folder, drawn.scheme, [Annotation(points[at], f"{drawn.names[at]}.png") for at in (0, 1)]
    )
    (folder / "002-open.png").write_bytes(b"")
    (folder / "new.png").write_bytes((folder / "002-smile.png").read_bytes()[:-1])
    loaded = load_face_set(folder, size=SIZE)
    assert len(loaded) == 6 and loaded.unmarked == ("new.png",)
    assert np.abs(loaded.points[loaded.names.index("001-neutral.png"), 2:] - drawn.points[0, 2:]).max() < 3
    assert "001-smile.png: The two eyes lie on the same spot" in loaded.problems[0]
    assert "002-open.png: the file is empty" in loaded.problems[1]


def test_only_an_edited_face_is_decoded_again(tmp_path, monkeypatch):
    drawn, loader = write_faces(tmp_path / "faces", range(1), margin=5), loading.FaceLoader()
    loader.load(tmp_path / "faces")
    read, open_image = [], loading.open_image
    monkeypatch.setattr(loading, "open_image", lambda path: read.append(path.name) or open_image(path))
    write_annotations(tmp_path / "faces", drawn.scheme, [Annotation(drawn.points[0], "001-open.png")])
    loader.load(tmp_path / "faces")
    assert read == ["001-open.png"]


def test_corrections_of_people_are_kept_and_a_damaged_list_is_not_overwritten(tmp_path):
    folder = tmp_path / "faces"
    write_faces(folder, range(3))
    write_people(folder, {"001-open.png": " Zoë"})
    write_people(folder, {"002-open.png": "<b>x"})
    assert {"zoë", "<b>x"} < set(load_face_set(folder).subjects)
    (stored,) = folder.rglob("people.json")
    stored.write_text("{")
    with pytest.raises(BayesLensError, match=r"people\.json"):
        write_people(folder, {"001-open.png": "ann"})
    assert stored.read_text() == "{"


def in_scheme(faces, chosen, names):
    return replace(faces, points=faces.points[:, chosen], scheme=Scheme("own", tuple(names)))


@pytest.mark.parametrize("names", [None, ("a", "b", "c", "d")], ids=["by name", "by place"])
def test_schemes_join_on_the_same_points(faces, names):
    chosen = [14, 3, 2, 19]
    other = in_scheme(faces, chosen, names or (faces.scheme.names[at] for at in chosen))
    first, second = join_schemes(faces, other)
    assert len(first.scheme) == 4
    np.testing.assert_allclose(first.points, second.points, atol=1e-9)


def test_bare_numbers_in_another_order_are_joined_by_place(faces):
    first, second = join_schemes(
        *(in_scheme(faces, at, numbered_names(3)) for at in ([2, 3, 19], [19, 2, 3]))
    )
    np.testing.assert_allclose(first.points, second.points, atol=1e-9)


def test_schemes_with_no_point_in_common_still_give_a_restorer(faces):
    clean, degraded = join_schemes(in_scheme(faces, [4, 7], "ab"), in_scheme(faces, [19], "c"))
    restorer = fit_restorer(clean.images, clean.points, degraded.images, degraded.points, method="ridge")
    assert np.isfinite(restorer.restore(faces.images[:2])).all()


@pytest.mark.parametrize(
    ("images", "groups"),
    [
        ("ann/1 ann/2 bo/1 cy/1", [0, 0, 1, 2]),
        ("s1/IMG_1 s1/IMG_2 s2/IMG_3 s3/IMG_4 loose", [0, 0, 1, 2, 3]),
        ("train/ann/1 train/bo/1 test/ann/2 val/cy/1", [0, 1, 0, 2]),
        ("mine/ann/a/1 mine/ann/b/1 mine/bo/a/1 mine/cy/a/1", [0, 0, 1, 2]),
        ("neutral/001 smiling/001 profile/001 neutral/002 smiling/003", [0, 0, 0, 1, 2]),
        ("a/01-1 a/02-1 b/01-2 b/03-1", [0, 1, 0, 2]),
    ],
)
def test_a_subfolder_can_stand_for_a_person(images, groups):
    people = guess_people([f"{image}.jpg" for image in images.split()])
    assert [list(dict.fromkeys(people)).index(person) for person in people] == groups


def test_a_folder_without_landmarks_says_where_to_mark_them(tmp_path):
    write_faces(tmp_path / "faces", range(1), marked=False)
    with pytest.raises(BayesLensError, match="Landmarks tab"):
        load_face_set(tmp_path / "faces")


def test_the_imm_set_loads_as_forty_people(data_folder):
    imm = load_face_set(data_folder / "imm", size=SIZE)
    assert (len(imm), imm.people, imm.problems) == (160, 40, ())
