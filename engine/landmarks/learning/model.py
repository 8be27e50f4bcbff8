"""Everything that suggests points in one folder: the shipped networks, blended with what its faces taught."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from bayeslens.engine.jobs import checkpoint, single_blas_thread
from bayeslens.engine.landmarks.annotation import Annotation, PointState
from bayeslens.engine.landmarks.finding import FoundFace, detect_faces
from bayeslens.engine.landmarks.geometry import EyeFrame, as_pairs, usable_eyes
from bayeslens.engine.landmarks.learning.errors import ErrorModel
from bayeslens.engine.landmarks.learning.eyes import DOUBTFUL, EyeFinder
from bayeslens.engine.landmarks.learning.framing import Framing, centres_of, known_mean
from bayeslens.engine.landmarks.learning.habits import Habits, Reading, named_points
from bayeslens.engine.landmarks.learning.lesson import Lesson
from bayeslens.engine.landmarks.learning.readings import read_at, read_marked
from bayeslens.engine.landmarks.learning.shape import ShapeModel
from bayeslens.engine.landmarks.learning.suggester import Suggester
from bayeslens.engine.landmarks.marks import Marks
from bayeslens.engine.landmarks.scheme import Scheme

# The folder's own suggester has about this share of the mean shape's error; see the benchmark "suggestions".
_OWN_ERROR_SHARE = 0.7
_USUAL_SHAPE_ERROR = 0.15  # Of one face laid on another by rough eyes, in eye units, until two can tell.
_DISTRUST, _FEW_FACES = 1.1, 8  # Of the regressors beside the network, which doubles with so few faces.
_SHARP_FACE = 45  # Pixels between the eyes. A smaller face shows the regressors less than they expect.
_DECISIVENESS = 6  # The two estimates are weighted by their errors to the minus this power.
_MATCHING_FACES = 32  # With so many, and the true eyes, it does as well alone; see the benchmark "blending".
_FAIR_TRIAL = 3  # Fewer faces that it could not read are no reason to give the network up on others.
_NEGLIGIBLE = 0.1  # An estimate of less weight is not made.
_MAIN_FACE = 0.5  # Faces of at least this share of the largest one's size are listed first.


class FolderModel:
    """It never changes, so any thread may use it. Points are K×2 and in pixels, as in an `Annotation`."""

    def __init__(self, scheme: Scheme, lesson: Lesson | None = None) -> None:
        self.scheme, self.lesson = scheme, lesson
        examples = lesson.examples if lesson else ()
        read = [(example.reading, example.shape) for example in examples if example.reading]
        shapes = lesson.shapes if lesson else Framing.of_template(scheme).typical[None]
        with single_blas_thread():
            shape = ShapeModel.fit(shapes)
            self._habits = Habits.fit(scheme, read)
        self._suggester = Suggester(shape, scheme.eyes or (), lesson.appearance if lesson else None)
        self.framing = Framing(scheme.eyes, shape.mean)
        self._network_fails_at_times = len(read) < len(examples)
        untried = not examples or (len(examples) < _FAIR_TRIAL and named_points(scheme).any())
        #: How much the shipped network counts, from 0 to 1, on a face that it can read.
        self.network_weight = _network_weight(self._habits.error, shapes) if read else float(untried)
        by_network = self.network_weight > 0.5 and not np.isnan(self._habits.errors.typical).all()
        self.errors = self._habits.errors if by_network else ErrorModel.of(scheme, shape.mean)

    @property
    def face_count(self) -> int:
        """How many of the folder's own faces it has learned from."""
        return len(self.lesson.examples) - self.lesson.borrowed if self.lesson else 0

    @property
    def eye_finder(self) -> EyeFinder | None:
        return self.lesson.eye_finder if self.lesson else None

    @property
    def has_shape(self) -> bool:
        """Whether it can suggest the points round a frame, which takes a template or a finished face."""
        return bool((~np.isnan(self.framing.typical)).sum() >= 2)

    @property
    def uses_detector(self) -> bool:
        """Whether a face that the shipped detector finds tells anything about the scheme's points."""
        by_mesh = self.network_weight > 0 and not np.isnan(self._habits.errors.typical).all()
        return by_mesh or (self.has_shape and self.scheme.eyes is not None)

    @property
    def usual_spreads(self) -> np.ndarray:
        """Of the K points in eye units, where the network gives none."""
        return _OWN_ERROR_SHARE * np.hypot(*self._suggester.shape.spread)

    def with_finder(self, finder: EyeFinder | None) -> "FolderModel":
        model = copy(self)
        model.lesson = replace(self.lesson, eye_finder=finder) if self.lesson else None
        return model

    def detect(self, image: np.ndarray) -> list[FoundFace]:
        """The slow part of `find`, which stays the same as the model learns."""
        return detect_faces(image) if self.uses_detector else []

    def find(self, image: np.ndarray, detected: Sequence[FoundFace] | None = None) -> list[Annotation]:
        """Every face in the image, as automatic suggestions: the large ones from left to right, then the rest."""
        detected = self.detect(image) if detected is None else detected
        detected = detected if self.uses_detector else []
        faces = []
        for found in detected:
            checkpoint()
            frame = EyeFrame.of(found.eyes) if self.scheme.eyes and usable_eyes(found.eyes) else None
            faces.append(self._suggestion(image, frame, Reading.of(found, self.scheme)))
        sizes = [float(np.ptp(found.mesh[:, 1])) for found in detected]
        order = sorted(
            range(len(faces)), key=lambda at: (sizes[at] < _MAIN_FACE * max(sizes), detected[at].eyes[0, 0])
        )
        faces = [faces[at] for at in order if faces[at].located.any()]
        if (not faces or self.network_weight < 0.5) and (own := self.search(image)):
            return list(Marks((own,)).adding(faces).faces)
        return faces

    def search(self, image: np.ndarray, avoid: Sequence[Annotation] = ()) -> Annotation | None:
        """The likeliest face by the folder's own finder, other than those to `avoid`."""
        if self.eye_finder is None:
            return None
        known = [centres_of(frame) for face in avoid if (frame := self.framing.frame(face.points))]
        eyes, score = self.eye_finder.search(image, known)
        if score < DOUBTFUL or not usable_eyes(eyes):
            return None
        frame = EyeFrame.of(eyes)
        reading = self._read(image, frame)
        # Where the network has read every finished face, what it cannot read is no face.
        return self._suggestion(image, frame, reading) if reading or self._network_fails_at_times else None

    def suggest_at(self, image: np.ndarray, frame: EyeFrame) -> Annotation:
        """The face to which the user gave this frame, as an automatic suggestion with just those eyes."""
        face = self._suggestion(image, frame, self._read(image, frame), exact=True)
        if not self.scheme.eyes or self.framing.frame(face.points) is None:
            return face
        assert face.spreads is not None
        shifts = centres_of(frame) - self.scheme.eye_centres(face.points)
        fixed = np.concatenate(self.scheme.eyes)
        targets = face.points[fixed] + np.repeat(shifts, list(map(len, self.scheme.eyes)), axis=0)
        return replace(face, points=self.errors.pull(face.points, frame.span, face.spreads, fixed, targets))

    def _read(self, image: np.ndarray, frame: EyeFrame) -> Reading | None:
        if self.network_weight < _NEGLIGIBLE:
            return None
        if self.scheme.eyes:
            return read_at(image, frame, self.scheme)
        if self.lesson is None:  # Two clicks do not tell whether they are on a face.
            return None
        return read_marked(image, frame.to_pixels(self.framing.typical), self.scheme)

    def _suggestion(
        self, image: np.ndarray, frame: EyeFrame | None, reading: Reading | None, *, exact: bool = False
    ) -> Annotation:
        """From the reading, from the frame by the folder's own suggester, or a blend of both.

        An `exact` frame is the user's, which makes the folder's own suggester a match for the network in time.
        """
        weight = self.network_weight if reading else 0
        if exact and self.lesson:
            weight *= 1 - len(self.lesson.examples) / (len(self.lesson.examples) + _MATCHING_FACES)
        points, spreads = np.full((len(self.scheme), 2), np.nan), self.usual_spreads
        if reading and weight >= _NEGLIGIBLE:
            points, spreads = self._from_reading(image, reading)
            frame = frame if exact else self.framing.frame(points) or frame
        elif frame:
            spreads = spreads * abs(frame.span)
        if frame and (weight <= 1 - _NEGLIGIBLE or np.isnan(points).any()):
            own = self._suggester.suggest(image, centres_of(frame))
            blend = np.where(np.isnan(own), points, weight * points + (1 - weight) * own)
            points = np.where(np.isnan(points), own, blend)
        states = np.where(np.isnan(points[:, 0]), PointState.UNSET, PointState.SUGGESTED)
        face = Annotation.blank(len(points)).with_points(np.arange(len(points)), points, states)
        return replace(face, automatic=True, spreads=spreads)

    def _from_reading(self, image: np.ndarray, reading: Reading) -> tuple[np.ndarray, np.ndarray]:
        guess, spreads = self._habits.guess(reading)
        points = as_pairs(guess)
        if self.lesson and (frame := self.framing.frame(points)):
            appearance = self.lesson.appearance
            sizes = np.where(np.isnan(guess), 0, spreads) / abs(frame.span)
            distrust = _DISTRUST * (1 + (_FEW_FACES / appearance.face_count) ** 2)
            distrust *= max(_SHARP_FACE / abs(frame.span), 1) ** 2
            with single_blas_thread():
                links = self._habits.errors.covariance(np.arange(len(guess)), appearance.anchors, sizes)
                refined = appearance.refined(
                    image,
                    frame,
                    frame.to_units(points),
                    appearance.gains(links, distrust),
                )
            points = frame.to_pixels(refined)
        return points, spreads


def _network_weight(network_error: float, shapes: np.ndarray) -> float:
    """By the errors that the network and the mean shape can expect on a new face, in eye units."""
    count = len(shapes)
    shape_error = _USUAL_SHAPE_ERROR
    if count > 1:
        measured = float(known_mean(np.abs(shapes - known_mean(shapes)).ravel())) * count / (count - 1)
        shape_error += (measured - shape_error) * (count - 1) / count
    return 1 / (1 + (network_error / shape_error) ** _DECISIVENESS)
