"""The record: one JSON file with the faces of one image. docs/store.md describes the format."""

import base64
import math
import os
import secrets
import time
from dataclasses import dataclass, replace
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import is_image_name
from bayeslens.engine.landmarks.annotation import MAX_COORDINATE, Annotation, Details, PointState
from bayeslens.engine.landmarks.details_json import details_as_json, read_details
from bayeslens.engine.landmarks.documents import Document, Node, json_name, json_text, quoted
from bayeslens.engine.landmarks.marks import Marks, Spot
from bayeslens.engine.landmarks.scheme import Scheme, from_named_points
from bayeslens.engine.landmarks.store.content import LOOK_SIDE, Look, Signature, Stamp, short_hash

_FORMAT, _VERSION = "bayeslens-landmarks", 2
_PLAIN_VERSION = 1  # Of a record that dismisses nothing, so that the first release opens it too.
_STATES = {state.name.lower(): int(state) for state in PointState if state != PointState.UNSET}
_WORDS = {state: word for word, state in _STATES.items()}
_SUGGESTED = _STATES["suggested"]
_LONGEST_NAME = 240  # Bytes, of the 255 that file systems allow.
_MAX_SIDE = 1_000_000

NamedPoints = dict[str, tuple[float, float, int]]


@dataclass(frozen=True)
class StoredFace:
    """A face in no scheme: x, y and state by each point's key."""

    points: NamedPoints
    details: Details
    automatic: bool = False

    @classmethod
    def of(cls, face: Annotation, scheme: Scheme) -> "StoredFace":
        own = zip(scheme.keys, face.points.tolist(), face.states.tolist(), strict=True)
        named = {**face.other_points, **{key: (x, y, state) for key, (x, y), state in own}}
        points = {key: point for key, point in named.items() if point[2] in _WORDS}
        return cls(points, face.details, face.automatic)

    def arranged(self, scheme: Scheme, image: str) -> Annotation:
        face = from_named_points(self.points, scheme, image)
        plain = not (self.details or self.automatic)
        return face if plain else replace(face, details=self.details, automatic=self.automatic)

    def resized(self, across: float, down: float) -> "StoredFace":
        """On an image whose width and height were multiplied by these factors."""

        def moved(x: float, y: float) -> tuple[float, float]:
            return (x + 0.5) * across - 0.5, (y + 0.5) * down - 0.5

        box, scale = self.details.box, self.details.scale
        details = replace(
            self.details,
            scale=scale and scale / across,
            box=box and (*moved(*box[:2]), box[2] * across, box[3] * down),
            curves=tuple(tuple(moved(*point) for point in curve) for curve in self.details.curves),
        )
        points = {key: (*moved(x, y), state) for key, (x, y, state) in self.points.items()}
        return StoredFace(points, details, self.automatic)


@dataclass(frozen=True)
class StoredMarks:
    """An image's `Marks` in no scheme."""

    faces: list[StoredFace]
    dismissed: tuple[Spot, ...] = ()
    no_face: bool = False

    @classmethod
    def of(cls, marks: Marks, scheme: Scheme) -> "StoredMarks":
        return cls([StoredFace.of(face, scheme) for face in marks.faces], marks.dismissed, marks.no_face)

    @property
    def is_automatic(self) -> bool:
        """Whether it holds suggestions, and nothing that a person did."""
        return {face.automatic for face in self.faces} == {True} and not (self.dismissed or self.no_face)

    def arranged(self, scheme: Scheme, image: str) -> Marks:
        return Marks(tuple(face.arranged(scheme, image) for face in self.faces), self.dismissed, self.no_face)

    def resized(self, across: float, down: float) -> "StoredMarks":
        spots = tuple(
            Spot((spot.x + 0.5) * across - 0.5, (spot.y + 0.5) * down - 0.5, spot.radius * across)
            for spot in self.dismissed
        )
        return StoredMarks([face.resized(across, down) for face in self.faces], spots, self.no_face)


@dataclass(frozen=True, eq=False)
class Record:
    """What a record's file says of its image. The faces are read when they are asked for.

    `image` is the name that it goes by, relative to the opened folder. `marked_at` is in nanoseconds.
    `unchecked` says that the image was edited after the points were last saved. An `automatic` record
    holds nothing but untouched suggestions.
    """

    path: Path
    stamp: Stamp
    image: str
    signature: Signature
    marked_at: int
    unchecked: bool = False
    automatic: bool = False

    @property
    def is_parked(self) -> bool:
        """Whether its file had to make way for the record of another image of that name."""
        return self.path.name != record_name(self.image)

    def marks(self) -> StoredMarks:
        """Raises if the file is damaged or from a newer release."""
        return _read_marks(_checked(self.path))


def read_record(path: Path, stamp: Stamp, prefix: str) -> Record:
    """`prefix` is the subfolder, with its "/". A damaged file gives a record that goes by its own name alone."""
    name = path.name.removesuffix(".json")
    try:
        root = _checked(path)
        stated = root.get("image").of(str).rpartition("/")[2]
        signature = Signature(
            root.get("fingerprint", "").of(str),
            root.get("digest", "").of(str),
            _read_look(root.get("look", {})),
            _read_stamp(root.get("file", [])),
        )
        # Copying a folder makes every file look new, and a disk's clock need not be ours.
        saved = root.get("saved", "").value  # Tools such as jq round so long a number to a float.
        marked_at = (
            int(saved) if isinstance(saved, int | float) and 0 < saved < stamp.modified else stamp.modified
        )
        unchecked = root.get("unchecked", False).value is True
        automatic = bool(root.get("automatic", []).value) and _read_marks(root).is_automatic
    except BayesLensError:
        return Record(path, stamp, prefix + name, Signature(), stamp.modified)
    # Renaming a record's file leaves the name inside it stale.
    image = prefix + (name if is_image_name(name) else stated)
    return Record(path, stamp, image, signature, marked_at, unchecked, automatic)


def record_text(image: str, signature: Signature, marks: StoredMarks, *, unchecked: bool = False) -> str:
    look, faces = signature.look, marks.faces
    head = {
        "format": _FORMAT,
        "version": _VERSION if marks.dismissed or marks.no_face else _PLAIN_VERSION,
        "image": image.rpartition("/")[2],
        "fingerprint": signature.fingerprint,
        "digest": signature.digest,
        "file": signature.stamp,
        "saved": time.time_ns(),
        "unchecked": unchecked,
        "look": look and {"size": [look.width, look.height], "cells": base64.b64encode(look.cells).decode()},
        "details": any(face.details for face in faces) and [details_as_json(face.details) for face in faces],
        "automatic": [at for at, face in enumerate(faces) if face.automatic],
        "dismissed": [[spot.x, spot.y, spot.radius] for spot in marks.dismissed],
        "no_face": marks.no_face,
    }
    lines = "".join(f'  "{key}": {json_text(value)},\n' for key, value in head.items() if value)
    return "{\n" + lines + '  "faces": [\n' + ",\n".join(map(_face_text, faces)) + "\n  ]\n}\n"


def record_name(image: str) -> str:
    """The name of the file for an image's record, in the store of the image's own folder."""
    name = image.rpartition("/")[2]
    raw = os.fsencode(name)
    return f"{name}.json" if len(raw) <= _LONGEST_NAME else f"{name[:40]}~{short_hash(raw)}.json"


def parked_name() -> str:
    """A name for a record's file that no image's record can have."""
    return f"{secrets.token_hex(8)}.json"


def _checked(path: Path) -> Node:
    root = Document(path).json()
    root.require_version(_FORMAT, _VERSION)
    return root


def _face_text(face: StoredFace) -> str:
    rows = [
        f'      {json_name(key)}: [{"null, null" if math.isnan(x) else f"{x!r}, {y!r}"}, "{_WORDS[state]}"]'
        for key, (x, y, state) in face.points.items()
    ]
    return "    {\n" + ",\n".join(rows) + "\n    }"


def _read_marks(root: Node) -> StoredMarks:
    details = [read_details(node) for node in root.get("details", []).items()]
    automatic, faces = root.get("automatic", []).of(list), []
    for at, face in enumerate(root.get("faces").items()):
        points = {key: _read_point(face, key) for key in face.of(dict)}
        own = details[at] if at < len(details) else Details()
        # What someone has edited in the file itself must not be replaced by a suggestion.
        untouched = at in automatic and not own and all(point[2] == _SUGGESTED for point in points.values())
        faces.append(StoredFace(points, own, untouched))
    dismissed = tuple(map(_read_spot, root.get("dismissed", []).items()))
    return StoredMarks(faces, dismissed, root.get("no_face", False).value is True)


def _read_point(face: Node, key: str) -> tuple[float, float, int]:
    value = face.value[key]
    if type(value) is list and len(value) == 3:
        x, y, word = value
        if word == "missing" and x is y is None:
            return math.nan, math.nan, PointState.MISSING
        numeric = type(x) in (float, int) and type(y) in (float, int)
        if numeric and abs(x) <= MAX_COORDINATE >= abs(y) and word in ("placed", "hidden", "suggested"):
            return x, y, _STATES[word]
    raise face.error(f"point {quoted(key)} should be x, y and a state, not {quoted(face.value[key])}")


def _read_spot(node: Node) -> Spot:
    numbers = node.document.numbers(node.of(list), node.place).tolist()
    if len(numbers) != 3 or not math.isfinite(sum(numbers)) or numbers[2] <= 0:
        raise node.error(f"a dismissed face should be x, y and a radius, not {quoted(node.value)}")
    return Spot(*numbers)


def _read_look(node: Node) -> Look | None:
    """A damaged look is only a lost hint."""
    try:
        width, height = node.get("size").indices(_MAX_SIDE)
        cells = base64.b64decode(node.get("cells").of(str))
    except (BayesLensError, ValueError):
        return None
    return Look(width, height, cells) if width and height and len(cells) == LOOK_SIDE**2 else None


def _read_stamp(node: Node) -> Stamp | None:
    parts = node.value
    return Stamp(*parts) if isinstance(parts, list) and list(map(type, parts)) == [int] * 4 else None
