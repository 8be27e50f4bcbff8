"""Dismissed faces, images without a face, names and untouched suggestions, in the store."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from bayeslens.engine import Annotation, BayesLensError, read_folder, write_landmarks
from bayeslens.engine.landmarks.annotation import Details, PointState, Status
from bayeslens.engine.landmarks.marks import Marks, Spot
from bayeslens.engine.landmarks.scheme import built_in_scheme
from bayeslens.engine.landmarks.store.folder import LandmarkFolder


def marked(x, size=22):
    return Annotation(np.array(built_in_scheme(size).template) * 8 + (x, 15))


def found(x, size=22):
    return replace(marked(x, size).with_points(np.arange(size), state=PointState.SUGGESTED), automatic=True)


def record(photos):
    return photos / "bayeslens-landmarks" / "faces" / "a.png.json"


def suggest(folder, *faces):
    return folder.save_suggestions("a.png", folder.scheme, lambda marks: marks.adding(faces))


@pytest.mark.parametrize("size", [5, 20, 58, 68, 98, 189])
def test_a_dismissal_holds_in_every_scheme_and_spares_the_neighbour(size):
    for dismissed, other in ((22, size), (size, 22)):
        face = found(15, dismissed)
        marks = Marks((face,)).dismissing([face])
        assert not marks.has_room_for(found(15, other)) and marks.has_room_for(found(15 + 16, other))


def test_only_a_record_that_dismisses_something_needs_the_second_version(photos):
    folder, versions = LandmarkFolder(photos), []
    for marks in (
        Marks((found(15),)),
        Marks((), (Spot(1, 2, 5),)),
        Marks(no_face=True),
        Marks((marked(15),)),
    ):
        folder.save_marks("a.png", marks, folder.marks("a.png"))
        assert LandmarkFolder(photos).marks("a.png").same_as(marks)
        versions.append(json.loads(record(photos).read_text())["version"])
    assert versions == [1, 2, 2, 1]


def test_an_image_is_finished_when_no_face_waits_or_it_has_none(photos):
    folder = LandmarkFolder(photos)
    folder.save("a.png", [marked(15), found(45)])
    folder.save_marks("b.png", Marks(no_face=True), Marks())
    folder.save_marks("c.png", Marks((marked(15),), (Spot(45, 20, 7),)), Marks())
    result = read_folder(photos)
    assert result.unfinished == ["a.png"] and [face.image for face in result.annotations] == [
        "a.png",
        "c.png",
    ]


def test_dismissals_follow_a_resized_image_and_outlast_a_plain_save(photos):
    Image.fromarray(np.add.outer(np.arange(40), 3 * np.arange(60)).astype(np.uint8)).save(photos / "a.png")
    folder = LandmarkFolder(photos)
    folder.visit("a.png")
    folder.save_marks("a.png", Marks((), (Spot(9.5, 19.5, 5),)), Marks())
    folder.save("a.png", [marked(45)])
    with Image.open(photos / "a.png") as image:
        image.resize((120, 80)).save(photos / "a.png")
    assert LandmarkFolder(photos).marks("a.png").dismissed == (Spot(19.5, 39.5, 10),)


def test_two_windows_settle_different_faces_of_one_offer(photos):
    offer = Marks((found(10), found(30), found(50)))
    named = replace(marked(10), details=Details("Anna"))
    LandmarkFolder(photos).save_marks("a.png", offer.with_faces([named, *offer.faces[1:]]), Marks())
    saved = LandmarkFolder(photos).save_marks("a.png", offer.dismissing(offer.faces[1:2]), Marks())
    kept = sorted((round(Spot.of(face).x), face.automatic, face.details.identity) for face in saved.faces)
    assert kept == [(10, False, "Anna"), (50, True, "")] and len(saved.marks.dismissed) == 1


def test_a_name_and_another_windows_move_are_both_kept(photos):
    face, folder = marked(15), LandmarkFolder(photos)
    folder.save("a.png", [face])
    folder.save("a.png", [replace(face, details=Details("Anna"))], [face])
    (merged,) = LandmarkFolder(photos).save("a.png", [face.with_points(0, (1, 1))], [face]).faces
    assert (merged.details.identity, merged.points[0].tolist()) == ("Anna", [1, 1])


def test_suggestions_never_hide_another_tools_file(photos):
    suggest(LandmarkFolder(photos), found(15), found(45))
    for x in (16, 17):
        write_landmarks(photos / "a.pts", [marked(x)], overwrite=True)
        suggest(LandmarkFolder(photos), found(15), found(45), found(30))
        marks = LandmarkFolder(photos).marks("a.png")
        assert [face.automatic for face in marks.faces] == [False, True, True]
        assert np.allclose(marks.faces[0].points, marked(x).points, atol=1e-4)
        assert marks.status == Status.SUGGESTED and not read_folder(photos).notes


def test_suggestions_for_a_deleted_image_are_not_worth_a_note(photos):
    suggest(LandmarkFolder(photos), found(15))
    (photos / "a.png").unlink()
    assert not read_folder(photos).notes


def test_suggestions_do_not_keep_points_from_following_their_image(photos):
    folder = LandmarkFolder(photos)
    folder.save("a.png", [marked(15)])
    (photos / "b.png").write_bytes((photos / "a.png").read_bytes())
    LandmarkFolder(photos).save_suggestions("b.png", folder.scheme, lambda marks: marks.adding([found(15)]))
    (photos / "a.png").unlink()
    assert [face.image for face in read_folder(photos).annotations] == ["b.png"]


@pytest.mark.parametrize("spot", [[1, 2], [1, 2, 0], [1, None, 3], "x"])
def test_a_damaged_dismissal_is_named_and_left_alone(photos, spot):
    folder = LandmarkFolder(photos)
    folder.save_marks("a.png", Marks((), (Spot(1, 2, 5),)), Marks())
    record(photos).write_text(
        text := json.dumps(json.loads(record(photos).read_text()) | {"dismissed": [spot]})
    )
    with pytest.raises(BayesLensError, match="dismissed"):
        suggest(LandmarkFolder(photos), found(15))
    assert record(photos).read_text() == text
