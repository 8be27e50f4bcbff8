"""Finding the record that an edit goes to, though its image may have been renamed or replaced since it was shown."""

import time
from dataclasses import dataclass

from bayeslens.engine.landmarks.store import filing
from bayeslens.engine.landmarks.store.content import Content, Signature, content_of
from bayeslens.engine.landmarks.store.inventory import Inventory
from bayeslens.engine.landmarks.store.matching import Match, Matching
from bayeslens.engine.landmarks.store.records import StoredMarks, record_text


@dataclass(frozen=True)
class Destination:
    """`image` is the image's present name, or its last if it `is_gone`. `matches` are the records that it has."""

    image: str
    is_gone: bool
    signature: Signature
    matches: list[Match]


class RecordKeeper:
    """Its caller holds the locks."""

    def __init__(self, inventory: Inventory) -> None:
        self._inventory = inventory
        self._seen: dict[str, tuple[Content, int]] = {}  # With when it was seen, in nanoseconds.
        self._tidied: Matching | None = None

    def visit(self, image: str) -> bool:
        """Note which file has this name now. Returns whether it was another image at the last visit."""
        self._inventory.check(image)
        earlier, content = self._seen.get(image), content_of(self._inventory.root / image)
        if not content or not content.fingerprint:
            return False
        self._seen[image] = content, time.time_ns()
        return earlier is not None and self._inventory.where_is(image, *earlier) != self._inventory.check(
            image
        )

    def destination(self, image: str) -> Destination:
        inventory = self._inventory
        inventory.check(image)
        seen, seen_at = self._seen.get(image) or (content_of(inventory.root / image), time.time_ns())
        name = inventory.where_is(image, seen, seen_at) if seen else None
        content = content_of(inventory.root / name) if name else None
        if not name or not content:
            return Destination(image, True, seen.signature() if seen else Signature(), self._kept_for(seen))
        self.tidy_names()
        inventory.check(name)
        matches = inventory.matches(name)
        if image in self._seen:
            if content != seen:
                self._seen[image] = content, time.time_ns()
            return Destination(name, False, content.signature(), matches)
        # Only images that the user has looked at are decoded, or an import would take minutes.
        look = matches[0].record.signature.look if matches and not matches[0].edit else None
        return Destination(
            name, False, Signature(content.fingerprint, content.digest, look, content.stamp), matches
        )

    def write(self, destination: Destination, marks: StoredMarks) -> str | None:
        """Returns any warning."""
        image, records = destination.image, [match.record for match in destination.matches]
        text = record_text(image, destination.signature, marks)
        if trouble := filing.file_record(self._inventory, image, text, records, parked=destination.is_gone):
            return trouble
        filing.move_into_folders(self._inventory)
        self._inventory.store_of(image).move_into_folder()
        if destination.is_gone:
            return f"{image} is gone or was replaced. Its points are kept, in case it returns."
        return None

    def tidy_names(self) -> None:
        """Once for each decision, so that a read-only disk is not tried at every save."""
        if self._tidied is not self._inventory.home and not filing.is_tidy(self._inventory):
            filing.tidy(self._inventory)
        self._tidied = self._inventory.home

    def _kept_for(self, seen: Content | None) -> list[Match]:
        kept = [record for record in self._inventory.unmatched() if seen and seen.matches(record.signature)]
        return [Match(max(kept, key=lambda record: record.marked_at))] if kept else []
