"""Writing and moving records. No record is ever replaced by that of another image."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.files import explaining_os_errors
from bayeslens.engine.landmarks.store.content import Likeness, stamp_of
from bayeslens.engine.landmarks.store.directory import RECORDS, Store
from bayeslens.engine.landmarks.store.inventory import Inventory
from bayeslens.engine.landmarks.store.matching import Match
from bayeslens.engine.landmarks.store.records import Record, parked_name, record_name, record_text


def file_record(
    inventory: Inventory, image: str, text: str | bytes, replacing: Sequence[Record], *, parked: bool = False
) -> str | None:
    """Save an image's record in place of those that it had, of which the first counted. Returns any warning.

    `parked` is for an image that is gone, whose name another may have by now.
    """
    store, warning = inventory.store_of(image), None
    name = parked_name() if parked else record_name(image)
    for overtaken in replacing[1:]:
        if not inventory.store_of(replacing[0].image).was_replaced(overtaken.path):
            _keep_apart(inventory, image, overtaken, replacing[0])
    try:
        path = _write(store, store.home, name, text, replacing)
    except BayesLensError as error:
        at_home = [record.path for record in replacing if not inventory.is_spare(record)]
        replacing = [record for record in replacing if inventory.is_spare(record)]
        with store.falling_back(error, next(iter(at_home), None)):
            path = _write(store, store.spare, name, text, replacing)
        warning = store.spare_warning(error)
    for record in replacing:
        with suppress(OSError):
            if stamp_of(record.path) == record.stamp:
                record.path.unlink()
        inventory.remove(record, image)
    inventory.add(path, image, matched=not parked)
    return warning


def is_tidy(inventory: Inventory) -> bool:
    """Whether every record lies under its image's name. Edits are judged only where they could matter."""
    layers = inventory.home.by_image, inventory.spare.by_image
    return not any(_is_displaced(image, match) for layer in layers for image, match in layer.items())


def tidy(inventory: Inventory) -> None:
    """Move the records that followed their images, so that a subfolder opens whole on its own.

    After any step the rule gives every image what it had before. What cannot be moved stays.
    """
    inventory.refresh()
    matches = list(inventory.all_matches())
    users = Counter(match.record for _, match in matches)
    moves = []
    # Names may go round in a circle, so every record that moves steps out of the way first.
    for image, match in matches:
        record, store = match.record, inventory.store_of(image)
        if _is_displaced(image, match):
            place = store.spare if inventory.is_spare(record) else store.home
            with suppress(OSError, BayesLensError):
                users[record] -= 1
                moves.append((_carry(record, store, place, copy=users[record] > 0), record_name(image)))
    for path, name in moves:
        with suppress(OSError):
            _make_way(path.with_name(name))
            path.rename(path.with_name(name))
    inventory.refresh()


def follow_edit(inventory: Inventory, image: str) -> None:
    """Have the record know a clearly recognised edit of its image, so that it still follows a later rename."""
    inventory.check(image)
    matches = inventory.matches(image)
    edit = matches[0].edit if len(matches) == 1 else None
    if edit and not edit.elsewhere and (edit.likeness or 0) >= Likeness.ALIKE:
        text = record_text(
            image, edit.content.signature(), matches[0].marks(), unchecked=matches[0].needs_check
        )
        file_record(inventory, image, text, [edit.record])


def move_into_folders(inventory: Inventory) -> None:
    """Move what waits in the user's data into those folders that take files again."""
    refused: set[Store] = set()
    for image in list(inventory.spare.by_image):
        if (store := inventory.store_of(image)) not in refused:
            inventory.check(image)
            records = [match.record for match in inventory.matches(image)]
            if any(map(inventory.is_spare, records)):
                try:
                    _require_writable(store)
                    with explaining_os_errors("read", records[0].path):
                        file_record(inventory, image, records[0].path.read_bytes(), records)
                    store.move_into_folder()
                except BayesLensError:
                    refused.add(store)


def _keep_apart(inventory: Inventory, image: str, overtaken: Record, winner: Record) -> None:
    """Copy a version that no edit was built on, so that it is named and can be given to an image again."""
    store = inventory.store_of(image)
    # The first release did not note what an edit was built on, so what it overtook is most likely just older.
    if not winner.signature.stamp or not overtaken.signature.fingerprint:
        store.set_aside(overtaken.path, keep=True)
    else:
        with explaining_os_errors("read", overtaken.path):
            file_record(inventory, image, overtaken.path.read_bytes(), [], parked=True)


def _require_writable(store: Store) -> None:
    with explaining_os_errors("write to", store.home):
        store.write_in(store.home, f"{RECORDS}/.{parked_name()}.part", "").unlink()


def _is_displaced(image: str, match: Match) -> bool:
    return (match.record.image != image or match.record.is_parked) and match.holds


def _write(store: Store, place: Path, name: str, text: str | bytes, replacing: Sequence[Record]) -> Path:
    target = place / RECORDS / name
    if stamp_of(target) not in [record.stamp for record in replacing]:
        with explaining_os_errors("write to", place):
            _make_way(target)
    return store.write_in(place, f"{RECORDS}/{name}", text)


def _make_way(path: Path) -> None:
    if stamp_of(path):
        path.rename(path.with_name(parked_name()))


def _carry(record: Record, store: Store, place: Path, *, copy: bool) -> Path:
    """Bring a record's file to a place, under a parked name."""
    name = f"{RECORDS}/{parked_name()}"
    if not copy and (place / RECORDS).is_dir():
        with suppress(OSError):
            return record.path.rename(place / name)
    if not copy and record.path.parent == place / RECORDS:
        raise BayesLensError(f"Cannot move {record.path}.")
    path = store.write_in(place, name, record.path.read_bytes())
    if not copy:
        with suppress(OSError):
            record.path.unlink()
    return path
