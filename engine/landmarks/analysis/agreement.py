"""How well two people's marks of the same images agree, by point and by face."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.landmarks.analysis.marked import MarkedFaces, naming
from bayeslens.engine.landmarks.analysis.measuring import Table, cells, face_columns
from bayeslens.engine.landmarks.analysis.pairing import (
    enlargement,
    paired_faces,
    paired_images,
    paired_points,
    radius,
)
from bayeslens.engine.landmarks.analysis.procrustes import FEWEST_POINTS, best_fits, mean_shape
from bayeslens.engine.landmarks.geometry import as_complex, as_pairs, usable_eyes
from bayeslens.engine.landmarks.missing import estimated_eye_centres
from bayeslens.engine.landmarks.notes import FailureNote
from bayeslens.engine.wording import counted

_IDENTICAL = 0.01  # Pixels. Two people do not click so alike, but two exports of one set differ by less.
_FEWEST_FOR_REPEATABILITY = 3


@dataclass(frozen=True, eq=False)
class Agreement:
    """n faces that both people marked, at the k `points` of `marked.scheme` that both schemes have.

    `marked` has the first person's faces, and the notes. `first` and `second` are n×k complex positions on the
    first person's images, NaN where missing. `spans` has each face's unit of error as a step in pixels: from
    eye to eye, or its radius where `unit` says so.
    """

    marked: MarkedFaces
    points: list[int]
    first: np.ndarray
    second: np.ndarray
    spans: np.ndarray
    unit: str

    @property
    def names(self) -> list[str]:
        return [self.marked.scheme.names[at] for at in self.points]

    @cached_property
    def offsets(self) -> np.ndarray:
        """n×k complex steps from the first's point to the second's, in per cent of `unit`, with the face upright."""
        return 100 * (self.second - self.first) / self.spans[:, None]

    @cached_property
    def errors(self) -> np.ndarray:
        """n×k distances, in per cent of `unit`."""
        return np.abs(self.offsets)

    @cached_property
    def pixel_errors(self) -> np.ndarray:
        return np.abs(self.second - self.first)

    @cached_property
    def face_errors(self) -> np.ndarray:
        return _mean(self.errors, 1)

    @cached_property
    def point_errors(self) -> np.ndarray:
        return _mean(self.errors, 0)

    @property
    def point_biases(self) -> np.ndarray:
        """k mean `offsets`: the part of a point's error that is the same in every face."""
        return _mean(self.offsets, 0)

    @property
    def worst_faces(self) -> list[int]:
        return np.argsort(-self.face_errors, kind="stable").tolist()

    @property
    def worst_points(self) -> list[int]:
        """Points that were never compared come last."""
        return np.argsort(-self.point_errors, kind="stable").tolist()

    def worst_point_of(self, row: int) -> int:
        return self._worst_in_faces[row]

    @cached_property
    def _worst_in_faces(self) -> list[int]:
        return np.nanargmax(self.errors, axis=1).tolist()

    @cached_property
    def repeatability(self) -> float | None:
        """The share of the variance in shape that lies between faces, and not between the two people.

        It is the intraclass correlation of a one-way Procrustes ANOVA on the faces that have every point.
        """
        compared = ~np.isnan(self.errors)
        columns = compared.any(axis=0)
        whole = compared[:, columns].all(axis=1) & (np.minimum(radius(self.first), radius(self.second)) > 0)
        if whole.sum() < _FEWEST_FOR_REPEATABILITY or columns.sum() < FEWEST_POINTS:
            return None
        both = np.concatenate([one[whole][:, columns] for one in (self.first, self.second)])
        factor, offset = best_fits(both, mean_shape(both))
        first, second = np.split(both * factor + offset, 2)
        between = 2 * np.var((first + second) / 2, axis=0, ddof=1).sum()
        within = np.mean(np.abs(first - second) ** 2, axis=0).sum() / 2
        return float((between - within) / (between + within)) if between + within > 1e-20 else None

    @cached_property
    def summary(self) -> str:
        errors = self.errors[~np.isnan(self.errors)]
        text = (
            f"{counted(len(self.marked), 'face')} and {counted(int(np.isfinite(self.point_errors).sum()), 'point')} "
            f"were compared. The mean error is {errors.mean():.2f}% of the {self.unit} "
            f"({np.nanmean(self.pixel_errors):.2f} pixels), and the median {np.median(errors):.2f}%."
        )
        return (
            text
            if self.repeatability is None
            else f"{text} The repeatability of shape is {self.repeatability:.3f}."
        )

    def by_face(self) -> Table:
        """The worst first."""
        rows = self.worst_faces
        columns = face_columns(self.marked.take(rows)) | _error_columns(
            self.errors[rows], self.pixel_errors[rows], "points"
        )
        columns["worst_point"] = [self.names[self.worst_point_of(row)] for row in rows]
        return Table(columns, self.marked.notes)

    def by_point(self) -> Table:
        """The worst first."""
        order = self.worst_points
        columns: dict[str, list[object]] = {"point": [self.names[at] for at in order]}
        columns |= _error_columns(self.errors.T[order], self.pixel_errors.T[order], "faces")
        biases = self.point_biases[order]
        columns |= {"bias_rightward_percent": cells(biases.real), "bias_downward_percent": cells(biases.imag)}
        return Table(columns, self.marked.notes)

    def by_mark(self) -> Table:
        """A row for each point of each face, the worst first."""
        order = np.argsort(-self.errors, axis=None, kind="stable")[: np.isfinite(self.errors).sum()]
        rows, points = np.unravel_index(order, self.errors.shape)
        offsets, names = self.offsets[rows, points], self.names
        columns = face_columns(self.marked.take(rows.tolist())) | {
            "point": [names[at] for at in points],
            "error_percent": cells(np.abs(offsets)),
            "error_pixels": cells(self.pixel_errors[rows, points]),
            "rightward_percent": cells(offsets.real),
            "downward_percent": cells(offsets.imag),
        }
        return Table(columns, self.marked.notes)


def compare_marks(first: MarkedFaces, second: MarkedFaces, *, first_is_part: bool = False) -> Agreement:
    """Faces are paired by where they lie, and points by name. Notes name whatever has no partner.

    With `first_is_part`, the first set is a choice of images, and the second's other images are not named.
    """
    first, second = (
        one.require(1, f"The {which} set") for one, which in ((first, "first"), (second, "second"))
    )
    own, other, notes = paired_points(first.scheme, second.scheme)
    theirs, pairs = second.positions.copy(), []
    resized, reshaped, unpaired = list[str](), list[str](), np.full(len(second), not first_is_part)
    for rows, partners in paired_images(first, second):
        unpaired[partners] = True
        factor = enlargement(first.faces[rows[0]], second.faces[partners[0]])
        if factor != 1 + 1j:
            (reshaped if factor is None else resized).append(first.faces[rows[0]].image)
        if factor is not None:
            theirs[partners] = as_complex(
                (as_pairs(theirs[partners]) + 0.5) * (factor.real, factor.imag) - 0.5
            )
            found = paired_faces(first.positions[np.ix_(rows, own)], theirs[np.ix_(partners, other)])
            pairs += [(rows[at], partners[partner]) for at, partner in found]
    rows, partners = np.array(sorted(pairs), int).reshape(-1, 2).T
    unpaired[partners] = False
    notes = [
        *(_of_set("First", note) for note in first.notes),
        *(_of_set("Second", note) for note in second.notes),
        *notes,
        *naming(sorted(resized), "The second set's points were scaled for {} of another size", "image"),
        *naming(sorted(reshaped), "Left out {} whose two copies differ in shape", "image"),
        *first.about(~np.isin(np.arange(len(first)), rows), "Left out {} that only the first set has"),
        *second.about(unpaired, "Left out {} that only the second set has"),
    ]
    if not pairs:
        raise BayesLensError(" ".join(["The two sets have no face in common.", *notes[-3:]]))
    mine, yours = first.positions[np.ix_(rows, own)], theirs[np.ix_(partners, other)]
    spans, unit = _spans((first, first.positions, rows), (second, theirs, partners)), "eye distance"
    if np.isnan(spans).any():
        spans, unit = np.maximum((radius(mine) + radius(yours)) / 2, 1).astype(complex), "face's radius"
    marked = first.take(rows.tolist())
    notes += marked.about(
        (np.isnan(mine) != np.isnan(yours)).any(axis=1), "Some points have a position in only one set for {}"
    )
    notes += marked.about(
        ~(np.abs(mine - yours) > _IDENTICAL).any(axis=1), "The two sets are identical, as if copied, for {}"
    )
    return Agreement(replace(marked, notes=tuple(notes)), own, mine, yours, spans, unit)


def _of_set(which: str, note: str) -> str:
    return (FailureNote if isinstance(note, FailureNote) else str)(f"{which} set: {note}")


def _spans(*sets: tuple[MarkedFaces, np.ndarray, np.ndarray]) -> np.ndarray:
    """The step from eye to eye: as long as the two sets have it on average, so that their order does not matter."""
    steps = np.full((2, len(sets[0][2])), complex(np.nan, np.nan))
    for step, (marked, positions, rows) in zip(steps, sets, strict=True):
        if marked.scheme.eyes:
            eyes = estimated_eye_centres(as_pairs(positions), marked.scheme)[rows]
            usable = usable_eyes(eyes)
            step[usable] = np.diff(as_complex(eyes[usable]), axis=1)[:, 0]
    return _mean(np.abs(steps), 0) * np.exp(1j * np.angle(np.where(np.isnan(steps[0]), steps[1], steps[0])))


def _mean(values: np.ndarray, axis: int) -> np.ndarray:
    """`np.nanmean` without its warning where all are NaN."""
    with np.errstate(invalid="ignore"):
        return np.nansum(values, axis=axis) / (~np.isnan(values)).sum(axis=axis)


def _error_columns(
    errors: np.ndarray, pixel_errors: np.ndarray, counted_things: str
) -> dict[str, list[object]]:
    return {
        counted_things: (~np.isnan(errors)).sum(axis=1).tolist(),
        "mean_error_percent": cells(_mean(errors, 1)),
        "mean_error_pixels": cells(_mean(pixel_errors, 1)),
        "largest_error_percent": cells(np.fmax.reduce(errors, axis=1)),
    }
