"""Even spacing along the edge of the face."""

import numpy as np

from bayeslens.engine.landmarks.finding.mesh import OUTLINE, mesh_template

_CHIN = len(OUTLINE) // 2
_EVENNESS = 0.8  # The network's own spacing says a little. Chosen on the IMM and group sets.


def with_even_outline(mesh: np.ndarray) -> np.ndarray:
    """189 complex positions, with those from each temple to the chin spaced as on a typical face.

    An edge looks the same all along, so the network knows where the jaw is far better than where on it a point is.
    Most schemes space their points evenly there.
    """
    outline, evened = mesh[list(OUTLINE)], mesh.copy()
    actual, typical = _distances_along(outline), _distances_along(mesh_template()[list(OUTLINE)])
    anchors = [0, _CHIN, -1]
    wanted = np.interp(typical, typical[anchors], actual[anchors])
    evened[list(OUTLINE)] = _on_curve(outline, actual, actual + _EVENNESS * (wanted - actual))
    return evened


def _distances_along(line: np.ndarray) -> np.ndarray:
    return np.cumsum(np.abs(np.diff(line, prepend=line[0])) + 1e-9)


def _on_curve(points: np.ndarray, distances: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A cubic through the points, since straight lines would cut the jaw's corner. SciPy's is slow to import."""
    at = np.searchsorted(distances, wanted).clip(1, len(points) - 1)
    length, slopes = distances[at] - distances[at - 1], np.gradient(points, distances)
    share, chord = (wanted - distances[at - 1]) / length, points[at] - points[at - 1]
    bulge = (1 - share) * (slopes[at - 1] * length - chord) - share * (slopes[at] * length - chord)
    return points[at - 1] + share * chord + share * (1 - share) * bulge
