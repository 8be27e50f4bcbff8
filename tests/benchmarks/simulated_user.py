"""Someone who marks a folder's first faces, and drags the worst point until all are within 5% of the eye distance.

Run as a script on a set's folder, it counts that user's work in the first release, which must be on the path.
"""

import json
import sys
from dataclasses import replace

import numpy as np

from bayeslens.engine import read_folder, read_image
from bayeslens.engine.landmarks.annotation import Annotation, PointState

FACES, TOLERANCE = 10, 0.05
WRONG_FACE = 0.5  # Eye distances of mean error, beyond which the user dismisses a face and clicks the eyes.


def work_on(folder, program, start=0):
    """The clicks and the drags on each face. The program learns from the faces as this user leaves them."""
    finished, counts = [], []
    for truth in folder.annotations[start : start + FACES]:
        image, eyes = read_image(truth.path), folder.scheme.eye_centres(truth.points)
        span = np.linalg.norm(eyes[0] - eyes[1])

        def errors(face, truth=truth, span=span):
            return np.linalg.norm(face.points - truth.points, axis=1) / span

        face = min(program.offers(image), key=lambda face: errors(face).mean(), default=None)
        clicks = drags = 0
        if face is None or errors(face).mean() > WRONG_FACE:
            clicks, blank = 2, Annotation.blank(len(truth.points))
            pupils = [eye[0] for eye in folder.scheme.eyes if len(eye) == 1]
            face = program.from_eyes(
                blank.with_points(pupils, truth.points[pupils], PointState.PLACED), image, eyes
            )
        while errors(face).max() > TOLERANCE:
            worst, drags = int(errors(face).argmax()), drags + 1
            face = program.correct(
                face, face.with_points(worst, truth.points[worst], PointState.PLACED), image
            )
        finished.append(replace(truth, points=face.points))
        program.learn(finished)
        counts.append((clicks, drags))
    return counts


class FirstRelease:
    def __init__(self, scheme):
        from bayeslens.engine.landmarks import assist, eyes, suggester

        self.assist, self.doubtful, self.trainer = assist, eyes.DOUBTFUL, assist.Trainer(scheme)
        self.blank, self.suggester, self.finder = (
            Annotation.blank(len(scheme)),
            suggester.template_suggester(scheme),
            None,
        )

    def offers(self, image):
        eyes, score = self.finder.search(image) if self.finder else (None, 0)
        return [self.from_eyes(self.blank, image, eyes)] if score >= self.doubtful else []

    def from_eyes(self, face, image, eyes):
        return self.assist.with_suggestions(face, self.suggester, image, eyes)

    def correct(self, before, after, image):
        return self.assist.after_correction(before, after, self.suggester, image)

    def learn(self, faces):
        learned = self.trainer.learn(faces)
        self.suggester, self.finder = learned.suggester, learned.eye_finder


if __name__ == "__main__":
    marked = read_folder(sys.argv[1])
    print(json.dumps(work_on(marked, FirstRelease(marked.scheme), int(sys.argv[2]))))
