"""Eye centres that the user has corrected, kept in the store of the photo's own folder.

They are filed under the photo's content, so they follow it through a rename and never land on another picture.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from bayeslens.engine.faces.datasets.sets import FaceInPhoto
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.landmarks.documents import Document
from bayeslens.engine.landmarks.store.directory import Store, saving_lock

_FILE, _FORMAT, _VERSION = "eyes.json", "bayeslens-eyes", 1


def read_eye_correction(face: FaceInPhoto) -> np.ndarray | None:
    """The 2×2 eye centres in the photo's pixels, image-left first, if the user has corrected them."""
    entries = _read(face.path.parent)
    entry = entries.get((_checksum(face.path), face.number)) if entries else None
    return np.array(entry["eyes"]) if entry else None


def write_eye_correction(face: FaceInPhoto, eyes: np.ndarray | None) -> str | None:
    """Save a correction, or with None drop it. Returns a warning if it had to be kept elsewhere."""
    store, key = Store(face.path.parent), (_checksum(face.path), face.number)
    with saving_lock():
        entries = _read(face.path.parent)
        if entries.pop(key, None) is None and eyes is None:
            return None
        if eyes is not None:
            entries[key] = {"image": face.path.name, "sha256": key[0], "face": key[1], "eyes": eyes.tolist()}
        content = {"format": _FORMAT, "version": _VERSION, "faces": list(entries.values())}
        return store.write(_FILE, json.dumps(content, indent=2) + "\n")


def _read(folder: Path) -> dict[tuple[str, int], dict[str, Any]]:
    path = Store(folder).find(_FILE)
    if path is None:
        return {}
    root = Document(path).json()
    root.require_version(_FORMAT, _VERSION)
    entries = {}
    for entry in root.get("faces").items():
        eyes = [eye.pair() for eye in entry.get("eyes").items()]
        if len(eyes) != 2 or not np.isfinite(eyes).all():
            raise entry.error("there should be two eyes, each with x and y")
        entries[entry.get("sha256").of(str), entry.get("face", 1).of(int)] = entry.value | {"eyes": eyes}
    return entries


def _checksum(path: Path) -> str:
    with explaining_os_errors("read", path):
        return hashlib.sha256(path.read_bytes()).hexdigest()
