"""Sets of aligned faces, and telling their people apart."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.resampling import from_planes, to_planes, with_channels
from bayeslens.engine.landmarks.scheme import Scheme

MIN_PEOPLE = 3
SHARES = (0.5, 0.35)


@dataclass(frozen=True, eq=False)
class FaceSet:
    """Aligned faces: `images` N×H×W or N×H×W×3, float32 from 0 to 255; `points` N×K×2, NaN where missing."""

    images: np.ndarray
    points: np.ndarray
    names: tuple[str, ...]
    subjects: tuple[str, ...]
    scheme: Scheme
    synthetic: bool = False
    white: float = 255.0  # In the files' own units.
    unmarked: tuple[str, ...] = ()  # Files that were left out for want of landmarks.
    problems: tuple[str, ...] = ()  # One sentence for each other file or face that was left out.

    def __len__(self) -> int:
        return len(self.images)

    @property
    def people(self) -> int:
        return len(set(self.subjects))

    def take(self, indices: Sequence[int] | np.ndarray) -> "FaceSet":
        return replace(
            self,
            images=self.images[indices],
            points=self.points[indices],
            names=tuple(self.names[index] for index in indices),
            subjects=tuple(self.subjects[index] for index in indices),
        )

    def grey(self) -> "FaceSet":
        return replace(self, images=from_planes(with_channels(to_planes(self.images), 1)))

    def regrouped(self, people: Mapping[str, str]) -> "FaceSet":
        """The same faces, with the person corrected for each name in `people`."""
        pairs = zip(self.names, self.subjects, strict=True)
        return replace(self, subjects=tuple(people.get(name, subject) for name, subject in pairs))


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


def split_by_person(
    subjects: Sequence[str], shares: tuple[float, float] = SHARES, seed: int = 0
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Indices of the clean, the degraded and the test faces. `shares` are of people, for the first two."""
    people = np.random.default_rng(seed).permutation(np.unique(subjects))
    if len(people) <= 2 * MIN_PEOPLE:
        raise BayesLensError(
            f"An experiment needs at least {2 * MIN_PEOPLE + 1} people, and there are {len(people)}: "
            "mark more faces, or correct who is who."
        )
    if min(shares) <= 0 or not sum(shares) < 1:
        raise BayesLensError(
            "The clean and degraded shares must be positive and leave some people to test on."
        )
    first = int(np.clip(round(shares[0] * len(people)), MIN_PEOPLE, len(people) - MIN_PEOPLE - 1))
    second = int(np.clip(round(sum(shares) * len(people)), first + MIN_PEOPLE, len(people) - 1))
    clean, degraded, test = (
        np.flatnonzero(np.isin(subjects, part)) for part in np.split(people, (first, second))
    )
    return clean, degraded, test
