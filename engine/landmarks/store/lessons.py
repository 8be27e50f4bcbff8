"""The lesson's file: what one folder taught, for use in another. docs/store.md describes the format."""

import base64
import json
import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike, explaining_os_errors, write_atomically
from bayeslens.engine.landmarks.documents import Document, Node, json_text
from bayeslens.engine.landmarks.finding.mesh import MESH_POINTS
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.learning.appearance import FEATURE_COUNT, STAGE_COUNT, Appearance
from bayeslens.engine.landmarks.learning.eyes import EyeFinder
from bayeslens.engine.landmarks.learning.habits import Reading, named_points
from bayeslens.engine.landmarks.learning.lesson import RECENT_FACES, Example, Lesson
from bayeslens.engine.landmarks.learning.shape import MAX_ANCHORS
from bayeslens.engine.landmarks.scheme import Scheme, scheme_from, scheme_text
from bayeslens.engine.landmarks.store.directory import Store

LESSON_SUFFIX = ".lesson"
LESSON_FILE = "lesson.json"

_FORMAT, _VERSION = "bayeslens-lesson", 1
_LARGEST_FILE = 32 << 20  # Twice that of a full lesson of the largest scheme.
_LARGEST_VALUE = 1e8  # A point at the limit of coordinates, on a face whose eyes almost touch.
_LEAST_SPAN = 1e-6
_NUMBER = np.dtype("<f4")


def write_lesson(path: PathLike, lesson: Lesson) -> None:
    write_atomically(path, _text(lesson))


def read_lesson(path: PathLike) -> Lesson:
    root = Document(Path(path), _LARGEST_FILE).json()
    root.require_version(_FORMAT, _VERSION)
    scheme, faces = scheme_from(root.get("scheme")), root.get("faces")
    if not 1 <= len(faces.of(list)) <= RECENT_FACES:
        raise faces.error(f"a lesson has 1 to {RECENT_FACES} faces, not {len(faces.value)}")
    examples = tuple(_read_example(face, scheme) for face in faces.items())
    arrays = root.get("eye_finder", {})
    try:
        finder = (
            EyeFinder.from_arrays({key: _read_array(arrays.get(key)) for key in arrays.of(dict)})
            if arrays.value
            else None
        )
    except BayesLensError as error:
        raise arrays.error("the eye finder is damaged") from error
    return Lesson(scheme, examples, _read_appearance(root.get("regressors"), scheme, len(examples)), finder)


def borrowed_lesson(store: Store, scheme: Scheme) -> Lesson | None:
    """The lesson that a folder has taken from another, if it has one for these points."""
    path = store.find(LESSON_FILE)
    lesson = read_lesson(path) if path else None
    return lesson if lesson and lesson.fits(scheme) else None


def borrow_lesson(store: Store, lesson: Lesson | None) -> str | None:
    """Keep a copy in a folder's store, or with None remove it. Returns any warning."""
    while path := store.find(LESSON_FILE):
        try:
            read_lesson(path)
        except BayesLensError:  # It is damaged or newer.
            store.set_aside(path)
        if lesson:
            break
        with explaining_os_errors("remove", path):
            path.unlink(missing_ok=True)
    return store.write(LESSON_FILE, _text(lesson)) if lesson else None


def _text(lesson: Lesson) -> str:
    appearance, finder = lesson.appearance, lesson.eye_finder
    faces = [
        {"shape": _array(as_pairs(example.shape))}
        | ({"reading": _array(np.c_[as_pairs(reading.positions), reading.spreads])} if reading else {})
        for example in lesson.examples
        for reading in [example.reading]
    ]
    parts = {
        "format": _FORMAT,
        "version": _VERSION,
        "scheme": json.loads(scheme_text(lesson.scheme)),
        "faces": faces,
        "regressors": {
            "points": appearance.anchors.tolist(),
            "weights": _array(appearance.weights),
            "response": _array(appearance.response),
            "noise": _array(appearance.noise),
        },
        "eye_finder": finder and {name: _array(part) for name, part in finder.to_arrays().items()},
    }
    return "{\n" + ",\n".join(f'  "{key}": {json_text(value)}' for key, value in parts.items()) + "\n}\n"


def _array(values: np.ndarray) -> dict[str, object]:
    return {"size": values.shape, "values": base64.b64encode(values.astype(_NUMBER).tobytes()).decode()}


def _read_array(node: Node, size: Sequence[int] | None = None, *, gaps: bool = False) -> np.ndarray:
    stated = node.get("size").indices(_LARGEST_FILE)
    try:
        values = np.frombuffer(base64.b64decode(node.get("values").of(str), validate=True), _NUMBER)
    except ValueError as error:
        raise node.error("the values are not 32-bit numbers in base64") from error
    if stated != tuple(size or stated[:4]) or not 0 < len(values) == math.prod(stated):
        raise node.error("the array has the wrong size")
    if not ((np.abs(values) < _LARGEST_VALUE) | (gaps & np.isnan(values))).all():
        raise node.error("the array holds a number that is out of range")
    return values.reshape(stated).astype(np.float32)


def _read_example(node: Node, scheme: Scheme) -> Example:
    shape = as_complex(_read_array(node.get("shape"), (len(scheme), 2), gaps=True))
    if len(set(shape[~np.isnan(shape)])) < 2:
        raise node.error("a face needs two points that are apart")
    if not node.get("reading", {}).value:
        return Example(shape, None)
    rows = _read_array(node.get("reading"), (MESH_POINTS + len(scheme), 3), gaps=True).astype(float)
    known = np.r_[np.ones(MESH_POINTS, bool), named_points(scheme)]
    if np.isnan(rows[known]).any():
        raise node.error("the reading lacks a point")
    rows[~known] = np.nan
    reading = Reading(as_complex(rows[:, :2]), rows[:, 2])
    if abs(reading.frame.span) < _LEAST_SPAN:
        raise node.error("the reading has no size")
    return Example(shape, reading)


def _read_appearance(node: Node, scheme: Scheme, face_count: int) -> Appearance:
    anchors = node.get("points").indices(len(scheme))
    if not 1 <= len(set(anchors)) == len(anchors) <= MAX_ANCHORS:
        raise node.error(f"there must be 1 to {MAX_ANCHORS} different points")
    weights = _read_array(node.get("weights"), (STAGE_COUNT, len(anchors), FEATURE_COUNT + 1, 2))
    response, noise = (
        _read_array(node.get(key), (STAGE_COUNT, len(anchors), 2, 2)).astype(float)
        for key in ("response", "noise")
    )
    if np.linalg.eigvalsh(noise).min() < -1e-9:
        raise node.error("the noise is not a covariance")
    return Appearance(np.array(anchors), weights, response, noise, face_count)
