"""The program's own files: one JSON record an image, beside the images or, failing that, in the user's data."""

import hashlib
import json
import math
import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors, write_atomically
from bayeslens.engine.landmarks.annotation import MAX_COORDINATE, Annotation, PointState
from bayeslens.engine.landmarks.documents import Document, Node, json_name, json_text, quoted
from bayeslens.engine.landmarks.scheme import Scheme

STORE_NAME = "bayeslens-landmarks"
SCHEME_FILE, OPTIONS_FILE = "scheme.json", "options.json"

_FORMAT, _VERSION = "bayeslens-landmarks", 1
_STATES = {state.name.lower(): int(state) for state in PointState if state != PointState.UNSET}
_WORDS = {state: word for word, state in _STATES.items()}
_BLOCK, _BLOCKS = 8192, 8
_LOCK_SECONDS = 2

NamedPoints = dict[str, tuple[float, float, int]]


@dataclass(frozen=True)
class Record:
    image: str
    fingerprint: str
    faces: list[NamedPoints]


def read_record(path: Path) -> Record:
    root = Document(path).json()
    root.require_version(_FORMAT, _VERSION)
    faces = [{key: _read_point(face, key) for key in face.of(dict)} for face in root.get("faces").items()]
    return Record(root.get("image").of(str), root.get("fingerprint", "").of(str), faces)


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


def record_text(image: str, image_fingerprint: str, faces: Sequence[Annotation], scheme: Scheme) -> str:
    blocks = []
    for face in faces:
        own = zip(scheme.keys, face.points.tolist(), face.states.tolist(), strict=True)
        named = {**face.other_points, **{key: (x, y, state) for key, (x, y), state in own}}
        rows = [
            f'      {json_name(key)}: [{"null, null" if math.isnan(x) else f"{x!r}, {y!r}"}, "{_WORDS[state]}"]'
            for key, (x, y, state) in named.items()
            if state in _WORDS
        ]
        blocks.append("    {\n" + ",\n".join(rows) + "\n    }")
    head = {"format": _FORMAT, "version": _VERSION, "image": image, "fingerprint": image_fingerprint}
    lines = "".join(f'  "{key}": {json_text(value)},\n' for key, value in head.items())
    return "{\n" + lines + '  "faces": [\n' + ",\n".join(blocks) + "\n  ]\n}\n"


def record_name(image: str) -> str:
    """The name of an image's record, within the 255 bytes that file systems allow."""
    raw = os.fsencode(image)
    return f"{image}.json" if len(raw) <= 240 else f"{image[:40]}~{_digest(raw)}.json"


def fingerprint(path: Path) -> str:
    """Tells an image's file again under another name, from its size and samples of its bytes. Empty if unreadable."""
    try:
        with path.open("rb", buffering=0) as stream:
            size = stream.seek(0, os.SEEK_END)
            samples = []
            for block in range(_BLOCKS):
                stream.seek(max(size - _BLOCK, 0) * block // (_BLOCKS - 1))
                samples.append(stream.read(_BLOCK))
                if size <= _BLOCK:
                    break
    except OSError:
        return ""
    return f"{size}-{_digest(b''.join(samples))}"


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:20]


def user_folder() -> Path:
    return platformdirs.user_data_path("BayesLens", appauthor=False) / "landmarks"


class Store:
    """The files kept for one folder of images.

    What cannot be written to the folder goes to a spare place in the user's data, and is read from there
    until a later save to the folder succeeds.
    """

    def __init__(self, folder: Path) -> None:
        self.home = folder / STORE_NAME
        self.spare = user_folder() / _digest(os.fsencode(os.path.realpath(folder)))

    def find(self, relative: str) -> Path | None:
        """The newer copy of a file, if there is one."""
        copies = []
        for rank, root in enumerate((self.home, self.spare)):
            with suppress(FileNotFoundError, NotADirectoryError):
                try:
                    copies.append(((root / relative).stat().st_mtime_ns, rank, root / relative))
                except PermissionError:  # Reading it will say why.
                    copies.append((0, rank, root / relative))
        return max(copies)[2] if copies else None

    def record_names(self) -> set[str]:
        names: set[str] = set()
        for root in (self.home, self.spare):
            with suppress(OSError):
                names.update(os.listdir(root / "faces"))  # noqa: PTH208
        return {name for name in names if name.endswith(".json") and not name.startswith("._")}

    def write(self, relative: str, content: str | bytes) -> str | None:
        """Save a file. Returns a warning if it had to go to the spare place."""
        with suppress(OSError):
            # Someone who may write to the folder has saved since this copy was made, so no edit has built on it.
            if (copy := self.spare / relative).exists() and self.find(relative) != copy:
                self.set_aside(copy)
        try:
            _write(self.home, relative, content)
        except BayesLensError as error:
            try:
                _write(self.spare, relative, content)
            except BayesLensError:
                raise error from None
            return f"{error} Your work is kept in {self.spare} instead, and opens with this folder."
        with suppress(OSError):
            (self.spare / relative).unlink()
        return None

    def strays(self) -> list[str]:
        """The files that wait in the spare place."""
        found = [*self.spare.glob("faces/*.json"), self.spare / SCHEME_FILE, self.spare / OPTIONS_FILE]
        names = (path.relative_to(self.spare).as_posix() for path in found)
        return [name for name in names if self.find(name) == self.spare / name]

    def overtaken(self) -> list[str]:
        """The images whose record in the spare place is older than the folder's own."""
        return [
            path.stem for path in self.spare.glob("faces/*.json") if self.find(f"faces/{path.name}") != path
        ]

    def bring_home(self) -> None:
        """Move the strays to the folder, now that it takes files again."""
        for relative in self.strays():
            with suppress(OSError, BayesLensError):
                self.write(relative, (self.spare / relative).read_bytes())

    def rename_record(self, old: str, new: str) -> bool:
        """Returns whether there was such a record. One that cannot be moved is copied to the spare place."""
        newest = self.find(f"faces/{old}")
        if newest is None:
            return False
        with explaining_os_errors("move", newest):
            try:
                newest.rename(newest.with_name(new))
            except OSError:
                _write(self.spare, f"faces/{new}", newest.read_bytes())
        return True

    def set_aside(self, path: Path, *, keep: bool = False) -> Path:
        """Move a file, or with `keep` copy it, to where nothing reads or overwrites it."""
        relative = f"set aside/{path.stem[:50]}.{secrets.token_hex(4)}.json"
        with explaining_os_errors("set aside", path):
            self.write(relative, path.read_bytes())
            if not keep:
                path.unlink()
        return self.find(relative) or path

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep the user's other windows from saving between a check and the write that follows it."""
        lock = FileLock(self.spare / "lock", timeout=_LOCK_SECONDS)
        try:
            lock.acquire()
        except Timeout as error:
            raise BayesLensError(f"Another window is busy saving in {self.home}.") from error
        except (OSError, NotImplementedError):  # No place for a lock is no reason to lose an edit.
            pass
        try:
            yield
        finally:
            lock.release()

    def last_image(self) -> str | None:
        """Where the user was. Kept in the spare place, so that merely looking leaves a folder as it is."""
        with suppress(BayesLensError):
            return str(Document(self.spare / "position.json").json().get("image").of(str))
        return None

    def remember_image(self, image: str) -> None:
        with suppress(OSError):  # Losing this costs nothing, so it need not wait for the disk.
            self.spare.mkdir(parents=True, exist_ok=True)
            (self.spare / "position.json").write_text(json.dumps({"version": 1, "image": image}), "ascii")


def _write(root: Path, relative: str, content: str | bytes) -> None:
    with explaining_os_errors("write to", root):
        (root / relative).parent.mkdir(parents=True, exist_ok=True)
    write_atomically(root / relative, content)
