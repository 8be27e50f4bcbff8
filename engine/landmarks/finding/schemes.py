"""A built-in scheme's points from the mesh.

Each is a weighted mean of the nearest points of the mesh on the same part of the face. What is left between that
mean and the scheme's template is added as an offset, which turns and scales with the face.
"""

import re
from functools import cache

import numpy as np

from bayeslens.engine.landmarks.finding.mesh import MESH_POINTS, OUTLINE, mesh_template
from bayeslens.engine.landmarks.geometry import as_complex
from bayeslens.engine.landmarks.scheme import Scheme, built_in_scheme

# Parts that move together, by the words in a point's name; the first that matches counts.
_PARTS = {
    "upper lip": [*range(87, 99)],
    "lower lip": [87, 93, *range(99, 109)],
    "mouth corner": [87, 93, 94, 98, 99, 103],
    "upper lid": [*range(18, 28)],
    "lid|eye": [18, 22, 23, 27, *range(28, 34)],
    "brow": [*range(71, 87)],
    "nose (tip|bridge)": [*range(50, 61)],
    "nose side [12]": [22, 23, 51, 52, 53, 57, 58, 59, 61, 66],
    "nose|nostril": [55, *range(61, 71), *range(179, 183)],
    "": [*OUTLINE],
}
_NEIGHBOURS = 4
_LOCALITY = 0.02  # The price of using far points, against that of an offset.


@cache
def recipe_for(scheme: Scheme) -> tuple[np.ndarray, np.ndarray]:
    """K×189 weights, and K complex offsets in eye units."""
    mesh_names, typical = built_in_scheme(MESH_POINTS).names, mesh_template()
    weights, offsets = np.zeros((len(scheme), MESH_POINTS)), np.zeros(len(scheme), complex)
    for row, (name, place) in enumerate(zip(scheme.names, as_complex(scheme.template), strict=True)):
        if name in mesh_names and abs(typical[mesh_names.index(name)] - place) < 0.03:
            weights[row, mesh_names.index(name)] = 1
            continue
        part = np.array(next(points for words, points in _PARTS.items() if re.search(words, name)))
        nearest = part[np.argsort(np.abs(typical[part] - place), kind="stable")[:_NEIGHBOURS]]
        steps = typical[nearest] - place
        costs = np.outer(steps, steps.conj()).real + np.diag(_LOCALITY * np.abs(steps) ** 2 + 1e-4)
        shares = np.linalg.solve(costs, np.ones(len(nearest))).clip(0)
        weights[row, nearest] = shares / shares.sum()
        offsets[row] = place - weights[row] @ typical
    return weights, offsets
