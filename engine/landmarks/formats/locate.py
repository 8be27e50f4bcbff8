"""Finding the image that a landmark file belongs to, or that it names."""

import os
import re
import time
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache, lru_cache
from itertools import takewhile
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import ImageFile, is_image_name, walk_tree
from bayeslens.engine.landmarks.formats.image_index import ImageIndex, folded, stem

# The second and later faces of a.jpg go in a.face2.pts, and so on.
_FACE_SUFFIX = re.compile(r"\.face(\d{1,6})$")
# What data sets call their folders. "processed" is where OpenFace writes.
_LABEL_FOLDER = re.compile(
    r".*(label|annot|landmark|point|markup|truth).*"
    r"|(.*[ _-])?(pts|kpts|lms|gt|ann|anns|annos?|shapes|processed|jsons?|xmls?|txts?|csvs?|tem|tps|asf|ljson)",
    re.I,
)
_IMAGE_FOLDER = re.compile(r".*(image|img|photo|picture|frame|face).*|pics|jpe?gs?|pngs?", re.I)
_LEVELS_UP = 3  # From annotations/face/train/ to the data set's root.
_MAX_SIBLINGS = 50  # More folders side by side are people, not the parts of one data set.
_COARSEST_TICK = 2.0  # Seconds, on FAT.


def base_name(name: str) -> str:
    return name.replace("\\", "/").rpartition("/")[2]


def face_number(file_name: str) -> int:
    found = _FACE_SUFFIX.search(stem(file_name))
    return int(found[1]) if found else 1


def image_stem(file_name: str) -> str:
    """The stem of the image that a file is named after: "a" for a.pts and for a.face2.pts."""
    return _FACE_SUFFIX.sub("", stem(file_name))


def path_parts(written: str) -> list[str]:
    return [part for part in written.replace("\\", "/").split("/") if part not in ("", ".", "..")]


def shared_start(paths: Iterable[Sequence[str]]) -> int:
    """How many parts all these paths start with."""
    return sum(1 for _ in takewhile(lambda parts: len(set(parts)) == 1, zip(*paths, strict=False)))


def shared_ending(written: str, path: Path) -> int:
    """How many of the folders that a file names before an image are really those above `path`."""
    pairs = zip(path_parts(written)[-2::-1], _absolute(path).split("/")[-2::-1], strict=False)
    return next((at for at, (a, b) in enumerate([*pairs, ("", "/")]) if folded(a) != folded(b)))


class ImageFinder:
    """Finds images for landmark files: beside the file, else in the folder of images that mirrors its folder.

    A folder named like `labels` that holds no images mirrors the folder above it and those beside it, so
    `labels/train` stands for `images/train`. `images` names those under `folder`, with "/"; without it, folders
    are listed when they are needed. With `imported`, a file from anywhere is taken to describe `folder`.
    """

    def __init__(self, folder: Path, images: Iterable[str] | None = None, *, imported: bool = False) -> None:
        self.folder, self._root, self._imported = folder, _absolute(folder), imported
        self._known = None if images is None else sorted(f"{self._root}/{name}" for name in images)
        self._listings: dict[str, tuple[ImageIndex, list[str]]] = {}
        self._mirrors: dict[str, list[ImageIndex]] = {}
        self._trees: dict[tuple[str, str], ImageIndex] = {}
        self._holds_images = cache(self._look_for_images)
        self._tree = lru_cache(maxsize=1)(self._tree_for)  # One file asks for every image that it names.

    def name_of(self, path: Path | None) -> str | None:
        """The path's name within the folder, or None if it lies elsewhere."""
        return self._inside(_absolute(path)) if path else None

    def owners(self, file_name: str) -> list[str]:
        """The folder's images that a landmark file, named within the folder, may belong to by its name."""
        return [name for path in self._owners(f"{self._root}/{file_name}") if (name := self._inside(path))]

    def label_folders(self, image_folder: str) -> list[str]:
        """The subfolders, other than itself, that may hold the files of this subfolder's images."""
        parts, found = path_parts(image_folder), []
        for at in range(len(parts) + 1):
            above = "/".join([self._root, *parts[:at]])
            for label in filter(_LABEL_FOLDER.fullmatch, self._listing(above)[1]):
                found += ["/".join([*parts[:at], label, *rest]) for rest in (parts[at:], parts[at + 1 :])]
        return [
            name for name in dict.fromkeys(found) if name != image_folder and (self.folder / name).is_dir()
        ]

    def images_of(self, file: Path) -> list[Path]:
        """The images that a landmark file may belong to by its name."""
        return list(map(self._path, self._owners(_absolute(file))))

    def images_beside(self, file: Path) -> list[Path]:
        """All images in the file's own folder."""
        return list(map(self._path, self._listing(_parent(_absolute(file)))[0].matches([""])))

    def named(self, written: str, file: Path) -> Path | None:
        """The image that `file` names: at that path, or else the only one whose path ends most like it."""
        parts, location = path_parts(written), _absolute(file)
        if not parts or "\0" in written:
            return None
        if not self._imported and (stated := self._at_path(written.replace("\\", "/"), _parent(location))):
            return self._path(stated)
        for length in range(min(len(parts), 8), 1, -1):
            if found := self._tree(location).matches(parts[-length:]):
                break
        else:
            found = self._near(location, parts[-1:])
            # anna/1.jpg, once deleted, is not bert/1.jpg.
            if not found and not (parts[1:] and self._tree(location).has_folder(parts[-2])):
                found = self._tree(location).matches(parts[-1:])
        return self._path(found[0]) if len(found) == 1 else None

    def _owners(self, file: str) -> list[str]:
        name = base_name(file)
        for wanted in dict.fromkeys([stem(name), image_stem(name)]):
            if found := self._near(file, [wanted]):
                return found
        if self._imported:  # The file's folders may stand for those of the images.
            parts, tree = [*path_parts(_parent(file)), image_stem(name)], self._tree(file)
            return next(filter(None, (tree.matches(parts[-length:]) for length in (3, 2, 1))), [])
        if self._is_label_folder(_parent(file)):
            return self._tree(file).matches([image_stem(name)])
        return []

    def _at_path(self, written: str, folder: str) -> str | None:
        """The image at a path from the file's folder or, as data sets have it, from one above."""
        # Looking for //server/share would make Windows contact that server.
        if "/" not in written or written.startswith("//"):
            return None
        for _ in range(1 if written.startswith(".") else _LEVELS_UP + 1):
            with suppress(OSError, ValueError):
                path = Path(f"{folder}/", written)
                if is_image_name(path.name) and path.is_file():
                    # After a link, ".." leads elsewhere than its spelling says.
                    plain = Path(_absolute(path))
                    same = ".." not in written or (plain.is_file() and plain.samefile(path))
                    return _absolute(plain if same else path.parent.resolve() / path.name)
            folder = _parent(folder)
        return None

    def _near(self, file: str, parts: list[str]) -> list[str]:
        """Matches beside the file, or else in the folders that mirror its own."""
        if self._imported:
            return []
        folder = _parent(file)
        if found := self._listing(folder)[0].matches(parts):
            return found
        if folder not in self._mirrors:
            self._mirrors[folder] = [self._listing(mirror)[0] for mirror in self._mirror_folders(folder)]
        return [path for index in self._mirrors[folder] for path in index.matches(parts)]

    def _mirror_folders(self, folder: str) -> list[str]:
        if (labels := self._labels_above(folder)) is None:
            return []
        above, rest = _parent(labels), folder[len(labels) :]
        siblings = [name for name in self._listing(above)[1] if not _LABEL_FOLDER.fullmatch(name)]
        likely = list(filter(_IMAGE_FOLDER.fullmatch, siblings))
        likely = likely or (siblings if len(siblings) <= _MAX_SIBLINGS else [])
        return [above + rest, *(f"{above}/{name}{rest}" for name in likely)]

    def _labels_above(self, folder: str) -> str | None:
        """The nearest folder of labels that is `folder` or holds it."""
        for _ in range(_LEVELS_UP + 1):
            if self._holds_images(folder):
                return None
            if _LABEL_FOLDER.fullmatch(base_name(folder)):
                return folder
            folder = _parent(folder)
        return None

    def _look_for_images(self, folder: str) -> bool:
        """Whether there are images in the folder or, as far as is known or likely, below it."""
        images, subfolders = self._listing(folder)
        if images or self._known_under(folder) or self._is_known(folder):
            return bool(images or self._known_under(folder))
        likely = filter(_IMAGE_FOLDER.fullmatch, subfolders)
        return bool(_LABEL_FOLDER.fullmatch(base_name(folder)) or folder == self._root) and any(
            any(self._walk(f"{folder}/{name}")) for name in likely
        )

    def _is_label_folder(self, folder: str) -> bool:
        return self._labels_above(folder) == folder

    def _tree_for(self, file: str) -> ImageIndex:
        """The images that a file may name: those under its folder, or round the folder of labels that it is in."""
        folder = _parent(file)
        labels = self._labels_above(folder)
        top = self._root if self._imported else folder if labels is None else _parent(labels)
        whole = self._is_known(top)
        key = top, "" if whole or labels is None else folded(base_name(file))
        if key not in self._trees:
            # Round a lone file, only likely folders are searched: it may lie in the user's home.
            likely = [] if whole else self._likely_folders(top, key[1])
            if key[1] and not any(folded(name) in key[1] for name in likely):
                key = top, ""
            if key not in self._trees:
                below = (path for name in likely for path in self._walk(f"{top}/{name}"))
                own = self._known_under(top) if whole else self._listing(top)[0].matches([""])
                self._trees[key] = ImageIndex([*own, *below])
        return self._trees[key]

    def _likely_folders(self, top: str, file_name: str) -> list[str]:
        """Folders named for images, or in the file's name, as train2017 is in keypoints_train2017.json."""
        names = self._listing(top)[1]
        if top == self._root and self._imported:
            return names
        return [name for name in names if _IMAGE_FOLDER.fullmatch(name) or folded(name) in file_name]

    def _walk(self, top: str) -> Iterator[str]:
        with suppress(BayesLensError):
            yield from (f"{top}/{file.name}" for file in walk_tree(top) if isinstance(file, ImageFile))

    def _listing(self, folder: str) -> tuple[ImageIndex, list[str]]:
        """A folder's images, and the names of its subfolders."""
        if folder not in self._listings:
            images, subfolders = [], []
            with suppress(OSError, ValueError), os.scandir(f"{folder}/") as entries:
                for entry in entries:
                    if is_image_name(entry.name):
                        images.append(f"{folder}/{entry.name}")
                    elif not entry.name.startswith("."):
                        with suppress(OSError):
                            subfolders += [entry.name] * entry.is_dir()
            if self._is_known(folder):
                images = [path for path in self._known_under(folder) if "/" not in path[len(folder) + 1 :]]
            self._listings[folder] = ImageIndex(images), sorted(subfolders)
        return self._listings[folder]

    def _is_known(self, folder: str) -> bool:
        return self._known is not None and f"{folder}/".startswith(f"{self._root}/")

    def _known_under(self, folder: str) -> list[str]:
        known = self._known or []
        return known[bisect_left(known, f"{folder}/") : bisect_left(known, f"{folder}0")]  # "0" follows "/".

    def _inside(self, path: str) -> str | None:
        return path[len(self._root) + 1 :] if path.startswith(f"{self._root}/") else None

    def _path(self, absolute: str) -> Path:
        """The path, spelt from the folder as the caller gave it where it lies inside."""
        name = self._inside(absolute)
        return self.folder / name if name else Path(absolute)


def _absolute(path: Path) -> str:
    """With "/" between its parts and none at the end. Text is far quicker than `Path` for large trees."""
    return os.path.abspath(path).replace(os.sep, "/").rstrip("/")  # noqa: PTH100


def _parent(path: str) -> str:
    return path.rpartition("/")[0]


def finder_for(folder: Path) -> ImageFinder:
    """A finder that is shared for a moment, so that reading a folder's files one by one stays linear."""
    with suppress(OSError, ValueError):
        status, now = folder.stat(), time.time()
        # A second change within the clock's tick would go unseen.
        if now - status.st_mtime > _COARSEST_TICK:
            stamp = status.st_ino, status.st_mtime_ns, status.st_ctime_ns, int(now / _COARSEST_TICK)
            return _shared_finder(folder, *stamp)
    return ImageFinder(folder)


@lru_cache(maxsize=2)
def _shared_finder(folder: Path, *stamp: int) -> ImageFinder:
    return ImageFinder(folder)
