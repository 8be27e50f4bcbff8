"""Which record belongs to which image, even after images were renamed or took each other's names."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.store.directory import Record, Store, fingerprint, read_record, record_name
from bayeslens.engine.landmarks.store.foreign import some


class Records:
    """Renames are followed in memory; the files move only in `settle`."""

    def __init__(self, folder: Path, images: list[str], store: Store, note: Callable[[str], None]) -> None:
        self._folder, self._images, self._store, self._note = folder, images, store, note
        self._moved: dict[str, str | None] = {}  # Image to record, where that is not the usual one.
        self._changed: set[tuple[str, str]] = (
            set()
        )  # Images, with fingerprints, that are known to be altered.
        names = store.record_names()
        if names and names.difference(map(record_name, images)):
            self._follow()

    def path(self, image: str) -> Path | None:
        name = self._moved.get(image, record_name(image))
        return self._store.find(f"faces/{name}") if name else None

    def read(self, image: str) -> Record | None:
        record = self._read(image)
        if record and record.fingerprint:
            present = fingerprint(self._folder / image)
            if present not in ("", record.fingerprint) and (image, present) not in self._changed:
                self._follow()
                self._changed.add((image, present))
                return self._read(image)
        return record

    def readable(self) -> Iterator[tuple[str, Record]]:
        for name in sorted(self._store.record_names()):
            with suppress(BayesLensError):
                if path := self._store.find(f"faces/{name}"):
                    yield name, read_record(path)

    def settle(self) -> None:
        """Rename the records that followed their images. Each step leaves files that can be followed again."""
        holder = {name: image for image, name in self._moved.items() if name}
        for image in list(self._moved):
            usual, parked = record_name(image), f"{secrets.token_hex(8)}.json"
            if self._store.rename_record(usual, parked) and usual in holder:
                self._moved[holder[usual]] = parked
        for image, name in list(self._moved.items()):
            if name:
                self._store.rename_record(name, record_name(image))
            del self._moved[image]

    def _read(self, image: str) -> Record | None:
        path = self.path(image)
        return read_record(path) if path else None

    def _follow(self) -> None:
        """Give each record whose image is gone or different to the image that has its fingerprint."""
        owner = {record_name(image): image for image in self._images}
        names = self._store.record_names()
        loose = {
            name: record
            for name, record in self.readable()
            if name not in owner or record.fingerprint not in ("", fingerprint(self._folder / owner[name]))
        }
        unsettled = [name for name in owner if loose and (name in loose or name not in names)]
        marks = {name: fingerprint(self._folder / owner[name]) for name in unsettled}
        free: dict[str, list[str]] = {}
        for name, mark in marks.items():
            free.setdefault(mark, []).append(owner[name])
        moved: dict[str, str | None] = {}
        renamed = []
        for name, record in list(loose.items()):
            if record.fingerprint and free.get(record.fingerprint):
                image = free[record.fingerprint].pop(0)
                moved[image] = name
                if name in owner:
                    moved.setdefault(owner[name], None)
                renamed.append(f"{record.image} to {image}")
                del loose[name]
        gone = [record.image for name, record in loose.items() if name not in owner or owner[name] in moved]
        changed = {owner[name]: marks[name] for name in loose if name in owner and owner[name] not in moved}
        self._moved = moved
        self._changed.update(changed.items())
        for images, text in (
            (renamed, "Points followed images that were renamed: {}."),
            (gone, "The points of images that are gone are kept, in case they return: {}."),
            (list(changed), "These images changed after they were marked, so check their points: {}."),
        ):
            if images:
                self._note(text.format(some(images)))
