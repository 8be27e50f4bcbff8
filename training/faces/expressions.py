"""New shapes of face: other proportions, smiles, open mouths, closed eyes and raised brows."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.landmarks.finding.mesh import mesh_template
from training.faces.head import IRISES, jaw_share

_UPPER_LIDS, _LOWER_LIDS = [19, 20, 21, 24, 25, 26], [28, 29, 30, 31, 32, 33]
_BROWS, _LIPS = list(range(71, 87)), list(range(87, 109))


@dataclass(frozen=True)
class Expression:
    shape: np.ndarray
    smile: float  # What was added to the sitter's own, from 0 to about 1.
    opened: float  # Likewise, in eye units.
    gaze: float  # How far the irises went to the right, in eye units.


def gape_of(shape: np.ndarray) -> float:
    return float((shape[101] - shape[96]).imag)


def random_expression(rng: np.random.Generator, shape: np.ndarray, smiling: bool) -> Expression:
    """From a sitter's 189 positions. One who is `smiling` already gets less added."""
    typical, shape = mesh_template(), shape.copy()
    side = np.sign(typical.real)

    def near(place: complex, reach: float) -> np.ndarray:
        return np.exp(-(np.abs(np.abs(typical.real) + 1j * typical.imag - place) ** 2) / (2 * reach**2))

    smile = rng.uniform(0.1, 1.1) if rng.random() < 0.45 else rng.normal(0, 0.15)
    smile *= 0.3 if smiling else 1
    lopsided = 1 + side * rng.normal(0, 0.2)
    corners = near(0.45 + 1.1j, 0.22) * lopsided * np.minimum(np.abs(typical.real) / 0.3, 1)
    shape += smile * corners * (side * rng.uniform(0.08, 0.19) - 1j * rng.uniform(0.05, 0.14))
    shape += smile * (side * 0.035 - 0.025j) * near(0.3 + 0.68j, 0.1)
    shape[87:99] -= 1j * max(smile, 0) * rng.uniform(0, 0.05)
    shape[_LOWER_LIDS] -= 1j * max(smile, 0) * rng.uniform(0, 0.04)
    # Lips thin with a smile, and with age.
    thinning = np.clip(0.25 * smile + rng.uniform(-0.15, 0.45), -0.15, 0.7)
    shape[88:93] += 1j * thinning * (shape[94:99] - shape[88:93]).imag
    shape[104:109] += 0.8j * thinning * (shape[99:104] - shape[104:109]).imag
    shape[_LIPS] += typical[_LIPS].real * rng.normal(0, 0.07)
    opened = 0.0
    if rng.random() < (0.25 if smiling else 0.65 if smile > 0.3 else 0.3):
        opened = rng.uniform(0.03, 0.2) if rng.random() < 0.75 else rng.uniform(0.2, 0.5)
    shape += 1j * opened * jaw_share(typical)
    # A parted upper lip arches and thins.
    shape[[*range(88, 93), *range(94, 99)]] -= 1j * min(opened, 0.2) * rng.uniform(0, 0.3)
    shape[94:99] -= 1j * min(opened, 0.1) * rng.uniform(0, 0.25)

    closing = rng.uniform(0.3, 0.95) if rng.random() < 0.22 else rng.uniform(-0.2, 0.3)
    fall = 1j * closing * (shape[_LOWER_LIDS] - shape[_UPPER_LIDS]).imag
    shape[_UPPER_LIDS] += 0.85 * fall
    shape[_LOWER_LIDS] -= 0.15 * fall
    gaze = float(np.clip(rng.normal(0, 0.045), -0.1, 0.1)) * (rng.random() < 0.6)
    shape[IRISES] += gaze + 0.35 * fall[1]
    raised = np.clip(rng.normal(0.01, 0.045), -0.05, 0.14)
    shape[_BROWS] -= 1j * (raised + rng.normal(0, 0.05) * (np.abs(typical[_BROWS].real) - 0.55))

    for place, reach in ((1.8j, 0.5), (0.95 + 1.1j, 0.45), (0.6j, 0.25), (1.1j, 0.35), (1.1, 0.35)):
        shape += (
            near(place, reach) * (np.clip(typical.real * 2, -1, 1) * rng.normal() + 1j * rng.normal()) * 0.03
        )
    shape = shape.real + 1j * shape.imag * np.exp(rng.normal(0.01, 0.05))
    return Expression(shape, smile, opened, gaze)
