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
    "temple": [18, 27, 71, 82],
    "nose (tip|bridge)": [*range(50, 61)],
    "nose side [12]": [22, 23, 51, 52, 53, 57, 58, 59, 61, 66],
    "nose|nostril": [55, *range(61, 71), *range(179, 183)],
    "": [*OUTLINE],
}
# Where a scheme's markers put a point clearly elsewhere than its template does, on the mesh's typical face. These
# were chosen on the first quarter of BioID's and of IMM's images; the benchmark page gives the error on the rest.
_HABITS: dict[str, dict[str, complex]] = {
    "BioID": {
        "right brow, outer end": -0.90 - 0.28j,
        "right temple": -0.96 + 0j,
        "right eye, inner corner": -0.31 + 0.02j,
        "chin": 1.77j,
    },
    "IMM": {
        "right brow, inner": -0.41 - 0.30j,
        "right brow, centre": -0.67 - 0.36j,
        "right brow, outer": -0.81 - 0.34j,
        "right brow, outer end": -0.89 - 0.23j,
        "right nose side 1": -0.14 + 0.10j,
        "right nose side 2": -0.17 + 0.43j,
        "right nose side 4": -0.25 + 0.72j,
    },
}
_HABITS["FGNet"] = _HABITS["BioID"]  # The same people marked both.
_SAME = 0.045  # Templates that put a point of one name closer than this mean the same point.
_NEIGHBOURS = 4
_LOCALITY = 0.02  # The price of using far points, against that of an offset.


@cache
def recipe_for(scheme: Scheme) -> tuple[np.ndarray, np.ndarray]:
    """K×189 weights, of which each row is a mean, and K complex offsets in eye units."""
    mesh_names, typical = built_in_scheme(MESH_POINTS).names, mesh_template()
    habits = _HABITS.get(scheme.name, {})
    weights, offsets = np.zeros((len(scheme), MESH_POINTS)), np.zeros(len(scheme), complex)
    for row, (name, place) in enumerate(zip(scheme.names, as_complex(scheme.template), strict=True)):
        if (habit := habits.get(name.replace("left", "right"))) is not None:
            place = complex(np.sign(place.real) * abs(habit.real), habit.imag)
        elif name in mesh_names and abs(typical[mesh_names.index(name)] - place) < _SAME:
            weights[row, mesh_names.index(name)] = 1
            continue
        part = np.array(next(points for words, points in _PARTS.items() if re.search(words, name)))
        part = part[typical[part].real * place.real > -0.05]  # Not across the face.
        nearest = part[np.argsort(np.abs(typical[part] - place), kind="stable")[:_NEIGHBOURS]]
        steps = typical[nearest] - place
        costs = np.outer(steps, steps.conj()).real + np.diag(_LOCALITY * np.abs(steps) ** 2 + 1e-4)
        shares = np.linalg.solve(costs, np.ones(len(nearest))).clip(0)
        weights[row, nearest] = shares / shares.sum()
        offsets[row] = place - weights[row] @ typical
    return weights, offsets
