"""Telling a folder's people apart: by file name, unless the user has said otherwise."""

import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.sets import MIN_PEOPLE
from bayeslens.engine.landmarks.documents import Document
from bayeslens.engine.landmarks.store import Store

_FILE, _FORMAT, _VERSION = "people.json", "bayeslens-people", 1


def people_from_names(names: Sequence[str]) -> tuple[str, ...]:
    """Guess the person in each file: the leading words of its name, up to the first that varies.

    ``01-2m.jpg`` and ``01-5m.jpg`` are one person, as are ``m-001-03`` and ``m-001-14``, or ``Ann_Lee_1`` and
    ``Ann_Lee_2``. Numbered shots such as ``IMG_0001`` and ``IMG_0002`` are each a person of their own.
    """
    stems = [PurePath(name).stem for name in names]
    guesses = [_leading_words(stem, numbered=False) for stem in stems]
    if len(set(guesses)) < MIN_PEOPLE:
        guesses = [_leading_words(stem, numbered=True) for stem in stems]
    return tuple(guesses if len(set(guesses)) >= MIN_PEOPLE else (stem.casefold() for stem in stems))


def _leading_words(stem: str, *, numbered: bool) -> str:
    """The name up to its first number; with `numbered`, or if too little comes before, including it."""
    match = re.match(r"(\D*)(\d*)", stem.casefold())
    assert match
    words = match[1].strip(" _-.(")
    return match[0] if numbered or len(words) < 2 else words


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
        people[name] = person
    return people


def read_people(folder: Path) -> dict[str, str]:
    """The folder's corrections: a person for each face name."""
    path = Store(folder).find(_FILE)
    if path is None:
        return {}
    root = Document(path).json()
    root.require_version(_FORMAT, _VERSION)
    people = root.get("people")
    return {name: people.get(name).of(str) for name in people.of(dict)}


def write_people(folder: Path, people: Mapping[str, str]) -> str | None:
    """Add to the folder's corrections. Returns a warning if they had to be kept elsewhere."""
    content = {"format": _FORMAT, "version": _VERSION, "people": read_people(folder) | dict(people)}
    return Store(folder).write(_FILE, json.dumps(content, indent=2) + "\n")
