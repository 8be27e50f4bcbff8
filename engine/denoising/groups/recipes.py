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
        Pass(8, 8, 16, 16, 8, 1.07, 0.28, 0.156, 2.07, 1.05),
        Pass(8, 8, 16, 16, 8, 0.393, 0.549, 0.171, 1.53, 1.01),
    ),
    "default": (
        Pass(8, 8, 32, 24, 8, 0.612, 0.705, 0.292, 1.43, 1.07),
        Pass(8, 7, 32, 24, 7, 0.746, 0.0543, 0.0975, 1.29, 1.65),
        Pass(6, 6, 32, 40, 6, 0.403, 0.183, 0.0593, 1.76, 1.41),
        Pass(5, 5, 32, 40, 5, 0.175, 0.37, 0.0596, 1.41, 1.0),
    ),
    "best": (
        Pass(10, 8, 32, 32, 8, 0.933, 1.12, 0.158, 1.02, 1.35),
        Pass(8, 8, 32, 32, 7, 0.673, 0.363, 0.0641, 1.16, 1.06),
        Pass(7, 8, 32, 40, 6, 0.942, 0.611, 0.493, 1.71, 1.09),
        Pass(7, 7, 40, 48, 6, 1.13, 0.191, 0.085, 1.45, 1.3),
        Pass(6, 6, 40, 56, 5, 0.39, 0.371, 0.0603, 1.9, 1.3),
        Pass(6, 5, 48, 56, 5, 0.182, 0.0696, 0.0427, 2.39, 1.2),
        Pass(5, 5, 48, 56, 4, 0.226, 0.311, 0.0174, 1.37, 0.998),
    ),
}

#: A network that follows makes up for a smaller search in the last passes, which take most of the time.
BEFORE_NETWORK = RECIPES | {
    "best": tuple(each._replace(window=min(each.window, 48)) for each in RECIPES["best"])
}

#: The passes that follow the network for real noise. It has left little, so they shrink gently. These and the next
#: were fitted by Gauss-Newton too, on the five `cc` crops of the benchmark, every third `polyu` crop, and six Kodak
#: photos with simulated noise, whose sharp truth holds the smoothing in check.
AFTER_NETWORK = {
    "fast": (Pass(8, 8, 16, 16, 8, 0.21, 0.458, 0.0365, 0.949, 1.2),),
    "default": (Pass(8, 8, 16, 40, 8, 0.21, 0.458, 0.0365, 0.949, 1.2),),
    "best": (
        Pass(8, 8, 32, 48, 6, 0.226, 0.662, 0.0235, 1.12, 1),
        Pass(8, 8, 32, 48, 6, 0.0984, 0.105, 0.0211, 0.787, 1),
    ),
}
#: Then come one pass at half the size and one at a quarter.
AGAINST_BLOTCHES = (
    Pass(8, 8, 16, 40, 8, 0, 0, 0.00161, 0.957, 1),
    Pass(8, 8, 16, 24, 8, 0, 0, 0.000662, 1.16, 1),
)
