from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import center_of_mass

from bayeslens.engine import Annotation, align_face, read_folder, read_image
from bayeslens.engine.jobs import Cancelled, Job, use_threads
from bayeslens.engine.landmarks.analysis.crops import export_crops
from bayeslens.engine.landmarks.analysis.framing import Framing
from bayeslens.engine.landmarks.analysis.reading import read_marked
from bayeslens.engine.landmarks.annotation import Details, PointState
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.scheme import Scheme

WING = Scheme("Wing", ("a", "b", "c", "d"))
CORNERS = np.array([-20 - 10j, 25 - 12j, 18 + 14j, -10 + 9j])


def spotted(positions, size=(200, 220)):
    y, x = np.indices(size)
    return sum(60000 * np.exp(-(np.abs(x + 1j * y - at) ** 2) / 18) for at in positions).astype(np.uint16)


@pytest.mark.parametrize("size", [(130, 92), (64, 80)])
def test_crops_mirror_the_tree_and_are_the_restore_tabs(run, faces, people, tmp_path, size):
    out = tmp_path / "out"
    assert "Wrote 8 crops" in run("align", faces, "-o", out, *["--size", "64x80"] * (size != (130, 92)))
    crops = read_folder(out)
    assert sorted(face.image for face in crops.annotations) == sorted(people) and not crops.notes
    for face in crops.annotations:
        pixels, (points,) = people[face.image]
        expected, moved = align_face(pixels, points[:2], points, size)
        assert np.allclose(face.points, moved, atol=0.01)
        assert np.abs(read_image(face.path) - expected).mean() < 0.8


def test_points_land_on_what_they_marked_in_every_face_of_a_deep_image(run, mark, tmp_path):
    shapes = [CORNERS * 1.5 * np.exp(0.4j) + 60 + 60j, CORNERS * np.exp(-0.7j) + 150 + 140j]
    marked = [
        Annotation(as_pairs(shape), details=Details(name, 0.5))
        for shape, name in zip(shapes, "AB", strict=True)
    ]
    folder = mark({"wings.png": (spotted(np.concatenate(shapes)), marked)}, WING)
    run("align", folder, "-o", tmp_path / "out", "--size", "60x80", "--margin", "20")
    crops = {face.image: face for face in read_folder(tmp_path / "out").annotations}
    assert set(crops) == {"wings.png", "wings.face2.png"}
    assert np.allclose(crops["wings.png"].points, crops["wings.face2.png"].points, atol=0.01)
    for face, shape in zip((crops["wings.png"], crops["wings.face2.png"]), shapes, strict=True):
        pixels = read_image(face.path)
        assert pixels.dtype == np.uint16 and pixels.shape == (60, 80) and pixels.max() > 40000
        for x, y in face.points:
            near = np.abs(as_complex(np.dstack(np.indices(pixels.shape)[::-1])) - complex(x, y)) < 9
            assert center_of_mass(pixels * near) == pytest.approx((y, x), abs=0.15)
        length = np.linalg.norm(face.points[0] - face.points[1]) * face.details.scale
        assert length == pytest.approx(0.5 * abs(shape[0] - shape[1]), rel=1e-3)


def test_procrustes_brings_all_points_nearer_than_the_eyes_do(run, faces, tmp_path):
    spread = {}
    for by in ("eyes", "procrustes"):
        run("align", faces, "-o", tmp_path / by, "--by", by)
        points = np.array([face.points for face in read_folder(tmp_path / by).annotations])
        spread[by] = points.var(axis=0).sum()
        assert np.allclose(points[:, :2].mean(axis=0), [[26, 48], [66, 48]], atol=0.2)
    assert spread["procrustes"] < 0.8 * spread["eyes"]


def test_transparent_colour_does_not_bleed(run, mark, scheme, people, tmp_path):
    pixels, marks = people["a/0.png"]
    rgba = np.zeros((*pixels.shape, 4), np.uint8)
    rgba[:] = 255, 0, 0, 0
    rgba[:, :61] = 0, 200, 0, 255
    run("align", mark({"a.png": (rgba, marks)}, scheme), "-o", tmp_path / "out", "--size", "50x35")
    crop = read_image(tmp_path / "out" / "a.png")
    assert {0, 255} < set(crop[..., 3].ravel().tolist())
    assert (crop[crop[..., 3] > 0][:, :3] == (0, 200, 0)).all()


def test_what_is_left_out_is_named_and_a_bad_image_stops_nothing(run, mark, scheme, people, tmp_path):
    pixels, face = people["a/0.png"][0], Annotation(people["a/0.png"][1][0])
    kinds = {
        "whole": [face],
        "damaged": [face],
        "bare": [],
        "guessed": [face.with_points(slice(None), state=PointState.SUGGESTED)],
        "one-eyed": [face.with_points(0, state=PointState.MISSING)],
        "one-point": [face.with_points(slice(1, None), state=PointState.UNSET)],
    }
    folder = mark(
        {f"{name}.png": (pixels // 2 + at, one) for at, (name, one) in enumerate(kinds.items())}, scheme
    )
    (folder / "damaged.png").write_bytes((folder / "damaged.png").read_bytes()[:900])
    printed = run("align", folder, "-o", tmp_path / "out", status=1)
    assert all(f"{name}.png" in printed for name in list(kinds)[1:])
    crops = {face.image: face for face in read_folder(tmp_path / "out").annotations}
    assert set(crops) == {"whole.png", "one-eyed.png"}
    assert crops["one-eyed.png"].states[0] == PointState.MISSING
    assert np.allclose(crops["one-eyed.png"].points[1:], crops["whole.png"].points[1:], atol=0.02)
    run("align", folder, "-o", tmp_path / "all", "--suggestions", "--only", "gues*")
    assert [path.name for path in (tmp_path / "all").glob("*.png")] == ["guessed.png"]
    assert not read_folder(tmp_path / "all").annotations, "suggestions stay suggestions"


def test_nothing_is_replaced_and_crops_never_count_as_further_faces(run, faces, snapshot, tmp_path):
    before = snapshot(faces)
    assert "holds the photos" in run("align", faces, "-o", faces, "--overwrite", status=1)
    assert "need a folder" in run("align", faces, "-o", tmp_path / "crop.png", status=1)
    assert snapshot(faces) == before
    run("align", faces, "-o", faces / "crops")
    written = snapshot(faces)
    assert "--overwrite" in run("align", faces, "-o", faces / "crops", "--size", "40", status=1)
    assert snapshot(faces) == written
    assert "Wrote 8 crops" in run("align", faces, "-o", faces / "crops", "--size", "40", "--overwrite")
    assert len(read_marked(faces)) == len(read_marked(faces / "crops")) == 8
    assert read_marked(faces / "crops").faces[0].points.max() < 60


def test_another_marked_folder_is_not_taken_over(run, faces, mark, people, snapshot):
    other = mark({"a/wing.png": (people["a/0.png"][0], [as_pairs(CORNERS + 50 + 50j)])}, WING, "other")
    before = snapshot(other)
    assert "other marked images" in run("align", faces, "-o", other, "--overwrite", status=1)
    assert snapshot(other) == before


def test_a_files_image_names_cannot_lead_out_of_the_folder(faces, tmp_path):
    marked = read_marked(faces).take([0])
    marked = replace(marked, faces=[replace(marked.faces[0], image="../../faces/a/0.png")])
    assert export_crops(marked, tmp_path / "out", Framing()).written == [tmp_path / "out" / "0.png"]


def test_crops_written_before_a_cancelling_have_their_points(faces, tmp_path):
    job = Job(lambda fraction, text: fraction > 0.3 and job.cancelled.set())
    with pytest.raises(Cancelled), use_threads(1):
        job.run(lambda: export_crops(read_marked(faces), tmp_path / "out", Framing()))
    crops = read_folder(tmp_path / "out")
    assert 0 < len(crops.images) == len(crops.annotations) < 8


@pytest.mark.parametrize(("size", "status"), [("wide", 2), ("4x4", 1), ("9000x90", 1)])
def test_a_bad_size_is_refused(run, faces, tmp_path, size, status):
    run("align", faces, "-o", tmp_path / "out", "--size", size, status=status)
    assert not (tmp_path / "out").exists()
