"""What the user has said about a photo's faces, kept in the store of the photo's own folder.

It is filed under the photo's content, so it follows the photo through a rename and never lands on another picture.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.landmarks.documents import Document
from bayeslens.engine.landmarks.store.directory import Store, saving_lock

_FILE, _FORMAT, _VERSION = "eyes.json", "bayeslens-eyes", 1
_PLACED, _DISMISSED = "faces", "dismissed"
# In eye distances. A head is about two wide, so the eyes of two people lie further apart even cheek to cheek.
_SAME_FACE = 1.0
_SAME_SIZE = 2.5  # A small face behind a large one's temple is another face.


def is_same_face(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two pairs of eye centres, each 2×2 in pixels, are meant for one face."""
    small, large = sorted(float(np.linalg.norm(eyes[1] - eyes[0])) for eyes in (first, second))
    apart = float(np.linalg.norm(first.mean(axis=0) - second.mean(axis=0)))
    return apart < _SAME_FACE * large and (large < _SAME_SIZE * small or apart < large / 2)


@dataclass(frozen=True, eq=False)
class Corrections:
    """Of one photo. A face is its 2×2 eye centres in pixels, image-left first."""

    #: The faces whose eyes the user clicked, by their number in the photo, from 1.
    placed: Mapping[int, np.ndarray] = field(default_factory=dict)
    #: The faces to leave alone, or that are none.
    dismissed: tuple[np.ndarray, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.placed or self.dismissed)

    def applied_to(self, found: Sequence[np.ndarray]) -> list[np.ndarray]:
        """The faces that were found, without the dismissed ones, and with each placed one instead of its own."""
        faces = [eyes for eyes in found if not any(is_same_face(eyes, other) for other in self.dismissed)]
        for _, eyes in sorted(self.placed.items()):
            at = _place_of(eyes, faces)
            faces[at : at + 1] = [eyes]
        return faces

    def placing(self, eyes: np.ndarray, found: Sequence[np.ndarray]) -> "Corrections":
        """With a face at `eyes`, which is new or corrects the one that is there."""
        placed = self.dismissing(eyes).placed
        first = _place_of(eyes, self.applied_to(found)) + 1
        number = next(number for number in count(first) if number not in placed)
        dismissed = tuple(other for other in self.dismissed if not is_same_face(eyes, other))
        return Corrections({**placed, number: eyes}, dismissed)

    def dismissing(self, eyes: np.ndarray) -> "Corrections":
        placed = {number: other for number, other in self.placed.items() if not is_same_face(eyes, other)}
        return Corrections(placed, (*self.dismissed, eyes))


def read_corrections(photo: Path) -> Corrections:
    entries = _read(photo.parent)
    if not any(entries.values()):
        return Corrections()
    checksum = _checksum(photo)
    placed, dismissed = (
        [entry for entry in entries[kind] if entry["sha256"] == checksum] for kind in (_PLACED, _DISMISSED)
    )
    return Corrections(
        {entry.get("face", 1): np.array(entry["eyes"]) for entry in placed},
        tuple(np.array(entry["eyes"]) for entry in dismissed),
    )


def write_corrections(photo: Path, corrections: Corrections) -> str | None:
    """Replace those of this photo. Returns a warning if they had to be kept elsewhere."""
    about = {"image": photo.name, "sha256": _checksum(photo)}
    with saving_lock():
        stored = _read(photo.parent)
        entries = {
            kind: [entry for entry in stored[kind] if entry["sha256"] != about["sha256"]] for kind in stored
        }
        if entries == stored and not corrections:
            return None
        entries[_PLACED] += [
            about | {"face": number, "eyes": eyes.tolist()} for number, eyes in corrections.placed.items()
        ]
        entries[_DISMISSED] += [about | {"eyes": eyes.tolist()} for eyes in corrections.dismissed]
        content = {"format": _FORMAT, "version": _VERSION, **entries}
        return Store(photo.parent).write(_FILE, json.dumps(content, indent=2) + "\n")


def read_eye_correction(face: FaceInPhoto) -> np.ndarray | None:
    """The 2×2 eye centres in the photo's pixels, image-left first, if the user has corrected them."""
    return read_corrections(face.path).placed.get(face.number)


def _place_of(eyes: np.ndarray, faces: Sequence[np.ndarray]) -> int:
    """The index of this face, which for a new one is the next."""
    return next((at for at, other in enumerate(faces) if is_same_face(eyes, other)), len(faces))


def _read(folder: Path) -> dict[str, list[dict[str, Any]]]:
    entries: dict[str, list[dict[str, Any]]] = {_PLACED: [], _DISMISSED: []}
    if (path := Store(folder).find(_FILE)) is None:
        return entries
    root = Document(path).json()
    root.require_version(_FORMAT, _VERSION)
    for kind, listed in ((_PLACED, root.get(_PLACED)), (_DISMISSED, root.get(_DISMISSED, []))):
        for entry in listed.items():
            eyes = [eye.pair() for eye in entry.get("eyes").items()]
            if len(eyes) != 2 or not np.isfinite(eyes).all():
                raise entry.error("there should be two eyes, each with x and y")
            checked = {"sha256": entry.get("sha256").of(str), "eyes": eyes}
            number = {"face": entry.get("face", 1).of(int)} if kind == _PLACED else {}
            entries[kind].append(entry.value | checked | number)
    return entries


def _checksum(path: Path) -> str:
    with explaining_os_errors("read", path):
        return hashlib.sha256(path.read_bytes()).hexdigest()
