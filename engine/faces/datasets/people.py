"""Telling a folder's people apart: by file name, unless the user has said otherwise."""

import json
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.datasets.sets import MIN_PEOPLE
from bayeslens.engine.landmarks.documents import Document
from bayeslens.engine.landmarks.store.directory import Store

_FILE, _FORMAT, _VERSION = "people.json", "bayeslens-people", 1
_CAMERA_PREFIXES = {"img", "dsc", "dscf", "dscn", "pxl", "image", "photo", "frame", "face"}


def people_from_names(names: Sequence[str]) -> tuple[str, ...]:
    """Guess the person in each file from the start of its name.

    ``01-2m`` and ``01-5m`` are one person, as are ``m-001-03`` and ``m-001-14``, ``Ann_Lee_1`` and ``Ann_Lee_2``,
    or ``ann_smile`` and ``ann_sad``. Shots such as ``IMG_0001`` and ``IMG_0002`` are each a person of their own.
    """
    stems = [PurePath(name).stem.casefold() for name in names]
    endings = Counter(re.split("[ _.-]", stem)[-1] for stem in stems)
    # A last word that recurs, such as "smile", describes the shot; one that does not may be a surname.
    has_shot_words = len(endings) <= len(stems) / 2
    for by_words in (True, False):
        guesses = tuple(_person(stem, by_words, has_shot_words) for stem in stems)
        if len(set(guesses)) >= MIN_PEOPLE:
            return guesses
    return guesses if len(set(guesses)) > 1 else tuple(stems)


def _person(stem: str, by_words: bool, has_shot_words: bool) -> str:
    """The words before the first number if they can be a name, or else the name up to the end of that number."""
    match = re.match(r"(\D*)(\d*)", stem)
    assert match
    words = match[1].strip(" _-.(")
    if not match[2]:
        return re.sub("(?<=.)[ _.-]+[^ _.-]*$", "", stem) if by_words and has_shot_words else stem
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


def read_people(folder: Path) -> dict[str, str]:
    """The folder's corrections: a person for each face name."""
    path = Store(folder).find(_FILE)
    if path is None:
        return {}
    root = Document(path).json()
    root.require_version(_FORMAT, _VERSION)
    people = root.get("people")
    return {name: person for name in people.of(dict) if (person := as_person(people.get(name).of(str)))}


def write_people(folder: Path, people: Mapping[str, str]) -> str | None:
    """Add to the folder's corrections. Returns a warning if they had to be kept elsewhere."""
    content = {"format": _FORMAT, "version": _VERSION, "people": read_people(folder) | dict(people)}
    return Store(folder).write(_FILE, json.dumps(content, indent=2) + "\n")
