"""The one rule for which record belongs to which image, applied to a whole tree at once.

1. An image keeps the record of its name if its bytes are those that were marked.
2. Any other record goes to an image without one that has those bytes: it was renamed or moved.
3. An image that still has none takes the record of its name if it is an edit of the marked image.

A record of mere suggestions takes the first two steps after all others have, and never the third.
Any other that is left over is kept, and named. Nothing here changes a file.
"""

import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from bayeslens.engine.jobs import checkpoint
from bayeslens.engine.landmarks.formats.image_index import folded, stem
from bayeslens.engine.landmarks.formats.locate import base_name
from bayeslens.engine.landmarks.store.content import Content, Likeness, Stamp, content_at
from bayeslens.engine.landmarks.store.records import Record, StoredMarks

_BACKUP_WORDS = re.compile("backup|orig|copy|(?<![a-z])(bak|old)(?![a-z])")


@dataclass(frozen=True)
class Edit:
    """An image that has a record's name and other bytes. Judging it means decoding it, so that is put off.

    `elsewhere` is the image that now has the marked bytes. `wary` asks for a clear likeness, since another image
    of this name would be no surprise.
    """

    record: Record
    content: Content
    elsewhere: Content | None
    wary: bool

    @cached_property
    def likeness(self) -> Likeness | None:
        """None if nothing is known of how the marked image looked."""
        marked = self.record.signature.look or (self.elsewhere.look if self.elsewhere and self.wary else None)
        return marked.likeness(self.content.look) if marked and self.content.look else None

    @cached_property
    def is_genuine(self) -> bool:
        stamp, marked_at = self.content.stamp, self.record.marked_at
        # Renaming leaves a file's date alone, so an older file that came later is another image.
        is_older = stamp.modified < marked_at <= time.time_ns()
        if self.likeness is None:
            return not self.wary and not (is_older and stamp.arrived_since(marked_at))
        least = Likeness.SAME if is_older else Likeness.ALIKE if self.wary else Likeness.UNSURE
        return self.likeness >= least


@dataclass(frozen=True)
class Match:
    """A record that an image has. With an `edit`, it holds only if that is genuine."""

    record: Record
    edit: Edit | None = None

    @property
    def holds(self) -> bool:
        return self.edit is None or self.edit.is_genuine

    @property
    def needs_check(self) -> bool:
        """Whether the pixels have changed since the points were saved."""
        return self.record.unchecked or (self.edit is not None and self.edit.likeness != Likeness.SAME)

    @property
    def resizing(self) -> tuple[float, float]:
        """The factors by which the image's width and height have changed."""
        old, new = self.record.signature.look, self.edit and self.edit.content.look
        return (new.width / old.width, new.height / old.height) if old and new else (1, 1)

    def marks(self) -> StoredMarks:
        """The record's marks, scaled with the image if that was resized."""
        marks = self.record.marks()
        return marks if self.resizing == (1, 1) else marks.resized(*self.resizing)


@dataclass
class Matching:
    """`undecided` has the records that fit several different images, with those images."""

    by_image: dict[str, Match] = field(default_factory=dict)
    undecided: dict[Record, list[str]] = field(default_factory=dict)


def match_records(
    records: Sequence[Record], root: Path, images: Mapping[str, Stamp], *, wary: bool = False
) -> Matching:
    """Apply the rule. `wary` is for records kept apart from their folder, as another disk may be at its path."""
    return _Matcher(root, images).match(records, wary) if records else Matching()


class _Matcher:
    def __init__(self, root: Path, images: Mapping[str, Stamp]) -> None:
        self._root, self._images = root, images
        self._result = Matching()
        self._taken = self._result.by_image

    def match(self, records: Sequence[Record], wary: bool) -> Matching:
        # Of two records for one image, the one under its own name counts, and then the later.
        ranked = sorted(records, key=lambda record: (record.is_parked, -record.marked_at))
        loose = [record for record in ranked if not record.automatic and not self._stays(record)]
        followed = self._follow([record for record in loose if record.signature.fingerprint])
        self._follow([record for record in ranked if record.automatic and not self._stays(record)])
        self._result.undecided = {
            one: images for one, images in self._result.undecided.items() if not one.automatic
        }
        for record in loose:
            image = self._namesake(record) or self._converted(record)
            if image and image not in self._taken and record.signature.fingerprint:
                other = followed.get(record)
                renamed = other is not None and not _is_backup(other, image)
                doubtful = wary or renamed or record.is_parked or folded(image) != folded(record.image)
                edit = Edit(record, self._content(image), self._content(other) if other else None, doubtful)
                self._taken[image] = Match(record, edit)
        return self._result

    def _stays(self, record: Record) -> bool:
        checkpoint()
        image = self._namesake(record)
        if image is None or image in self._taken:
            return False
        content, signature = self._content(image), record.signature
        if content.matches(signature) or not signature.fingerprint or not content.fingerprint:
            self._taken[image] = Match(record)
        return image in self._taken

    def _follow(self, records: list[Record]) -> dict[Record, str]:
        """Give each record a free image with its bytes. Among copies, the same file goes first, then the same name."""
        sizes = {record.signature.size for record in records}
        free: dict[str, list[str]] = defaultdict(list)
        for image, stamp in self._images.items() if sizes else ():
            if stamp.size in sizes and image not in self._taken:
                checkpoint()
                free[self._content(image).fingerprint].append(image)
        preferences: list[Callable[[Record, str], bool]] = [
            lambda record, image: (record.signature.stamp or (None,))[-1] == self._images[image].inode,
            lambda record, image: base_name(record.image) == base_name(image),
            lambda record, image: True,
        ]
        followed: dict[Record, str] = {}
        for prefers in preferences:
            for record in records:
                if record not in followed:
                    alike = free.get(record.signature.fingerprint, ())
                    fitting = (
                        image for image in alike if image not in self._taken and prefers(record, image)
                    )
                    if chosen := self._choose(record, fitting):
                        followed[record], self._taken[chosen] = chosen, Match(record)
                        self._result.undecided.pop(record, None)
        return followed

    def _choose(self, record: Record, candidates: Iterable[str]) -> str | None:
        guesses: dict[str, str] = {}
        for image in candidates:
            content = self._content(image)
            if record.signature.digest or not content.needs_digest:
                if not _is_earlier_copy(content.stamp, record) and content.matches(record.signature):
                    return image
            # The first release hashed only samples, so this must at least have been renamed since.
            elif content.stamp.arrived_since(record.marked_at):
                guesses.setdefault(content.digest, image)
        if len(guesses) > 1:
            self._result.undecided[record] = list(guesses.values())
            return None
        return next(iter(guesses.values()), None)

    def _namesake(self, record: Record) -> str | None:
        """The image of the record's name, in any letter case."""
        if record.image in self._images:
            return record.image
        similar = self._by_stem.get(stem(folded(record.image)), [])
        return _only([image for image in similar if folded(image) == folded(record.image)])

    def _converted(self, record: Record) -> str | None:
        """The image of the record's name in another file format."""
        return _only(self._by_stem.get(stem(folded(record.image)), []))

    @cached_property
    def _by_stem(self) -> dict[str, list[str]]:
        images = defaultdict(list)
        for image in self._images:
            images[stem(folded(image))].append(image)
        return images

    def _content(self, image: str) -> Content:
        return content_at(self._root / image, self._images[image])


def _is_earlier_copy(stamp: Stamp, record: Record) -> bool:
    """Whether this file already lay here, beside the marked one, when that was marked."""
    marked = record.signature.stamp
    if marked is None or marked.inode == stamp.inode or record.marked_at > time.time_ns():
        return False
    return not stamp.arrived_since(record.marked_at)


def _only(images: list[str]) -> str | None:
    return images[0] if len(images) == 1 else None


def _is_backup(other: str, image: str) -> bool:
    """Whether a name says that it is a spare copy of the image, as "a (1).jpg" and "originals/a.jpg" do."""
    name, own = folded(other), folded(image)
    extends = re.match(re.escape(stem(base_name(own))) + r"[\W_]", stem(base_name(name)))
    return bool(extends or (_BACKUP_WORDS.search(name) and not _BACKUP_WORDS.search(own)))
