import math
import shutil
from dataclasses import replace

import numpy as np
import pytest

from bayeslens.engine import Annotation, read_folder, read_image, write_landmarks
from bayeslens.engine.landmarks.analysis.agreement import compare_marks
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces
from bayeslens.engine.landmarks.analysis.other_marks import read_both
from bayeslens.engine.landmarks.annotation import PointState
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme, shared_points


def compared(first, second):
    return compare_marks(*read_both(first, second))


@pytest.fixture
def slipped(people):
    """A second person's marks: the chin is 2 pixels lower throughout, and one nose tip is 30 to the right."""
    marks = {name: (pixels, [points.copy()]) for name, (pixels, (points,)) in people.items()}
    for _, (points,) in marks.values():
        points[19, 1] += 2
    marks["b/5.png"][1][0][14, 0] += 30
    return marks


def test_errors_come_by_face_and_by_point_worst_first(
    run, rows_of, snapshot, faces, mark, people, slipped, scheme, tmp_path
):
    other = mark(slipped, scheme, "other")
    before, out = snapshot(faces, other), tmp_path / "out"
    printed = run(
        "agreement",
        faces,
        other,
        "-o",
        out / "all.csv",
        "--by-face",
        out / "faces.csv",
        "--by-point",
        out / "points.csv",
        "--picture",
        out / "worst.png",
        "--worst",
        2,
    )
    assert snapshot(faces, other) == before
    assert "8 faces and 22 points" in printed and printed.index("b/5.png") < printed.index("By point")
    eyes = {name: math.dist(*points[:2]) for name, (_, (points,)) in people.items()}
    worst = rows_of(out / "faces.csv")[0]
    assert (worst["image"], worst["worst_point"]) == ("b/5.png", "nose tip")
    assert float(worst["mean_error_percent"]) == pytest.approx(100 * 32 / 22 / eyes["b/5.png"], rel=1e-3)
    nose, chin, rest, *_ = rows_of(out / "points.csv")
    assert [nose["point"], chin["point"], rest["mean_error_pixels"]] == ["nose tip", "chin", "0.0"]
    assert float(chin["bias_downward_percent"]) == pytest.approx(
        np.mean([200 / one for one in eyes.values()]), rel=0.01
    )
    marks = rows_of(out / "all.csv")
    assert len(marks) == 8 * 22 and float(marks[0]["error_pixels"]) == pytest.approx(30)
    picture = read_image(out / "worst.png").astype(int)
    assert picture.shape == (508, 960, 3)
    assert all(
        (np.abs(picture - colour).max(axis=2) < 8).any() for colour in ((86, 180, 233), (255, 159, 26))
    )
    assert np.allclose(compared(other, faces).errors, compared(faces, other).errors)


@pytest.mark.parametrize("form", ["x.csv", "x.tps", "x.json", "pts", "store"])
def test_marks_that_came_without_their_images_are_compared(faces, mark, slipped, scheme, tmp_path, form):
    other, sent = mark(slipped, scheme, "other"), tmp_path / "sent" / form
    expected = compared(faces, other).errors
    if form == "store":
        shutil.copytree(
            other, sent, ignore=lambda _, names: [name for name in names if name.endswith(".png")]
        )
    else:
        write_landmarks(sent, read_folder(other).annotations, "pts" if form == "pts" else None, scheme=scheme)
    shutil.rmtree(other)
    assert np.allclose(compared(faces, sent).errors, expected, atol=0.01)
    assert np.allclose(np.sort(compared(sent, faces).face_errors), np.sort(expected.mean(axis=1)), atol=0.01)


def test_images_are_known_by_content_or_name_at_any_size(faces, mark, people, scheme):
    names, copies = list(people), {}
    copies["a/0.png"], copies["a/2.png"] = (
        people["a/2.png"],
        people["a/0.png"],
    )  # Renamed, as for a blind study.
    pixels, (points,) = people["b/1.png"]
    copies["1.jpg"] = np.kron(pixels, np.ones((2, 2), np.uint8)), [2 * points + 0.5]
    copies["c/3.png"] = people["b/3.png"][0] // 2, people["b/3.png"][1]
    copies["a/4.png"] = people["a/4.png"][0][:100], people["a/4.png"][1]
    agreement = compared(faces, mark(copies, scheme, "other"))
    assert (
        list(agreement.marked.labels) == ["a/0.png", "a/2.png", "b/1.png"] and agreement.errors.max() < 0.05
    )
    assert all(name in " ".join(agreement.marked.notes) for name in [*names[3:], "c/3.png"])


def test_faces_of_a_group_are_paired_by_place(mark, people, scheme):
    (pixels, (points,)), step = people["a/0.png"], np.array([132, 0])
    group = np.tile(pixels, 4)
    swapped = points[scheme.mirror_order] + step
    first = mark({"group.png": (group, [points, points + step, points + 2 * step])}, scheme)
    second = mark({"group.png": (group, [points + 3 * step, swapped, points + 1])}, scheme, "other")
    agreement = compared(first, second)
    assert list(agreement.marked.numbers) == [1, 2] and agreement.worst_faces == [1, 0]
    assert np.allclose(agreement.pixel_errors[0], 2**0.5)
    notes = " ".join(agreement.marked.notes)
    assert "first set has: group.png (face 3)" in notes and "second set has: group.png (face 1)" in notes


def test_schemes_are_joined_by_name(run, faces, mark, people, scheme):
    five = built_in_scheme(5)
    order = shared_points(five, scheme)[1]
    marks = {
        name: (pixels, [Annotation(points[order] + (3, 4))]) for name, (pixels, (points,)) in people.items()
    }
    marks["a/0.png"][1][0] = marks["a/0.png"][1][0].with_points(2, state=PointState.MISSING)
    agreement = compared(faces, mark(marks, five, "five"))
    assert set(agreement.names) == set(five.names) and np.nanmax(np.abs(agreement.pixel_errors - 5)) < 0.01
    notes = " ".join(agreement.marked.notes)
    assert "17 points that only the first scheme has" in notes and "only one set for 1 face: a/0.png" in notes
    unrelated = mark(marks, Scheme("Wing", tuple("abcde")), "wing")
    assert "no point of the same name" in run("agreement", faces, unrelated, status=1)


def test_a_copy_is_pointed_out_and_no_set_can_be_an_output(run, faces, scheme, tmp_path):
    file = tmp_path / "theirs.csv"
    write_landmarks(file, read_folder(faces).annotations, scheme=scheme)
    assert "identical, as if copied, for 8 faces" in run("agreement", faces, file)
    assert "is an input" in run("agreement", faces, file, "-o", file, "--overwrite", status=1)


def test_repeatability_is_the_share_of_variance_between_faces(rng, scheme):
    truth = 100 * np.array(scheme.template) + rng.normal(0, 2, (300, 22, 2))
    first, second = (
        MarkedFaces.of(
            replace(scheme, eyes=None),
            {
                f"{at}.png": [Annotation(one + rng.normal(size=(22, 2)), f"{at}.png")]
                for at, one in enumerate(truth)
            },
        )
        for _ in range(2)
    )
    agreement = compare_marks(first, second)
    assert (
        agreement.repeatability == pytest.approx(4 / (4 + 1), abs=0.01) and agreement.unit == "face's radius"
    )
