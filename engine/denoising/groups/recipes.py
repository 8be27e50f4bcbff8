"""What each effort does: a short list of passes.

The constants were fitted by Gauss-Newton on the first seven images of Set12; tests/benchmarks/tune_nonlocal.py
does that.
"""

from typing import NamedTuple


class Pass(NamedTuple):
    #: The patch, in pixels.
    height: int
    width: int
    #: Patches in a group, and the side of the square of positions searched for them. Both are multiples of 8.
    members: int
    window: int
    #: Pixels from one reference patch to the next, at most the patch's shorter side.
    step: int
    #: δ: the pass works on estimate + δ (noisy − estimate).
    feedback: float
    #: τ, as a share of the largest eigenvalue that white noise of δσ would give a group.
    ridge: float
    #: A component of eigenvalue λ loses the share `linear` a + `quadratic` a² of itself, with a = τ / (λ + τ).
    linear: float
    quadratic: float
    #: Above 1, this gives a group's mean patch back the contrast that averaging took from it.
    mean_gain: float
    #: How far the estimate moves towards the result of the pass.
    relaxation: float


RECIPES = {
    "fast": (
        Pass(8, 8, 16, 16, 6, 0.368, 1.5, 1.54, -0.57, 1.29, 1.0),
        Pass(6, 6, 16, 16, 5, 0.212, 1.16, 2.33, -0.95, 1.04, 1.19),
    ),
    "default": (
        Pass(8, 8, 32, 32, 8, 0.59, 0.211, 2.46, -1.1, 1.06, 1.3),
        Pass(8, 7, 32, 32, 7, 0.285, 0.358, 2.82, -1.1, 1.06, 1.53),
        Pass(6, 6, 32, 32, 6, 0.202, 0.625, 3.07, -1.1, 1.06, 1.49),
        Pass(5, 5, 32, 32, 5, 0.156, 0.903, 2.35, -1.1, 1.06, 1.16),
    ),
}
RECIPES["best"] = RECIPES["default"]
