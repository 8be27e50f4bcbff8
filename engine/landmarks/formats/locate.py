"""Finding the image that a landmark file belongs to."""

import os
import re
import time
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from bayeslens.engine.images import image_size, is_image_name

# The second and later faces of a.jpg go in a.face2.pts, and so on.
_FACE_SUFFIX = re.compile(r"\.face(\d{1,6})$")
_COARSEST_TICK = 2.0  # Seconds, on FAT.


def folded(name: str) -> str:
    """A name as Windows and macOS compare it."""
    return name.lower() if name.isascii() else unicodedata.normalize("NFKC", name).casefold()


def stem(name: str) -> str:
    return name.rpartition(".")[0] or name


def base_name(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2]


def face_number(file_name: str) -> int:
    found = _FACE_SUFFIX.search(stem(file_name))
    return int(found[1]) if found else 1


def image_sides(path: Path) -> tuple[int, int]:
    """Width and height, in the order of x and y."""
    height, width = image_size(path)
    return width, height


class ImageFinder:
    """Looks up the images of one folder by name or stem, in any letter case."""

    def __init__(self, folder: Path, images: Iterable[str] | None = None) -> None:
        self.folder = folder
        if images is None:
            images = []
            with suppress(OSError):
                images = [name for name in os.listdir(folder) if is_image_name(name)]  # noqa: PTH208
        self._names = set(images)
        self._similar: dict[str, list[str]] = {}
        for name in self._names:
            key = folded(name)
            self._similar.setdefault(key, []).append(name)
            self._similar.setdefault(stem(key), []).append(name)

    def matches(self, name: str) -> list[str]:
        """The images with this name or stem."""
        if name in self._names:
            return [name]
        similar = self._similar.get(folded(name), [])
        return sorted([image for image in similar if stem(image) == name] or similar)

    def owners(self, file_name: str) -> list[str]:
        """The images that a landmark file of this name may belong to."""
        return self.matches(stem(file_name)) or self.matches(_FACE_SUFFIX.sub("", stem(file_name)))

    def named(self, written: str) -> Path | None:
        """The image that a file names: at that path, or else beside the file."""
        name = written.replace("\\", "/")
        # Looking for //server/share would make Windows contact that server.
        if "/" in name and not name.startswith("//"):
            with suppress(OSError, ValueError):
                if (self.folder / name).is_file():
                    return self.folder / name
        found = self.matches(base_name(name))
        return self.folder / found[0] if len(found) == 1 else None

    def beside(self, file_name: str, written: str = "") -> Path | None:
        """The image of a one-image file. The file's own name counts first: renaming leaves the text stale."""
        owners = self.owners(file_name)
        if len(owners) == 1:
            return self.folder / owners[0]
        return self.named(written) if written else None


def finder_for(folder: Path) -> ImageFinder:
    """A finder that is shared while the folder stays as it is, so that reading its files one by one stays linear."""
    with suppress(OSError, ValueError):
        status = folder.stat()
        # A second change within the clock's tick would go unseen.
        if time.time() - status.st_mtime > _COARSEST_TICK:
            return _shared_finder(folder, status.st_ino, status.st_mtime_ns, status.st_ctime_ns)
    return ImageFinder(folder)


@lru_cache(maxsize=2)
def _shared_finder(folder: Path, *stamp: int) -> ImageFinder:
    return ImageFinder(folder)
