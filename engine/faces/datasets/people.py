"""Telling a folder's people apart: by subfolder or by file name, unless the user has said otherwise."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PurePath, PurePosixPath

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.limits import MIN_PEOPLE
from bayeslens.engine.landmarks.documents import Document
from bayeslens.engine.landmarks.store.directory import Store, saving_lock

_FILE, _FORMAT, _VERSION = "people.json", "bayeslens-people", 1
_CAMERA_PREFIXES = {"img", "dsc", "dscf", "dscn", "pxl", "image", "photo", "frame", "face"}
# Folders that data sets use for a part of the set, or for a way of posing everyone; and dates.
_NO_PERSON = re.compile(
    r"(train(ing)?|test(ing)?|val(id|idation)?|dev|images?|imgs?|photos?|faces?|data|set|part|batch|session|cam(era)?"
    r"|male|female|men|women|neutral|smil(e|ing)|happy|sad|angry|front(al)?|left|right|profile|indoor|outdoor)"
    r"(set)?[ _-]*\d*|\d{4}-\d\d(-\d\d)?"
)


def guess_people(images: Sequence[str]) -> tuple[str, ...]:
    """The person in each image, given its relative path: by subfolder where those can be people, else by name."""
    return people_from_folders(images) or people_from_names(images)


def people_from_folders(images: Sequence[str]) -> tuple[str, ...] | None:
    """Each image's first folder that is not called ``train``, ``smiling`` or the like, if those make enough people.

    Folders that all the images share do not count, and an image with no such folder goes by its name.
    """
    chains = [
        [
            folder
            for folder in map(as_person, PurePosixPath(image).parts[:-1])
            if not _NO_PERSON.fullmatch(folder)
        ]
        for image in images
    ]
    for depth in range(max(map(len, chains), default=0)):
        folders = ["/".join(chain[: depth + 1]) for chain in chains]
        if len(set(folders) - {""}) >= MIN_PEOPLE:
            return tuple(
                folder or name for folder, name in zip(folders, people_from_names(images), strict=True)
            )
    return None


def people_from_names(names: Sequence[str]) -> tuple[str, ...]:
    """Guess the person in each file from the start of its name.

    ``01-2m`` and ``01-5m`` are one person, as are ``m-001-03`` and ``m-001-14``, ``Ann_Lee_1`` and ``Ann_Lee_2``,
    or ``ann_smile`` and ``ann_sad``. Names such as ``IMG_0001`` and ``IMG_0002`` are each a person of their own.
    """
    stems = [PurePath(name).stem.casefold() for name in names]
    endings = Counter(re.split("[ _.-]", stem)[-1] for stem in stems)
    # A last word that recurs, such as "smile", describes the pose; one that does not may be a surname.
    has_pose_words = len(endings) <= len(stems) / 2
    for by_words in (True, False):
        guesses = tuple(_person(stem, by_words, has_pose_words) for stem in stems)
        if len(set(guesses)) >= MIN_PEOPLE:
            return guesses
    return guesses if len(set(guesses)) > 1 else tuple(stems)


def _person(stem: str, by_words: bool, has_pose_words: bool) -> str:
    """The words before the first number if they can be a name, or else the name up to the end of that number."""
    match = re.match(r"(\D*)(\d*)", stem)
    assert match
    words = match[1].strip(" _-.(")
    if not match[2]:
        return re.sub("(?<=.)[ _.-]+[^ _.-]*$", "", stem) if by_words and has_pose_words else stem
    return words if by_words and len(words) > 1 and words not in _CAMERA_PREFIXES else match[0]


def people_by_pattern(names: Sequence[str], pattern: str) -> dict[str, str]:
    """For each name, what the regular expression's first group matches, or else all of it."""
    try:
        expression = re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise BayesLensError(f"{pattern!r} is no regular expression: {error}.") from error
    people = {}
    for name in names:
        match = expression.search(name)
        if not (person := match and match[min(expression.groups, 1)]):
            raise BayesLensError(f"{pattern!r} finds no person in the name {name}.")
        people[name] = as_person(person)
    return people


def as_person(typed: str) -> str:
    """Case and outer spaces do not make another person."""
    return typed.strip().casefold()


def read_people(root: Path, images: Iterable[str] = ("",)) -> dict[str, str]:
    """The corrections in the stores of these images' folders: a person for each face's name, relative to `root`."""
    people: dict[str, str] = {}
    for folder in dict.fromkeys(image.rpartition("/")[0] for image in images):
        _move_into_folder(Store(root / folder))
        people |= {str(PurePosixPath(folder, name)): person for name, person in _read(root / folder).items()}
    return people


def write_people(root: Path, people: Mapping[str, str]) -> str | None:
    """Add to the corrections, each in its image's own folder. Returns a warning if any had to be kept elsewhere."""
    by_folder: dict[str, dict[str, str]] = defaultdict(dict)
    for name, person in people.items():
        folder, _, file_name = name.rpartition("/")
        by_folder[folder][file_name] = person
    warning = None
    for folder, changes in by_folder.items():
        store = Store(root / folder)
        with saving_lock():
            content = {"format": _FORMAT, "version": _VERSION, "people": _read(root / folder) | changes}
            warning = store.write(_FILE, json.dumps(content, indent=2) + "\n") or warning
    return warning


def _move_into_folder(store: Store) -> None:
    """Corrections made while the folder was read-only belong in it, and no later save may ever take them there."""
    if store.find(_FILE) == store.spare / _FILE:
        with suppress(BayesLensError), saving_lock():
            store.move_into_folder()


def _read(folder: Path) -> dict[str, str]:
    path = Store(folder).find(_FILE)
    if path is None:
        return {}
    root = Document(path).json()
    root.require_version(_FORMAT, _VERSION)
    people = root.get("people")
    return {name: person for name in people.of(dict) if (person := as_person(people.get(name).of(str)))}
