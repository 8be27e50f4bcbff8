"""A landmark file that is being read, with the images round it and the notes made on it."""

import io
from collections.abc import Iterable
from functools import cached_property
from itertools import islice
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.annotation import MAX_POINTS, Lines
from bayeslens.engine.landmarks.documents import Document, Node, Place, UnusableAnnotations
from bayeslens.engine.landmarks.formats.entry import Size
from bayeslens.engine.landmarks.formats.locate import ImageFinder
from bayeslens.engine.landmarks.notes import FileNote, some

MAX_FACES = 1_000_000
MAX_TOTAL_POINTS = 50_000_000
MAX_SIDE = 1_000_000
HEAD_LINES = 30  # Room for the titles and remarks above a table.
_LONGEST_PARTICULAR = 80


class LandmarkFile(Document):
    """`doubtful` is set by a reader whose numbers are more likely something else than landmarks."""

    def __init__(self, path: Path, limit: int, finder: ImageFinder, pts_origin: int = 1) -> None:
        super().__init__(path, limit)
        self.finder, self.pts_origin = finder, pts_origin
        self.doubtful = False
        self.left_out: list[str] = []  # A sentence for each entry that could not be placed.
        self._remarks: dict[str, dict[str, None]] = {}
        self._images: dict[str, Path | None] = {}

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank."""
        lines = map(str.strip, io.StringIO(self.text()[: 1 << 20], newline=None))
        return list(islice(filter(None, lines), HEAD_LINES))

    @cached_property
    def own_image(self) -> Path | None:
        """The one image that the file is named after."""
        owners = self.finder.images_of(self.path)
        return owners[0] if len(owners) == 1 else None

    def image_named(self, written: str) -> Path | None:
        if written not in self._images:
            self._images[written] = self.finder.named(written, self.path)
        return self._images[written]

    def note(self, remark: str, *particulars: str) -> None:
        """Tell the user something. A remark that is made again only adds its rows, columns or images."""
        short = (text if len(text) <= _LONGEST_PARTICULAR else f"{text[:40]}…" for text in particulars)
        self._remarks.setdefault(remark, {}).update(dict.fromkeys(filter(None, short)))

    def note_unused(self, what: str, names: Iterable[str]) -> None:
        if names := list(names):
            self.note(f"some {what} were not used", *names)

    @property
    def notes(self) -> list[str]:
        remarks = [FileNote.about(self.path, remark, some(names)) for remark, names in self._remarks.items()]
        return [*self.left_out, *remarks]

    def unusable(self, cause: str, place: Place = "") -> BayesLensError:
        """The error for a file of annotations that are not landmarks."""
        return self.error(place, cause, UnusableAnnotations)

    def stated_size(self, width: object, height: object, place: Place) -> Size | None:
        if not width or not height:
            return None
        across, down = (self.integer(side, place, "an image's side", 0, MAX_SIDE) for side in (width, height))
        return (across, down) if across and down else None

    def require_room(self, faces: int, points_each: int) -> None:
        if points_each > MAX_POINTS:
            raise self.error("", f"a face has {points_each:,} points, and the limit is {MAX_POINTS:,}")
        if faces > MAX_FACES or faces * points_each > MAX_TOTAL_POINTS:
            raise self.error(
                "", f"the limit for one file is {MAX_FACES:,} faces and {MAX_TOTAL_POINTS:,} points"
            )

    def links(self, links: Node, count: int, first: int = 0) -> Lines:
        """JSON lists of point numbers, as indices. Links to points that were since removed are common."""
        kept = []
        for link in links.items():
            try:
                kept.append(link.indices(count, first))
            except BayesLensError:
                self.note("links to points that do not exist were left out", link.place)
        return tuple(kept)

    def json_has(self, *keys: str) -> bool:
        root = self.json().value
        return isinstance(root, dict) and any(key in root for key in keys)
