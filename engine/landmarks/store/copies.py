"""Remembering which exported files in a tree only repeat points that are kept elsewhere.

Such a file goes by an image's name. Once another image has that name, its points must not show there.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.documents import Document, json_text
from bayeslens.engine.landmarks.formats.image_index import folded
from bayeslens.engine.landmarks.store.content import content_of
from bayeslens.engine.landmarks.store.directory import Store

_FILE, _FORMAT, _VERSION = "exports.json", "bayeslens-exports", 1


class ExportedCopies:
    """The exports in one folder, each with its own fingerprint and those of its images."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._files: dict[str, tuple[str, set[tuple[str, str]]]] = {}
        self._readable = False
        with suppress(BayesLensError, ValueError):
            if path := store.find(_FILE):
                root = Document(path).json()
                root.require_version(_FORMAT, _VERSION)
                for entry in root.get("files").items():
                    rows = ([cell.of(str) for cell in row.items()] for row in entry.get("images").items())
                    images = {(stem, fingerprint) for stem, fingerprint in rows}
                    self._files[entry.get("name").of(str)] = entry.get("fingerprint").of(str), images
            self._readable = True

    def is_export(self, file: Path) -> bool:
        """Whether the file is still as it was exported."""
        entry = self._files.get(folded(file.name))
        return entry is not None and entry[0] == _fingerprint(file)

    def is_of_another_image(self, file: Path, image: Path) -> bool:
        if not self.is_export(file):
            return False
        stem = _stem(image, file)
        return self._files[folded(file.name)][1].isdisjoint([(stem, ""), (stem, _fingerprint(image))])

    def add(self, files: Mapping[Path, Mapping[Path, bool]]) -> None:
        """For each file, its images, and whether their points are kept elsewhere too. If not, the name decides."""
        for file, images in files.items():
            rows = {
                (_stem(image, file), _fingerprint(image) if kept else "") for image, kept in images.items()
            }
            self._files[folded(file.name)] = _fingerprint(file), rows
        entries = ",\n".join(
            json_text({"name": name, "fingerprint": fingerprint, "images": sorted(images)})
            for name, (fingerprint, images) in self._files.items()
        )
        if self._readable:
            self._store.write(
                _FILE, f'{{"format": "{_FORMAT}", "version": {_VERSION}, "files": [\n{entries}\n]}}\n'
            )


def _stem(image: Path, file: Path) -> str:
    """The way from the file to the image, without the suffix, as files name their images."""
    return folded(Path(os.path.relpath(image.with_suffix(""), file.parent)).as_posix())


def _fingerprint(path: Path) -> str:
    content = content_of(path)
    return (content.digest or content.fingerprint) if content else ""
