"""The one way to list a folder: as a whole tree, in natural order, naming what is passed over."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from enum import Enum
from itertools import filterfalse
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import PathLike, explaining_os_errors
from bayeslens.engine.images.provenance import result_nesting
from bayeslens.engine.images.suffixes import is_image_name
from bayeslens.engine.jobs import checkpoint

_DIGITS = re.compile("([0-9]+)")
_STEM_ENDS = re.compile(r"[-. ]")
# What file managers, archivers, network drives and this program keep for themselves.
_HOUSEKEEPING = (
    "._",
    ".ds_store",
    ".bayeslens",
    "thumbs.db",
    "desktop.ini",
    "__macosx",
    "@eadir",
    "$recycle.bin",
)
_LANDMARK_STORE = "bayeslens-landmarks"
_NAMES_SHOWN = 3


class Reason(Enum):
    """Why something was passed over, in words for one and for several."""

    NOT_AN_IMAGE = "file that is not in a known image format", "files that are not in a known image format"
    OWN_RESULT = "earlier result of BayesLens", "earlier results of BayesLens"
    HIDDEN = "hidden file or folder", "hidden files or folders"
    BROKEN_LINK = "broken link", "broken links"
    REPEATED = "link to a folder that is already listed", "links to folders that are already listed"
    UNREADABLE = "folder that cannot be opened", "folders that cannot be opened"
    LANDMARK_STORE = "folder of marked points", "folders of marked points"


@dataclass(frozen=True, slots=True)
class ImageFile:
    """An image, known by its path below the folder that the user named, with "/" on every system."""

    root: Path
    name: str

    @property
    def path(self) -> Path:
        return self.root / self.name


@dataclass(frozen=True, slots=True)
class PassedOver:
    name: str
    reason: Reason


@dataclass
class Listing:
    images: list[ImageFile] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)

    def add(self, entries: Iterable[ImageFile | PassedOver]) -> "Listing":
        for entry in entries:
            if isinstance(entry, ImageFile):
                self.images.append(entry)
            else:
                self.passed_over.append(entry)
        return self

    @property
    def names(self) -> list[str]:
        return [image.name for image in self.images]

    def note(self, names_shown: int | None = _NAMES_SHOWN) -> str:
        """A sentence that counts and names what was passed over, or "". None shows every name."""
        groups = defaultdict(list)
        for entry in self.passed_over:
            if entry.reason is not Reason.LANDMARK_STORE:  # The program's own, and of no concern to the user.
                groups[entry.reason].append(entry.name)
        parts = []
        for reason, names in groups.items():
            shown = names[:names_shown]
            more = f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else ""
            parts.append(f"{len(names):,} {reason.value[len(names) > 1]} ({', '.join(shown)}{more})")
        return f"Passed over {'; '.join(parts)}." if parts else ""


def natural_key(name: str) -> tuple[str, str]:
    """Sorts the names in one folder as a file manager does: 2 before 10, whatever the case."""
    return _with_padded_numbers(name), name


def walk_tree(
    folder: PathLike, keep: Callable[[str], bool] = lambda name: False
) -> Iterator[ImageFile | PassedOver]:
    """Everything below a folder, found only as it is asked for: each folder's files, then its subfolders.

    The program's own results are passed over, unless `folder` is (or lies in) the folder that they were
    exported to and their originals are not beside them, the tree has no other images, or `keep(name)` is true.
    """
    root, found_any = Path(folder), False
    held: list[PassedOver] = []
    for entry in _Walk(root, keep).entries():
        if isinstance(entry, PassedOver) and entry.reason is Reason.OWN_RESULT and not found_any:
            held.append(entry)
        else:
            found_any = found_any or isinstance(entry, ImageFile)
            yield entry
    yield from held if found_any else (ImageFile(root, entry.name) for entry in held)


def list_tree(folder: PathLike, keep: Callable[[str], bool] = lambda name: False) -> Listing:
    """All of `walk_tree` at once."""
    return Listing().add(walk_tree(folder, keep))


def walk_inputs(paths: Iterable[PathLike]) -> Iterator[ImageFile | PassedOver]:
    """`walk_tree` for each folder, and each other path as it stands. No file comes twice."""
    seen: set[str] = set()
    for path in map(Path, paths):
        with explaining_os_errors("open", path):
            is_folder = path.is_dir()
        base = (path if is_folder else path.parent).resolve()
        for entry in walk_tree(path) if is_folder else [ImageFile(path.parent, path.name)]:
            key = f"{type(entry).__name__}:{base.as_posix()}/{entry.name}"
            if key not in seen:
                seen.add(key)
                yield entry


def list_inputs(paths: Iterable[PathLike]) -> Listing:
    """All of `walk_inputs` at once. It is an error if there are no images."""
    given = list(paths)
    listing = Listing().add(walk_inputs(given))
    if not listing.images:
        raise BayesLensError(f"There are no images in {', '.join(map(str, given))}. {listing.note()}".strip())
    return listing


class _Walk:
    def __init__(self, root: Path, keep: Callable[[str], bool]) -> None:
        self._root, self._keep = root, keep
        self._real_root = Path(os.path.realpath(root))
        self._linked: set[Path] = set()

    def entries(self) -> Iterator[ImageFile | PassedOver]:
        files, folders = self._scan("")
        yield from self._sort_out_files("", files)
        waiting = [("", iter(folders))]  # Not recursion, which a deep tree would exhaust.
        while waiting:
            prefix, folders_left = waiting[-1]
            folder = next(folders_left, None)
            if folder is None:
                waiting.pop()
            elif not _is_housekeeping(folder):
                name = prefix + folder.name
                if reason := self._reason_not_to_enter(folder):
                    yield PassedOver(name, reason)
                    continue
                try:
                    files, folders = self._scan(name)
                except BayesLensError:
                    yield PassedOver(name, Reason.UNREADABLE)
                    continue
                yield from self._sort_out_files(f"{name}/", files)
                waiting.append((f"{name}/", iter(folders)))

    def _scan(self, name: str) -> tuple[list[os.DirEntry], list[os.DirEntry]]:
        """A folder's files and its subfolders, each in order."""
        checkpoint()
        files, folders = list[os.DirEntry](), list[os.DirEntry]()
        with explaining_os_errors("open", self._root / name), os.scandir(self._root / name) as scan:
            for entry in scan:
                try:
                    (folders if entry.is_dir() else files).append(entry)
                except OSError:  # A link that loops.
                    files.append(entry)
        return _in_natural_order(files), _in_natural_order(folders)

    def _sort_out_files(self, prefix: str, files: list[os.DirEntry]) -> Iterator[ImageFile | PassedOver]:
        stems: dict[str, list[os.DirEntry]] = defaultdict(list)
        for entry in filterfalse(_is_housekeeping, files):
            name = prefix + entry.name
            if entry.name.startswith("."):
                yield PassedOver(name, Reason.HIDDEN)
            elif entry.is_symlink() and not os.path.exists(entry.path):  # noqa: PTH110  (It never raises.)
                yield PassedOver(name, Reason.BROKEN_LINK)
            elif not (is_image_name(entry.name) and entry.is_file()):
                yield PassedOver(name, Reason.NOT_AN_IMAGE)
            elif (nesting := result_nesting(entry.path)) is None or self._keep(name):
                yield ImageFile(self._root, name)
            elif prefix.count("/") > nesting or _is_beside_original(entry, files, stems):
                yield PassedOver(name, Reason.OWN_RESULT)
            else:
                yield ImageFile(self._root, name)

    def _reason_not_to_enter(self, folder: os.DirEntry) -> Reason | None:
        if folder.name.startswith("."):
            return Reason.HIDDEN
        if folder.name == _LANDMARK_STORE:
            return Reason.LANDMARK_STORE
        return Reason.REPEATED if folder.is_symlink() and not self._leads_somewhere_new(folder) else None

    def _leads_somewhere_new(self, link: os.DirEntry) -> bool:
        target = Path(os.path.realpath(link.path))
        known = {self._real_root, *self._linked}
        if known & {target, *target.parents} or target in self._real_root.parents:
            return False
        self._linked.add(target)
        return True


def _is_housekeeping(entry: os.DirEntry) -> bool:
    return entry.name.lower().startswith(_HOUSEKEEPING)


def _in_natural_order(entries: list[os.DirEntry]) -> list[os.DirEntry]:
    """As by `natural_key`, but with one pass of the pattern over all the names, which is faster."""
    names = [entry.name for entry in entries]
    keys = _with_padded_numbers("/".join(names)).split("/")
    order = sorted(sorted(range(len(names)), key=names.__getitem__), key=keys.__getitem__)
    return [entries[at] for at in order]


def _with_padded_numbers(text: str) -> str:
    parts = _DIGITS.split(text.lower())
    parts[1::2] = [digits.zfill(20) for digits in parts[1::2]]
    return "".join(parts)


def _is_beside_original(
    result: os.DirEntry, entries: list[os.DirEntry], stems: dict[str, list[os.DirEntry]]
) -> bool:
    """Whether "a.png" or "a-mmse.png" has an "a.jpg" beside it. `stems` is filled on a folder's first call."""
    if not stems:
        for entry in entries:
            if is_image_name(entry.name):
                stems[entry.name.rpartition(".")[0]].append(entry)
    starts = (result.name[: end.start()] for end in _STEM_ENDS.finditer(result.name))
    others = (other for start in starts for other in stems.get(start, ()) if other is not result)
    return any(result_nesting(other.path) is None for other in others)
