"""A lesson and a record of version 2, as they were first written. Never write these files again.

The lesson is that of the drawn faces 0, 4 and 8, in a scheme of the pupils and the cheeks.
"""

import shutil
from pathlib import Path

import numpy as np

from bayeslens.engine import draw_faces, write_image
from bayeslens.engine.landmarks.learning.model import FolderModel
from bayeslens.engine.landmarks.marks import Spot
from bayeslens.engine.landmarks.store.folder import LandmarkFolder
from bayeslens.engine.landmarks.store.lessons import read_lesson

HERE = Path(__file__).parent


def test_a_released_lesson_still_finds_and_marks_a_face():
    lesson, faces = read_lesson(HERE / "cheeks.lesson"), draw_faces(5)
    image, points = faces.images[16], faces.points[16]
    truth = np.vstack([points[:2], (points[:2] + points[2:4]) / 2])
    assert len(lesson.examples) == 3 and np.abs(lesson.eye_finder.find(image) - truth[:2]).max() < 3
    assert np.abs(FolderModel(lesson.scheme, lesson).find(image)[0].points - truth).mean() < 2


def test_a_released_record_of_a_group_opens_whole(tmp_path):
    write_image(tmp_path / "group.png", np.zeros((90, 300), np.uint8))
    (records := tmp_path / "bayeslens-landmarks" / "faces").mkdir(parents=True)
    shutil.copy(HERE / "group.png.json", records)
    marks = LandmarkFolder(tmp_path).marks("group.png")
    assert [(face.details.identity, face.automatic) for face in marks.faces] == [("Anna", False), ("", True)]
    assert marks.dismissed == (Spot(250.5, 40, 22),)
