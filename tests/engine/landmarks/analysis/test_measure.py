import json
import math
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial import procrustes

from bayeslens.engine import Annotation, read_folder, write_landmarks
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces
from bayeslens.engine.landmarks.analysis.measurements import Measurement, Measurements, Scale
from bayeslens.engine.landmarks.analysis.measurements_file import (
    change_measurements,
    folder_measurements,
    read_measurements,
)
from bayeslens.engine.landmarks.analysis.modes import Modes
from bayeslens.engine.landmarks.analysis.procrustes import Shapes, best_fits, mean_shape, with_estimates
from bayeslens.engine.landmarks.analysis.reading import read_marked
from bayeslens.engine.landmarks.annotation import Details, PointState
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.scheme import Scheme, numbered_names
from bayeslens.engine.landmarks.store.folder import LandmarkFolder

BOX = Scheme("Box", ("a", "b", "c", "d"))
CORNERS = np.array([[10.0, 40], [50, 40], [50, 10], [10, 10]])
# As the first release with measurements wrote it. It must always be read so.
VERSION_1 = """{
  "format": "bayeslens-measurements",
  "version": 1,
  "scale": {"kind": "known", "unit": "mm", "length": 20.0, "points": ["a", "b"]},
  "not_in_shape": ["d"],
  "measurements": [
    {"name": "middle", "kind": "distance", "points": [["a", "b"], "c"]},
    {"name": "form", "kind": "ratio", "points": ["a", "b", "b", "c"]},
    {"name": "corner", "kind": "angle", "points": ["c", "a", "b"]},
    {"name": "rise", "kind": "tilt", "points": ["a", "b", "a", "c"]}
  ]
}
"""


def marked_shapes(shapes):
    scheme = Scheme("Any", numbered_names(shapes.shape[1]))
    return MarkedFaces.of(
        scheme, {str(at): [Annotation(as_pairs(one), str(at))] for at, one in enumerate(shapes)}
    )


def coordinates(row):
    return np.array(
        [
            float(cell or "nan")
            for name, cell in row.items()
            if name.startswith(("procrustes_x", "procrustes_y"))
        ]
    ).reshape(-1, 2)


@pytest.fixture
def boxes(mark, rng):
    return lambda *faces: mark(
        {f"{at}.png": (rng.integers(0, 255, (99, 99), np.uint8), [one]) for at, one in enumerate(faces)}, BOX
    )


@pytest.mark.parametrize(("count", "points"), [(2, 3), (5, 40), (60, 6)])
def test_procrustes_agrees_with_scipy(rng, count, points):
    def noise(*shape):
        return rng.normal(size=shape) + 1j * rng.normal(size=shape)

    raw = (noise(points) + 0.1 * noise(count, points)) * 100 * noise(count, 1) + 500 * noise(count, 1)
    shapes = Shapes.of(marked_shapes(raw), estimate_missing=False)
    for own, fitted, distance in zip(raw, shapes.coordinates, shapes.distances, strict=True):
        mean, expected, disparity = procrustes(as_pairs(shapes.mean), as_pairs(own))
        assert np.allclose(as_pairs(fitted), expected, atol=1e-12) and distance**2 == pytest.approx(disparity)
    estimate = as_pairs(raw[0])  # Generalised Procrustes analysis by SciPy alone.
    for _ in range(30):
        estimate = np.mean([procrustes(estimate, as_pairs(own))[1] for own in raw], axis=0)
    assert procrustes(mean, estimate)[2] < 1e-20


@pytest.mark.parametrize("name", ["imm", "bioid", "groups"])
def test_the_table_of_a_real_set_agrees_with_scipy(run, rows_of, data_folder, tmp_path, name):
    run("measure", data_folder / name, "-o", tmp_path / "table.csv")
    rows, faces = rows_of(tmp_path / "table.csv"), read_folder(data_folder / name).annotations
    mean = np.mean([coordinates(row) for row in rows], axis=0)
    for row, face in zip(rows, faces, strict=True):
        assert np.abs(coordinates(row) - procrustes(mean, face.points)[1]).max() < 1e-8
        assert float(row["centroid_size"]) == pytest.approx(
            np.linalg.norm(face.points - face.points.mean(axis=0))
        )


def test_modes_find_what_was_varied(rng):
    base = np.exp(2j * np.pi * np.arange(12) / 12)
    amounts = rng.normal(size=(200, 2)) * (0.04, 0.02)
    raw = (base + amounts @ [base.conj(), base**3]) * 50 * np.exp(1j * rng.uniform(-1, 1, (200, 1)))
    modes = Modes.of(Shapes.of(marked_shapes(raw), estimate_missing=False))
    assert modes.shares[:2] == pytest.approx(amounts.var(axis=0) / amounts.var(axis=0).sum(), abs=0.01)
    assert all(abs(np.corrcoef(modes.scores[:, at], amounts[:, at])[0, 1]) > 0.98 for at in (0, 1))
    assert np.allclose(modes.centre + modes.scores @ modes.directions, modes.shapes.coordinates, atol=1e-6)


def test_with_nothing_defined_the_usual_distances_are_measured(run, rows_of, faces, people, snapshot):
    before = snapshot(faces)
    run("measure", faces, "-o", faces / "table.csv")
    rows = rows_of(faces / "table.csv")
    assert [row["image"] for row in rows] == sorted(people)
    for row in rows:
        points = people[row["image"]][1][0]
        assert float(row["eye distance"]) == pytest.approx(math.dist(*points[:2]), abs=0.01)
        assert float(row["eyes to chin"]) == pytest.approx(
            math.dist(points[:2].mean(axis=0), points[19]), abs=0.01
        )
    assert snapshot(faces).keys() - before.keys() == {faces / "table.csv"}
    assert not read_folder(faces).notes, "the table must not be taken for landmarks"
    assert "--overwrite" in run("measure", faces, "-o", faces / "table.csv", status=1)
    assert "should end in .csv" in run("measure", faces, "-o", faces / "table.xlsx", status=1)


def test_the_command_uses_what_the_folder_remembers(run, rows_of, boxes, tmp_path):
    folder, file = boxes(CORNERS, 2 * CORNERS - 5), tmp_path / "kept.json"
    file.write_text(VERSION_1)
    change_measurements(folder, BOX, lambda _: read_measurements(file))
    assert (folder / "bayeslens-landmarks" / "measurements.json").read_text() == VERSION_1
    renamed = replace(BOX, names=("b", "a", "c", "d"), keys=BOX.keys)
    for scheme in (BOX, renamed):
        LandmarkFolder(folder).set_scheme(scheme, edited=True)
        run("measure", folder, "-o", tmp_path / "table.csv", "--overwrite")
        for row in rows_of(tmp_path / "table.csv"):
            slope = math.degrees(math.atan(3 / 4))
            values = [float(row[name]) for name in ("middle", "form", "corner", "rise", "centroid_size")]
            size = np.linalg.norm(CORNERS[:3] - CORNERS[:3].mean(axis=0))
            assert values == pytest.approx([math.hypot(10, 15), 4 / 3, slope, slope, size / 2])
            assert row["unit"] == "mm" and "procrustes_x_d" not in row


def test_flags_add_measurements_and_set_the_scale(run, rows_of, boxes, tmp_path):
    words = (
        "measure",
        boxes(CORNERS),
        "-o",
        tmp_path / "t.csv",
        "--overwrite",
        "--distance",
        "=side",
        "A",
        "b + c",
    )
    for flags, unit, factor in (
        ((), "px", 1),
        (("--pixel-length", 0.5, "--unit", "@mm"), "'@mm", 0.5),
        (("--known-distance", "a", "c", 5), "scaled", 0.1),
    ):
        run(*words, *flags)
        (row,) = rows_of(tmp_path / "t.csv")
        assert row["unit"] == unit and float(row["'=side"]) == pytest.approx(factor * math.hypot(40, 15))
    assert "has no point “e”" in run(*words, "--angle", "x", "a", "b", "e", status=1)
    assert "both named" in run(*words, "--distance", "=SIDE", "a", "c", status=1)
    assert "of its own" in run(*words, "--distance", "image", "a", "c", status=1)
    assert "above 0" in run(*words, "--pixel-length", "nan", status=1)


def test_a_column_never_mixes_units(run, rows_of, boxes, tmp_path):
    folder = boxes(Annotation(CORNERS, details=Details("", 0.1)), CORNERS + 1)
    words = "measure", folder, "-o", tmp_path / "t.csv", "--overwrite", "--distance", "side", "a", "b"
    assert "no scale for 1 face: 1.png" in run(*words)
    assert [(row["side"], row["unit"]) for row in rows_of(tmp_path / "t.csv")] == [("40.0", "px")] * 2
    change_measurements(folder, BOX, lambda now: replace(now, scale=Scale("own", "cm")))
    assert "1.png" in run(*words)
    assert [row["side"] for row in rows_of(tmp_path / "t.csv")] == ["4.0", ""]


def test_a_tps_file_is_measured_by_its_scale_without_its_images(run, rows_of, tmp_path):
    five = "LM=5\n0 0\n40 0\n40 30\n0 30\n20 90\nIMAGE=gone{0}.jpg\nID=fish {0}\nSCALE={0}\n"
    (tmp_path / "fish.tps").write_text(five.format(1) + five.format(2))
    run(
        "measure",
        tmp_path / "fish.tps",
        "-o",
        tmp_path / "t.csv",
        "--tilt",
        "up",
        "point 1",
        "point 2",
        "point 1",
        "point 4",
        "--distance",
        "d",
        "point 1",
        "point 3",
    )
    rows = rows_of(tmp_path / "t.csv")
    assert [(row["identity"], row["d"], row["up"]) for row in rows] == [
        ("fish 1", "50.0", "90.0"),
        ("fish 2", "100.0", "90.0"),
    ]
    assert "eye distance" not in rows[0]


def test_missing_hidden_and_suggested_points_are_each_handled_and_named(
    run, rows_of, mark, people, scheme, tmp_path
):
    states = {"a/0.png": PointState.MISSING, "b/1.png": PointState.HIDDEN, "a/2.png": PointState.SUGGESTED}
    changed = {
        name: (people[name][0], [Annotation(people[name][1][0]).with_points(2, state=state)])
        for name, state in states.items()
    }
    folder = mark(people | changed, scheme)

    def table(*flags):
        printed = run("measure", folder, "-o", tmp_path / "t.csv", "--overwrite", *flags)
        return {row["image"]: row for row in rows_of(tmp_path / "t.csv")}, printed

    def lacking(rows, column):
        return {name for name, row in rows.items() if not row[column]}

    rows, printed = table()
    assert lacking(rows, "mouth width") == lacking(rows, "centroid_size") == {"a/0.png", "a/2.png"}
    assert not lacking(rows, "eye distance") and all(name in printed for name in states)
    assert (rows["a/0.png"]["missing_points"], rows["b/1.png"]["hidden_points"]) == ("1", "1")
    assert lacking(table("--no-hidden", "--suggestions")[0], "mouth width") == {"a/0.png", "b/1.png"}
    rows, printed = table("--estimate-missing")
    assert lacking(rows, "mouth width") == {"a/0.png", "a/2.png"} and not lacking(rows, "centroid_size")
    marked = (np.delete(one, 2, axis=0) for one in (people["a/0.png"][1][0], coordinates(rows["a/0.png"])))
    assert procrustes(*marked)[2] < 1e-8, "the points that were marked must stay as they are"


def test_estimates_of_missing_points_are_far_better_than_the_mean_shape(drawn, rng):
    truth = as_complex(drawn.points) * rng.uniform(1, 3, (80, 1)) * np.exp(1j * rng.uniform(-1, 1, (80, 1)))
    lost = rng.random(truth.shape) < 0.1
    partial, mean = np.where(lost, np.nan, truth), mean_shape(truth)
    factor, offset = best_fits(partial, mean)
    ours, plain = (
        abs(one - truth)[lost].mean()
        for one in (with_estimates(partial, drawn.scheme), (mean - offset) / factor)
    )
    assert ours < 0.6 * plain


def test_a_face_with_its_sides_swapped_is_named(drawn):
    points = drawn.points[:9].copy()
    points[4] = points[4, drawn.scheme.mirror_order]
    (note,) = Shapes.of(marked_shapes(as_complex(points)), estimate_missing=False).marked.notes
    assert "swapped" in note and note.endswith("1 face: 4.")


def test_a_point_that_few_faces_have_costs_the_others_nothing(rng):
    raw = 50 * np.exp(1j * np.arange(6)) + rng.normal(size=(5, 6))
    raw[1:, 5] = raw[4, 1:] = np.nan
    shapes = Shapes.of(marked_shapes(raw), estimate_missing=False)
    assert shapes.rows.tolist() == [0, 1, 2, 3] and shapes.points.tolist() == [0, 1, 2, 3, 4]
    assert "point 6" in shapes.marked.notes[0] and "1 face: 4" in shapes.marked.notes[1]


@pytest.mark.parametrize(
    "faces", [[CORNERS], [CORNERS, CORNERS], [np.ones((4, 2))], [np.r_[CORNERS[:2], np.full((2, 2), np.nan)]]]
)
def test_few_or_degenerate_faces_still_give_a_table(run, rows_of, boxes, tmp_path, faces):
    run(
        "measure",
        boxes(*faces),
        "-o",
        tmp_path / "t.csv",
        "--angle",
        "corner",
        "a",
        "b",
        "c",
        "--ratio",
        "r",
        *"abcd",
    )
    assert len(rows_of(tmp_path / "t.csv")) == len(faces)
    assert "nan" not in (tmp_path / "t.csv").read_text() and "inf" not in (tmp_path / "t.csv").read_text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 2}, "newer BayesLens"),
        ({"scale": {"kind": "given", "length": -1}}, "scale: the length"),
        ({"scale": {"length": 2, "unit": "mm"}}, '"kind" is absent'),
        (
            {"measurements": [{"name": "x", "kind": "angle", "points": ["a", "b"]}]},
            r"measurements\[0\].*needs 3",
        ),
        ({"measurements": [{"name": "x", "kind": "area", "points": []}]}, "must be one of"),
    ],
)
def test_a_file_that_cannot_be_read_is_explained_and_never_overwritten(boxes, change, cause):
    folder, text = boxes(CORNERS), json.dumps(json.loads(VERSION_1) | change)
    file = folder / "bayeslens-landmarks" / "measurements.json"
    file.write_text(text)
    with pytest.raises(BayesLensError, match=cause):
        change_measurements(folder, BOX, lambda _: Measurements())
    assert file.read_text() == text


def test_measurements_outlast_a_scheme_that_lacks_their_points(run, faces, scheme, tmp_path):
    wing = Measurement("wing", "distance", (("tip",), ("root",)))
    change_measurements(faces, scheme, lambda now: now.adding(wing))
    assert "1 measurement of points that the scheme lacks: wing" in run(
        "measure", faces, "-o", tmp_path / "t.csv"
    )
    change_measurements(faces, scheme, lambda now: now.removing("mouth width"))
    assert folder_measurements(faces, scheme).items[-1] == wing


def test_a_folder_of_suggestions_says_what_to_do(run, mark, people, scheme, tmp_path):
    pixels, (points,) = people["a/0.png"]
    folder = mark({"a.png": (pixels, [Annotation(points, states=np.full(22, PointState.SUGGESTED))])}, scheme)
    assert "--suggestions" in run("measure", folder, "-o", tmp_path / "t.csv", status=1)
    assert "Cannot read" in run("measure", tmp_path / "nowhere", "-o", tmp_path / "t.csv", status=1)
    assert "fits 'b*'" in run("measure", folder, "-o", tmp_path / "t.csv", "--only", "b*", status=1)


def test_a_landmark_file_measures_like_its_folder(faces, tmp_path):
    folder = read_folder(faces)
    write_landmarks(tmp_path / "all.csv", folder.annotations, scheme=folder.scheme)
    assert np.allclose(read_marked(tmp_path / "all.csv").positions, read_marked(faces).positions, atol=0.01)
