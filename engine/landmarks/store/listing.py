"""What a tree holds: images, other files and stores."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bayeslens.engine.images import Listing, list_tree
from bayeslens.engine.images.tree import Reason
from bayeslens.engine.landmarks.store.content import Stamp, content_at, stamp_of
from bayeslens.engine.landmarks.store.directory import (
    RECORDS,
    Store,
    json_files,
    spare_origins,
    user_folder,
)
from bayeslens.engine.landmarks.store.records import read_record


def subfolder_of(name: str) -> str:
    """The folder part of a relative name, with its closing "/"; "" for the top."""
    return name[: name.rfind("/") + 1]


@dataclass(frozen=True)
class TreeListing:
    """Names are relative. `stores` has the subfolders with a store, at home or spare, each with its "/"."""

    images: dict[str, Stamp]
    other_files: list[str]
    stores: list[str]
    skipped: Listing


def list_marked_tree(root: Path) -> TreeListing:
    listing = list_tree(root)
    names, other_files, skipped, stores = listing.names, [], Listing(), set()
    for entry in listing.passed_over:
        if entry.reason is Reason.LANDMARK_STORE:
            stores.add(subfolder_of(entry.name))
        elif entry.reason is Reason.NOT_AN_IMAGE:
            other_files.append(entry.name)
        else:
            skipped.passed_over.append(entry)
    results = {entry.name for entry in skipped.passed_over if entry.reason is Reason.OWN_RESULT}
    images = {name: stamp for name in names if (stamp := stamp_of(f"{root}/{name}"))}
    stores |= _with_spare_work(root, {"", *map(subfolder_of, [*names, *results])}, images)
    # The program's own results count as images in a folder where the user has marked some of them.
    marked = {
        subfolder
        for subfolder in stores & set(map(subfolder_of, results))
        if any(subfolder + name.removesuffix(".json") in results for name in _record_files(root / subfolder))
    }
    if marked:
        names = list_tree(root, lambda name: subfolder_of(name) in marked).names
        images = {name: stamp for name in names if (stamp := stamp_of(f"{root}/{name}"))}
        skipped.passed_over = [entry for entry in skipped.passed_over if entry.name not in images]
    return TreeListing(images, other_files, sorted(stores), skipped)


def _record_files(folder: Path) -> list[str]:
    store = Store(folder)
    return json_files(store.home / RECORDS) + json_files(store.spare / RECORDS)


def _with_spare_work(root: Path, subfolders: set[str], images: dict[str, Stamp]) -> set[str]:
    """The subfolders with files in the user's data, even if they were emptied or renamed since."""
    found, top = set(), Path(os.path.realpath(root))
    by_inode: dict[int, str] = {}
    for spare, path, inode in spare_origins():
        if Store(path).inode != inode:
            by_inode = by_inode or {Store(root / subfolder).inode: subfolder for subfolder in subfolders}
            # Inodes are used again, so the images must bear it out.
            if (now := by_inode.get(inode)) is not None and _describes(spare, root, now, images):
                Store(root / now).take_over(spare)
        if path.is_relative_to(top):
            found.add("".join(f"{part}/" for part in path.relative_to(top).parts))
    with suppress(OSError):
        places = set(os.listdir(user_folder()))  # noqa: PTH208
        for subfolder in subfolders if places else ():
            store = Store(root / subfolder)
            if store.spare.name in places and (store.waiting_files() or json_files(store.spare / RECORDS)):
                found.add(subfolder)
    return found


def _describes(spare: Path, root: Path, subfolder: str, images: dict[str, Stamp]) -> bool:
    paths = [spare / RECORDS / name for name in json_files(spare / RECORDS)]
    marked = {
        read_record(path, stamp, "").signature.fingerprint for path in paths if (stamp := stamp_of(path))
    }
    here = (content_at(root / name, stamp) for name, stamp in images.items() if name.startswith(subfolder))
    return any(content.fingerprint in marked for content in here)
