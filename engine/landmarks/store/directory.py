"""The files kept for one folder of images: beside the images or, failing that, in the user's data."""

import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors, write_atomically
from bayeslens.engine.landmarks.documents import Document
from bayeslens.engine.landmarks.store.content import short_hash, stamp_of

STORE_NAME = "bayeslens-landmarks"
RECORDS, SET_ASIDE = "faces", "set aside"

# These exist only in the spare place.
_POSITION, _ORIGIN, _REPLACED = "position.json", "folder.json", "replaced"
_LOCK_SECONDS = 2


def user_folder() -> Path:
    return platformdirs.user_data_path("BayesLens", appauthor=False) / "landmarks"


def json_files(folder: Path) -> list[str]:
    """Their names, without the "._" companions that macOS adds."""
    with suppress(OSError):
        return sorted(name for name in os.listdir(folder) if name.endswith(".json") and name[:2] != "._")  # noqa: PTH208
    return []


class Store:
    """`home` lies in the folder. What cannot be written there waits in `spare`, until a later save succeeds."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.home = folder, folder / STORE_NAME
        stamp = stamp_of(folder)
        #: By this the folder is known again after a move; 0 if unknown.
        self.inode = stamp.inode if stamp else 0

    @cached_property
    def spare(self) -> Path:
        return user_folder() / short_hash(os.fsencode(os.path.realpath(self.folder)))

    def find(self, name: str) -> Path | None:
        """The copy of a file that counts, if there is one."""
        at_home, spare = self.home / name, self.spare / name
        if stamp_of(spare) and self.supersedes(spare, at_home):
            return spare
        try:
            at_home.stat()
        except PermissionError:  # Reading it will say why.
            pass
        except OSError:
            return None
        return at_home

    def supersedes(self, spare: Path, at_home: Path) -> bool:
        """Whether a spare copy counts rather than the folder's: it was made from that one, or is newer."""
        theirs, own = stamp_of(at_home), stamp_of(spare)
        if not theirs or not own:
            return not theirs
        return not own.modified < theirs.modified <= time.time_ns() or self.was_replaced(at_home)

    def was_replaced(self, at_home: Path) -> bool:
        """Whether an edit in the spare place was made from this file as it is now. No clock is trusted for that."""
        with suppress(OSError):
            return (self.spare / _REPLACED / short_hash(at_home.read_bytes())).exists()
        return False

    def write(self, name: str, content: str | bytes) -> str | None:
        """Save a file. Returns a warning if it had to go to the spare place."""
        at_home, spare = self.home / name, self.spare / name
        with suppress(BayesLensError):
            if stamp_of(spare) and self.find(name) == at_home:
                self.set_aside(spare)  # Someone has saved in the folder since, so no edit has built on it.
        try:
            self.write_in(self.home, name, content)
        except BayesLensError as error:
            with self.falling_back(error, at_home):
                self.write_in(self.spare, name, content)
            return self.spare_warning(error)
        with suppress(OSError):
            spare.unlink()
        self.move_into_folder()
        return None

    def write_in(self, place: Path, name: str, content: str | bytes) -> Path:
        """Write to `home` or `spare`. The folder of images itself is never made again if it is gone."""
        with explaining_os_errors("write to", place):
            place.mkdir(parents=place != self.home, exist_ok=True)
            (place / name).parent.mkdir(exist_ok=True)
        write_atomically(place / name, content)
        return place / name

    @contextmanager
    def falling_back(self, error: BayesLensError, replaced: Path | None) -> Iterator[None]:
        """Round a write to the spare place, which `error` made necessary and which stands in for `replaced`."""
        try:
            yield
        except BayesLensError:
            raise error from None
        with suppress(OSError, BayesLensError):
            self.write_in(self.spare, _ORIGIN, json.dumps(self._origin()))
        if replaced:
            with suppress(OSError, BayesLensError):
                self.write_in(self.spare, f"{_REPLACED}/{short_hash(replaced.read_bytes())}", "")

    def spare_warning(self, error: BayesLensError) -> str:
        return f"{error} Your work is kept in {self.spare} instead, and opens with this folder."

    def waiting_files(self) -> list[str]:
        """The files in the spare place that belong in the folder, other than records."""
        aside = [f"{SET_ASIDE}/{name}" for name in json_files(self.spare / SET_ASIDE)]
        return [name for name in json_files(self.spare) if name not in (_POSITION, _ORIGIN)] + aside

    def move_into_folder(self) -> None:
        """Move the waiting files, if the folder now takes them. Of two versions, the other is set aside."""
        with suppress(OSError, BayesLensError):
            for name in self.waiting_files():
                at_home, spare = self.home / name, self.spare / name
                if self.find(name) != spare:
                    name = _aside_name(spare)
                elif stamp_of(at_home) and not self.was_replaced(at_home):
                    self.write_in(self.home, _aside_name(at_home), at_home.read_bytes())
                self.write_in(self.home, name, spare.read_bytes())
                spare.unlink()
            if stamp_of(self.spare / _ORIGIN) and not json_files(self.spare / RECORDS):
                (self.spare / _ORIGIN).unlink()
                shutil.rmtree(self.spare / _REPLACED)

    def set_aside(self, path: Path, *, keep: bool = False) -> Path:
        """Move a file, or with `keep` copy it, to where nothing overwrites it."""
        name = _aside_name(path)
        with explaining_os_errors("set aside", path):
            self.write(name, path.read_bytes())
            if not keep:
                path.unlink(missing_ok=True)
        return self.find(name) or path

    def last_image(self) -> str | None:
        """Where the user was. It is kept in the spare place, so that merely looking leaves a folder as it is."""
        with suppress(BayesLensError):
            return str(Document(self.spare / _POSITION).json().get("image").of(str))
        return None

    def remember_image(self, image: str) -> None:
        with suppress(OSError):  # Losing this costs nothing, so it need not wait for the disk.
            self.spare.mkdir(parents=True, exist_ok=True)
            (self.spare / _POSITION).write_text(json.dumps({"version": 1, "image": image}), "ascii")

    def take_over(self, spare: Path) -> None:
        """Make the spare place that this folder had under another name its own."""
        with suppress(OSError):
            for file in [path for path in spare.rglob("*") if path.is_file()]:
                if not (target := self.spare / file.relative_to(spare)).exists():
                    target.parent.mkdir(parents=True, exist_ok=True)
                    file.rename(target)
            (self.spare / _ORIGIN).write_text(json.dumps(self._origin()), "ascii")

    def _origin(self) -> dict[str, object]:
        return {"version": 1, "path": os.path.realpath(self.folder), "inode": self.inode}


def spare_origins() -> Iterator[tuple[Path, Path, int]]:
    """Each spare place that holds work, with the path and the inode that its folder had."""
    for file in user_folder().glob(f"*/{_ORIGIN}"):
        with suppress(BayesLensError):
            origin = Document(file).json()
            yield file.parent, Path(origin.get("path").of(str)), origin.get("inode").of(int)


@contextmanager
def saving_lock() -> Iterator[None]:
    """Keep the user's other windows from saving between a check and the write that follows it.

    One lock serves all folders, since a window on a tree and one on its subfolder share files.
    """
    lock = FileLock(user_folder() / "lock", timeout=_LOCK_SECONDS)
    try:
        lock.acquire()
    except Timeout as error:
        raise BayesLensError("Another window is busy saving landmarks.") from error
    except (OSError, NotImplementedError):  # No place for a lock is no reason to lose an edit.
        pass
    try:
        yield
    finally:
        lock.release()


def _aside_name(path: Path) -> str:
    return f"{SET_ASIDE}/{path.stem[:50]}.{secrets.token_hex(4)}.json"
