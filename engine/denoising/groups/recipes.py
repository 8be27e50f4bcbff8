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
    #: The pass filters estimate + `feedback` (noisy − estimate), with a prior from the same at `guide_feedback`.
    feedback: float
    guide_feedback: float
    #: τ, as a share of the largest eigenvalue that the noise alone would give a group.
    ridge: float
    #: A component whose prior variance is λ loses the share `removal` τ / (λ + τ) of itself.
    removal: float
    #: How far the estimate moves towards the result of the pass.
    relaxation: float


RECIPES = {
    "fast": (
        Pass(8, 8, 16, 16, 8, 0.701, 0.262, 0.0949, 1.98, 1.45),
        Pass(6, 6, 16, 16, 6, 0.246, 0.422, 0.16, 1.41, 1.06),
    ),
    "default": (
        Pass(8, 8, 32, 32, 8, 0.756, 0.613, 0.209, 1.32, 1.26),
        Pass(8, 7, 32, 32, 7, 0.514, 0.0916, 0.0831, 1.52, 1.43),
        Pass(6, 6, 32, 32, 6, 0.33, 0.0427, 0.0445, 1.81, 1.45),
        Pass(5, 5, 32, 32, 5, 0.253, 0.331, 0.0698, 1.25, 1.05),
    ),
    "best": (
        Pass(10, 8, 32, 40, 7, 0.828, 1.02, 0.184, 1.11, 1.16),
        Pass(8, 8, 32, 40, 6, 0.644, 0.309, 0.088, 1.33, 1.16),
        Pass(7, 8, 32, 40, 6, 0.922, 0.357, 0.219, 1.74, 1.16),
        Pass(7, 7, 32, 40, 5, 0.815, -0.0298, 0.062, 1.39, 1.16),
        Pass(6, 6, 32, 40, 5, 0.417, 0.201, 0.0389, 1.67, 1.16),
        Pass(6, 5, 32, 40, 4, 0.213, 0.22, 0.0321, 2.48, 1.16),
        Pass(5, 5, 32, 40, 4, 0.126, 0.241, 0.031, 1.38, 1.16),
    ),
}
