"""The faces that a use of the points works on, and what was left out of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.annotation import Annotation, PointState, same_faces
from bayeslens.engine.landmarks.geometry import as_complex
from bayeslens.engine.landmarks.notes import some
from bayeslens.engine.landmarks.scheme import Scheme
from bayeslens.engine.landmarks.store.directory import STORE_NAME
from bayeslens.engine.options import Option
from bayeslens.engine.wording import counted

#: In a store, this file says that the folder's images are crops of faces that are marked elsewhere.
CROPS_FILE = "crops.json"

SUGGESTIONS = Option(
    "suggestions", "Use suggestions", False, "Use suggested points as if they had been accepted."
)
HIDDEN = Option(
    "hidden",
    "Use hidden points",
    True,
    "Use the positions of hidden points. Otherwise they count as missing.",
)
POINT_OPTIONS = (SUGGESTIONS, HIDDEN)

_CAUSES_SHOWN = 5


@dataclass(frozen=True, eq=False)
class MarkedFaces:
    """Faces in one scheme, each with a position for just those points that are to be used.

    `numbers` has each face's place among those of its image, from 1, and `labels` what to call it.
    `notes` has a sentence for everything that was left out on the way here.
    """

    scheme: Scheme
    faces: Sequence[Annotation]
    numbers: Sequence[int]
    labels: Sequence[str]
    notes: tuple[str, ...] = ()
    has_unused_suggestions: bool = False

    @classmethod
    def of(
        cls,
        scheme: Scheme,
        by_image: Mapping[str, Sequence[Annotation]],
        *,
        suggestions: bool = False,
        hidden: bool = True,
    ) -> "MarkedFaces":
        """From each image's faces as they are stored. The keywords are those of `POINT_OPTIONS`."""
        faces, numbers, labels = [], [], []
        unmarked, only_suggested, partly_suggested = list[str](), list[str](), list[str]()
        crops = _crops_among(by_image)
        for image, group in by_image.items():
            if not any(face.located.any() for face in group):
                unmarked.append(image)
            for number, stored in enumerate(() if image in crops else group, 1):
                label = _label(stored, number, len(group))
                face = stored if suggestions else stored.without_suggestions()
                if face is not stored:
                    (partly_suggested if face.located.any() else only_suggested).append(label)
                if not hidden:
                    face = face.with_points(face.states == PointState.HIDDEN, state=PointState.MISSING)
                if face.located.any():
                    faces.append(face)
                    numbers.append(number)
                    labels.append(label)
        notes = (
            *naming(unmarked, "Left out {} with no marked face", "image"),
            *naming(only_suggested, "Left out {} with nothing but suggestions"),
            *naming(partly_suggested, "Suggested points count as missing in {}"),
            *naming(list(crops), "Left out {} from an earlier alignment", "crop"),
        )
        return cls(scheme, faces, numbers, labels, notes, bool(only_suggested or partly_suggested))

    def __len__(self) -> int:
        return len(self.faces)

    @cached_property
    def positions(self) -> np.ndarray:
        """N×K complex positions in each face's pixels, NaN where a point is not to be used."""
        return as_complex(np.reshape([face.points for face in self.faces], (len(self), len(self.scheme), 2)))

    def same_as(self, other: "MarkedFaces") -> bool:
        """Whether they are the same faces, whatever was left out beside them."""
        return (
            (self.scheme, self.numbers) == (other.scheme, other.numbers)
            and same_faces(self.faces, other.faces)
            and all(
                (a.path, a.details) == (b.path, b.details)
                for a, b in zip(self.faces, other.faces, strict=True)
            )
        )

    def row_of(self, image: str, number: int) -> int | None:
        """The row of an image's face, or else of its first."""
        rows = self._rows.get(image, [])
        return next((row for row in rows if self.numbers[row] == number), rows[0] if rows else None)

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        return {self.faces[rows[0]].image: rows for rows in self.by_image()}

    def take(self, rows: Iterable[int]) -> "MarkedFaces":
        rows = list(rows)
        return replace(
            self,
            faces=[self.faces[at] for at in rows],
            numbers=[self.numbers[at] for at in rows],
            labels=[self.labels[at] for at in rows],
        )

    def about(self, chosen: np.ndarray, sentence: str) -> list[str]:
        """`naming` for the faces of which N booleans are true."""
        return naming([self.labels[at] for at in np.flatnonzero(chosen).tolist()], sentence)

    def noting(self, *notes: str) -> "MarkedFaces":
        return replace(self, notes=(*self.notes, *notes))

    def without(self, unfit: np.ndarray, cause: str) -> "MarkedFaces":
        """Less the faces of which N booleans are true, which a note names: "Left out 2 faces <cause>: …"."""
        return self.take(np.flatnonzero(~unfit)).noting(*self.about(unfit, f"Left out {{}} {cause}"))

    def with_images(self) -> "MarkedFaces":
        return self.without(np.array([face.path is None for face in self.faces], bool), "with no image file")

    def by_image(self) -> list[list[int]]:
        """The rows of each image's faces."""
        groups: dict[object, list[int]] = {}
        for row, face in enumerate(self.faces):
            groups.setdefault(face.image or face.path, []).append(row)
        return list(groups.values())

    def require(self, count: int, purpose: str) -> "MarkedFaces":
        """Refuse to go on with fewer faces. `purpose` starts the message, as "An average" does."""
        if len(self) < count:
            need = "a marked face" if count == 1 else f"at least {count} marked faces"
            raise BayesLensError(" ".join([f"{purpose} needs {need}.", *self.notes[-_CAUSES_SHOWN:]]))
        return self


def naming(names: Sequence[str], sentence: str, noun: str = "face") -> list[str]:
    """The sentence with the count in place of "{}", and then the names; or nothing, if there are none."""
    return [f"{sentence.replace('{}', counted(len(names), noun), 1)}: {some(names)}."] if names else []


def _label(face: Annotation, number: int, count: int) -> str:
    name, identity = face.image or "an unnamed image", face.details.identity
    return name if count == 1 else f"{name} ({identity or f'face {number}'})"


def _crops_among(by_image: Mapping[str, Sequence[Annotation]]) -> dict[str, None]:
    """The images that are crops, if there are other faces too: each face would then count twice."""
    holds_crops = cache(lambda folder: (folder / STORE_NAME / CROPS_FILE).exists())
    folders = {
        image: group[0].path.parent
        for image, group in by_image.items()
        if group and group[0].path and any(face.located.any() for face in group)
    }
    crops = {image: None for image, folder in folders.items() if holds_crops(folder)}
    return crops if len(crops) < len(folders) else {}
