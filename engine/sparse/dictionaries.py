"""Unitary dictionaries for square patches: n×n with an atom in each column, the flat atom first.

Atom u·size + v varies u-th fastest down the patch and v-th fastest across it.
"""

from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.jobs import parallel_map, report, silent

_LEARNING_ROUNDS = 20
# In units of σ: noise alone passes it three times in a thousand.
_LEARNING_THRESHOLD = 3.0
# Patches in one piece of work. It is fixed, so that the sum does not depend on the number of threads.
_LEARNING_CHUNK = 2048
# Loose enough for a dictionary that was stored as float32.
_UNITARY_TOLERANCE = 1e-4


@cache
def dct_dictionary(size: int) -> np.ndarray:
    """The two-dimensional DCT-II for patches of size×size pixels, read-only."""
    atoms = np.cos(np.pi * np.outer(np.arange(size) + 0.5, np.arange(size)) / size)
    return _separable(atoms)


@cache
def wavelet_dictionary(size: int) -> np.ndarray:
    """Haar's basis, coarse to fine. Where a length is odd, its two halves are weighted to stay orthogonal."""
    atoms, spans = [np.ones(size)], [(0, size)]
    for start, stop in spans:
        if stop - start > 1:
            middle, atom = (start + stop) // 2, np.zeros(size)
            atom[start:middle], atom[middle:stop] = stop - middle, start - middle
            atoms.append(atom)
            spans += [(start, middle), (middle, stop)]
    return _separable(np.transpose(atoms))


def learn_dictionary(patches: np.ndarray, sigma: float) -> np.ndarray:
    """Turn the DCT until it describes noisy `patches` (N×n) most sparsely. `sigma` is in the patches' units.

    Each round keeps the coefficients that stand out of the noise, then finds the unitary matrix that best maps
    them back to the patches (orthogonal Procrustes). The flat atom stays.
    """
    start = dct_dictionary(round(patches.shape[1] ** 0.5))
    detail = (patches @ start[:, 1:] / sigma).astype(np.float32)
    chunks = [detail[first : first + _LEARNING_CHUNK] for first in range(0, len(detail), _LEARNING_CHUNK)]
    turn = np.eye(detail.shape[1])

    def correlate(chunk: np.ndarray) -> np.ndarray:
        coefficients = chunk @ turn.astype(np.float32)
        coefficients *= np.abs(coefficients) > _LEARNING_THRESHOLD
        return (chunk.T @ coefficients).astype(np.float64)

    for done in range(_LEARNING_ROUNDS):
        report(done / _LEARNING_ROUNDS)
        with silent():
            # Adding the last turn keeps atoms that nothing uses where they are.
            left, _, right = np.linalg.svd(sum(parallel_map(correlate, chunks)) + turn)
        turn = left @ right
    return np.column_stack([start[:, 0], start[:, 1:] @ turn])


def random_dictionary(atoms: int, rng: np.random.Generator) -> np.ndarray:
    """A random unitary matrix, atoms×atoms."""
    return np.linalg.qr(rng.standard_normal((atoms, atoms)))[0]


def check_dictionary(dictionary: ArrayLike, atoms: int | None = None) -> np.ndarray:
    """The dictionary as float64, if it is square and unitary."""
    matrix = np.asarray(dictionary)
    atoms = atoms or (len(matrix) if matrix.ndim else 1)
    if matrix.dtype.kind not in "uif" or matrix.shape != (atoms, atoms):
        raise BayesLensError(
            f"The dictionary must be {atoms}×{atoms} real numbers, not of shape {matrix.shape}."
        )
    if not np.abs(matrix.T @ matrix - np.eye(atoms)).max() < _UNITARY_TOLERANCE:
        raise BayesLensError("The dictionary must be unitary: its columns orthogonal and of length 1.")
    return matrix.astype(np.float64, copy=False)


def _separable(atoms: np.ndarray) -> np.ndarray:
    """The dictionary for patches that uses the columns of `atoms` both down and across."""
    unit = atoms / np.linalg.norm(atoms, axis=0)
    dictionary = np.kron(unit, unit)
    dictionary.flags.writeable = False
    return dictionary
