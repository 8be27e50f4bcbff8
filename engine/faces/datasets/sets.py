"""Sets of aligned faces, and splitting them by person."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.limits import MIN_PEOPLE
from bayeslens.engine.faces.resampling import channels_first, channels_last, with_channels
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.wording import counted

SHARES = (0.5, 0.35)


@dataclass(frozen=True, eq=False)
class FaceInPhoto:
    """A face in the file `image`, a relative path with "/" below `root`. Without `eyes` it is yet to be found."""

    root: Path
    image: str
    eyes: np.ndarray | None = None
    number: int = 1  # Among the marked faces of that photo.
    #: The user has just said where the eyes are, or that they are to be found, so no saved correction applies.
    eyes_are_final: bool = False

    @property
    def path(self) -> Path:
        return self.root / self.image

    @property
    def name(self) -> str:
        return self.image + self.suffix

    @property
    def suffix(self) -> str:
        """What tells it from the first face of its photo."""
        return f" #{self.number}" if self.number > 1 else ""


@dataclass(frozen=True, eq=False)
class FaceSet:
    """Aligned faces: `images` N×H×W or N×H×W×3, float32 from 0 to 255; `points` N×K×2, NaN where missing."""

    images: np.ndarray
    points: np.ndarray
    names: tuple[str, ...]
    subjects: tuple[str, ...]
    scheme: Scheme
    synthetic: bool = False
    sources: tuple[FaceInPhoto, ...] = ()  # One a face, if the set came from files.
    white: float = 255.0  # In the files' own units.
    unmarked: tuple[str, ...] = ()  # Files whose landmarks are unfinished, or absent and not found.
    spare: tuple[str, ...] = ()  # Files without landmarks that were not searched, there being enough others.
    problems: tuple[str, ...] = ()  # One sentence for each other file or face that was left out.

    def __len__(self) -> int:
        return len(self.images)

    @property
    def people(self) -> int:
        return len(set(self.subjects))

    def summary(self) -> str:
        faces = counted(len(self), "synthetic face" if self.synthetic else "face")
        parts = [f"{faces} of {counted(self.people, 'person', 'people')}"]
        if found := sum(source.eyes is None for source in self.sources):
            parts.append("found without marks" if found == len(self) else f"{found:,} found without marks")
        if self.unmarked:
            parts.append(f"{counted(len(self.unmarked), 'photo')} still to mark")
        if self.spare:
            parts.append(f"{counted(len(self.spare), 'more photo')} not needed")
        return f"{'; '.join(parts)}."

    def take(self, indices: Sequence[int] | np.ndarray) -> "FaceSet":
        return replace(
            self,
            images=self.images[indices],
            points=self.points[indices],
            names=tuple(self.names[index] for index in indices),
            subjects=tuple(self.subjects[index] for index in indices),
            sources=tuple(self.sources[index] for index in indices if self.sources),
        )

    def grey(self) -> "FaceSet":
        return replace(self, images=channels_last(with_channels(channels_first(self.images), 1)))

    def regrouped(self, people: Mapping[str, str]) -> "FaceSet":
        """The same faces, with the person corrected for each name in `people`."""
        pairs = zip(self.names, self.subjects, strict=True)
        return replace(self, subjects=tuple(people.get(name, subject) for name, subject in pairs))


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
