"""How suggestions go wrong together, which says what a correction implies and which point is least certain.

An error is measured in units of its point's spread. Before any face is finished the errors are taken to be a
sum of smooth fields; the errors on the finished faces then take their place.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import scipy

from bayeslens.engine.landmarks.geometry import as_complex, as_pairs
from bayeslens.engine.landmarks.learning.shape import find_twins, matern, stacked, unstacked
from bayeslens.engine.landmarks.scheme import Scheme

# Each field's share of the variance and its range in eye units. They were fitted by likelihood to the errors on
# the BioID, IMM and group sets, and then like the rest tuned for the fewest drags of a simulated user.
_WIDE = 0.05, 0.65
_NEAR = 0.2, 0.11
_ON_LINE = 0.22, 0.25
_ALONG_LINE = 0.3, 0.17  # Points slide along their line together, since an edge looks the same all along.
_OWN = 0.11
_PRIOR_FACES = 24  # The fields count as much as this many faces.
_SCALE_FACES = 1  # The spreads' overall size counts as much as this many.
_LEARNED_RANGE = 0.4  # Few faces show chance links between points further apart than this.
# No click is exact, and people correct the outliers, which say less about their neighbours than other points do.
_CLICK_NOISE = 0.2  # As a share of the point's variance.
_MAX_FIXED = 200  # This bounds the time for schemes of thousands of points.


@dataclass(frozen=True)
class ErrorModel:
    """Vectors and matrices list all x and then all y, in eye units.

    `typical` is the K complex positions of a usual face, `tangents` the unit direction of each point's line or 0,
    and `parts` a number that points share if lines join them. `seen` is R×2K, and its Gram matrix is the sum of
    the products of `face_count` faces' errors. `scale` multiplies the fields' variance.
    """

    typical: np.ndarray
    tangents: np.ndarray
    parts: np.ndarray
    seen: np.ndarray
    face_count: int = 0
    scale: float = 1.0

    @classmethod
    def of(cls, scheme: Scheme, typical: np.ndarray) -> "ErrorModel":
        count, tangents = len(scheme), np.zeros(len(scheme), complex)
        for line in sorted(scheme.lines, key=len):
            if len(set(line)) > 1:
                steps = np.nan_to_num(np.gradient(typical[list(line)]))
                tangents[list(line)] = steps / np.maximum(np.abs(steps), 1e-9)
        first, second = np.array(scheme.links, int).reshape(-1, 2).T
        graph = scipy.sparse.coo_array((np.ones(len(first)), (first, second)), (count, count))
        parts = scipy.sparse.csgraph.connected_components(graph, directed=False)[1]
        return cls(typical, tangents, parts, np.zeros((0, 2 * count)))

    @cached_property
    def twins(self) -> np.ndarray:
        return find_twins(self.typical)

    def having_seen(self, errors: np.ndarray) -> "ErrorModel":
        """After N×K complex errors in units of their spreads, NaN where unknown. Mirror images count too."""
        known = ~np.isnan(errors)
        if not known.any():
            return self
        count, errors = len(errors), np.nan_to_num(errors)
        usual = self.variances()[known.nonzero()[1]].mean()
        measured = (np.abs(errors[known]) ** 2).mean() / usual
        scale = (_SCALE_FACES + count * measured) / (_SCALE_FACES + count)
        mirrored = np.where(self.twins >= 0, -errors[:, self.twins].conj(), errors)
        seen = stacked(np.vstack([errors, mirrored])) / np.sqrt(2)
        return replace(self, seen=seen, face_count=count, scale=float(scale))

    def fields(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """The covariance between two sets of points that is assumed before any face is finished."""
        distance = self._distance(rows, columns)
        joined = self.parts[rows, None] == self.parts[columns]
        wide, near, on_line, along = (
            share * matern(distance / reach) for share, reach in (_WIDE, _NEAR, _ON_LINE, _ALONG_LINE)
        )
        alike = wide + near + on_line * joined + _OWN * (rows[:, None] == columns)
        sliding = np.outer(stacked(self.tangents[rows]), stacked(self.tangents[columns]))
        return np.kron(np.eye(2), alike) + sliding * np.tile(along * joined, (2, 2))

    def covariance(self, rows: np.ndarray, columns: np.ndarray, spreads: np.ndarray) -> np.ndarray:
        """Between two sets of points, for a face whose K points have these spreads."""
        count, total = len(self.typical), self.fields(rows, columns) * (self.scale * _PRIOR_FACES)
        if self.face_count:
            learned = (
                self.seen[:, np.r_[rows, rows + count]].T @ self.seen[:, np.r_[columns, columns + count]]
            )
            total += learned * np.tile(matern(self._distance(rows, columns) / _LEARNED_RANGE), (2, 2))
        sizes = np.outer(np.tile(spreads[rows], 2), np.tile(spreads[columns], 2))
        return total * sizes / (_PRIOR_FACES + self.face_count)

    def variances(self) -> np.ndarray:
        """The expected squared error of each of the K points, for spreads of 1."""
        fields = 2 * (_WIDE[0] + _NEAR[0] + _ON_LINE[0] + _OWN) + _ALONG_LINE[0] * np.abs(self.tangents) ** 2
        learned = (self.seen**2).sum(axis=0).reshape(2, -1).sum(axis=0)
        return (fields * self.scale * _PRIOR_FACES + learned) / (_PRIOR_FACES + self.face_count)

    def pull(
        self, points: np.ndarray, turn: complex, spreads: np.ndarray, fixed: np.ndarray, targets: np.ndarray
    ) -> np.ndarray:
        """K×2 `points` after those at the indices `fixed` have gone to `targets`, and drawn the rest along.

        `turn` is the span of the face's frame, of which only the direction matters.
        """
        shifts = (as_complex(targets) - as_complex(points[fixed])) / turn
        usable = np.flatnonzero(~np.isnan(shifts))
        usable = usable[np.argsort(-np.abs(shifts[usable]), kind="stable")[:_MAX_FIXED]]
        result = points.copy()
        if len(usable):
            links, among = self._given(fixed[usable], spreads)
            result += as_pairs(unstacked(links @ np.linalg.solve(among, stacked(shifts[usable]))) * turn)
        result[fixed] = targets
        return result

    def doubts(self, spreads: np.ndarray, fixed: np.ndarray) -> np.ndarray:
        """The RMS error to expect of each point, in the units of `spreads`, once those at `fixed` are settled."""
        variances = self.variances() * spreads**2
        if len(fixed):
            links, among = self._given(fixed[:: len(fixed) // _MAX_FIXED + 1], spreads)
            explained = (links * np.linalg.solve(among, links.T).T).sum(axis=1)
            variances -= explained.reshape(2, -1).sum(axis=0)
        return np.sqrt(np.maximum(variances, 0))

    def _given(self, fixed: np.ndarray, spreads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The covariance of all points with these, and of clicks on these with each other."""
        links = self.covariance(np.arange(len(spreads)), fixed, spreads)
        among = links[np.r_[fixed, fixed + len(spreads)]]
        return links, among + np.diag(_CLICK_NOISE * np.diag(among) + 1e-12)

    def _distance(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        distance = np.nan_to_num(np.abs(self.typical[rows, None] - self.typical[columns]), nan=1e3)
        return distance * (rows[:, None] != columns)
