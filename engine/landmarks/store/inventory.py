"""A tree's images and records, with which belongs to which, kept true while the disk changes."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.landmarks.formats.locate import folded
from bayeslens.engine.landmarks.store.content import Content, Stamp, content_of, stamp_of
from bayeslens.engine.landmarks.store.directory import RECORDS, Store, json_files
from bayeslens.engine.landmarks.store.listing import list_marked_tree, subfolder_of
from bayeslens.engine.landmarks.store.matching import Match, Matching, match_records
from bayeslens.engine.landmarks.store.records import Record, read_record, record_name


class Inventory:
    """The records in the folders (`home`) and those in the user's data (`spare`) are matched separately.

    It changes no file in the tree, and is for one thread at a time.
    """

    def __init__(self, root: Path) -> None:
        self.root = root
        self._stores: dict[str, Store] = {}
        self._identity = _identity(root)
        self.listing = list_marked_tree(root)
        self.records: dict[Path, Record] = {}
        self.home, self.spare = Matching(), Matching()
        self._known_files: set[Stamp] = set()
        self._decide()

    def store(self, subfolder: str) -> Store:
        if subfolder not in self._stores:
            self._stores[subfolder] = Store(self.root / subfolder)
        return self._stores[subfolder]

    def store_of(self, image: str) -> Store:
        return self.store(subfolder_of(image))

    def is_spare(self, record: Record) -> bool:
        return record.path.parent.parent != self.store_of(record.image).home

    def match(self, image: str) -> Match | None:
        """The record that counts for the image, as last decided."""
        return next(iter(self.matches(image)), None)

    def matches(self, image: str) -> list[Match]:
        """The image's record at home and that in the spare place, the one that counts first."""
        layers = self.spare.by_image.get(image), self.home.by_image.get(image)
        found = [match for match in layers if match and match.holds]
        if len(found) == 2:
            own, theirs = (match.record for match in found)
            if own.automatic != theirs.automatic:
                return sorted(found, key=lambda match: match.record.automatic)
            return found if self.store_of(own.image).supersedes(own.path, theirs.path) else found[::-1]
        return found

    def unmatched(self) -> list[Record]:
        """The records that no image has, and that hold someone's work."""
        held = {match.record for _, match in self.all_matches()}
        return [record for record in self.records.values() if record not in held and not record.automatic]

    def all_matches(self) -> Iterator[tuple[str, Match]]:
        for layer in (self.home, self.spare):
            yield from ((image, match) for image, match in list(layer.by_image.items()) if match.holds)

    def check(self, image: str) -> str:
        """Decide again if the image or its record has changed on the disk. Returns the image's name as it is listed."""
        stamp = stamp_of(self.root / image)
        if stamp != self.listing.images.get(self._as_listed(image, stamp)):
            self.refresh()
            return self._as_listed(image, stamp)
        image = self._as_listed(image, stamp)
        store, name = self.store_of(image), f"{RECORDS}/{record_name(image)}"
        usual = {path: stamp_of(path) for path in (store.home / name, store.spare / name)}
        new = [path for path, stamp in usual.items() if stamp and stamp not in self._known_files]
        held = [match.record for layer in (self.home, self.spare) if (match := layer.by_image.get(image))]
        stale = {record.path for record in held if stamp_of(record.path) != record.stamp}
        # Most often another window has saved this very image, which bears on no other.
        if not stale <= set(new) or not all(self._adopt(path, image) for path in new):
            self.refresh()
        return image

    def follow_root(self) -> None:
        if _identity(self.root) != self._identity:
            self.refresh()

    def refresh(self) -> None:
        """List the tree and decide again. A folder that was renamed where it stands is followed."""
        if _identity(self.root) != self._identity and (renamed := self._renamed_root()):
            self.root, self._stores = renamed, {}
        try:
            self.listing = list_marked_tree(self.root)
        except BayesLensError:  # The folder is gone, so edits go to the spare place.
            self.listing.images.clear()
        self._decide()

    def where_is(self, image: str, seen: Content, seen_at: int) -> str | None:
        """The present name of what was seen as `image`, or of an edit of it that has the same size."""
        image = self.check(image)
        if self.listing.images.get(image) == seen.stamp:
            return image
        stand_in = Record(Path(record_name(image)), seen.stamp, image, seen.signature(), seen_at)
        name = self._holder(stand_in)
        if name is None or stamp_of(self.root / name) != self.listing.images[name]:
            self.refresh()  # It may have moved again, which its old name does not show.
            name = self._holder(stand_in)
        return name

    def add(self, path: Path, image: str, *, matched: bool = True) -> None:
        """Take in a record that was just written for this image."""
        if (record := self._read(path, subfolder_of(image))) and matched:
            (self.spare if self.is_spare(record) else self.home).by_image[image] = Match(record)

    def remove(self, record: Record, image: str) -> None:
        """Forget a record of this image whose file is gone or was replaced."""
        if self.records.get(record.path) is record:
            del self.records[record.path]
        for layer in (self.home, self.spare):
            if (match := layer.by_image.get(image)) and match.record is record:
                del layer.by_image[image]

    def _holder(self, record: Record) -> str | None:
        found = match_records(
            [record], self.root, self.listing.images, wary=not record.signature.look
        ).by_image
        names = [name for name, match in found.items() if match.holds and match.resizing == (1, 1)]
        return record.image if record.image in names else next(iter(names), None)

    def _as_listed(self, image: str, stamp: Stamp | None) -> str:
        """On a disk that ignores letter case, a name still opens a file whose case has changed."""
        if not stamp or image in self.listing.images:
            return image
        same_file = (name for name, other in self.listing.images.items() if other == stamp)
        return next((name for name in same_file if folded(name) == folded(image)), image)

    def _adopt(self, path: Path, image: str) -> bool:
        record, content = self._read(path, subfolder_of(image)), content_of(self.root / image)
        if fits := bool(record and content and content.matches(record.signature)):
            self.add(path, image)
        return fits

    def _read(self, path: Path, subfolder: str) -> Record | None:
        if not (stamp := stamp_of(path)):
            return None
        record = self.records.get(path)
        if record is None or record.stamp != stamp:
            record = self.records[path] = read_record(path, stamp, subfolder)
        self._known_files.add(stamp)
        return record

    def _decide(self) -> None:
        at_home: list[Record] = []
        spare: list[Record] = []
        self._known_files.clear()
        for subfolder in dict.fromkeys([*self.listing.stores, *self._stores]):
            store = self.store(subfolder)
            for place, found in ((store.home / RECORDS, at_home), (store.spare / RECORDS, spare)):
                checkpoint()
                found += filter(None, (self._read(place / name, subfolder) for name in json_files(place)))
        self.records = {record.path: record for record in (*at_home, *spare)}
        self.home = match_records(at_home, self.root, self.listing.images)
        self.spare = match_records(spare, self.root, self.listing.images, wary=True)

    def _renamed_root(self) -> Path | None:
        with suppress(OSError), os.scandir(self.root.absolute().parent) as entries:
            siblings = [Path(entry.path) for entry in entries if entry.is_dir(follow_symlinks=False)]
            return next(
                (path for path in siblings if self._identity and _identity(path) == self._identity), None
            )
        return None


def _identity(folder: Path) -> tuple[int, int] | None:
    """Its disk and its inode, which a rename leaves as they are."""
    with suppress(OSError):
        status = folder.stat()
        return (status.st_dev, status.st_ino) if status.st_ino else None
    return None
