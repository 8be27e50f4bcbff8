"""Checking a stack of faces that a caller has passed."""

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.limits import MAX_SIDE, MAX_VALUES
from bayeslens.engine.faces.resampling import channels_first

_MIN_SIDE = 4  # A face from a coarse sensor may be smaller than any that the program aligns.


def checked_planes(kind: str, images: np.ndarray) -> np.ndarray:
    """N×H×W or N×H×W×3 faces as float32 N×C×H×W. `kind` names them in an error."""
    try:
        stack = np.asarray(images)
    except ValueError:
        raise BayesLensError(f"The {kind} faces differ in size: align them first.") from None
    if stack.dtype.kind not in "biuf" or stack.ndim < 3 or stack.shape[3:] not in ((), (1,), (3,)):
        raise BayesLensError(
            f"The {kind} faces must be numbers, N×H×W or N×H×W×3, not of shape {stack.shape}."
        )
    if not _MIN_SIDE <= min(stack.shape[1:3]) <= max(stack.shape[1:3]) <= MAX_SIDE:
        raise BayesLensError(
            f"The {kind} faces must be aligned crops of {_MIN_SIDE} to {MAX_SIDE} pixels a side, "
            f"not {stack.shape[1]}×{stack.shape[2]}."
        )
    if stack.size > MAX_VALUES:
        raise BayesLensError(f"The {kind} faces hold over {MAX_VALUES:,} values: use fewer or smaller faces.")
    if stack.size and not -1e12 < float(stack.min()) <= float(stack.max()) < 1e12:
        raise BayesLensError(f"The {kind} faces have NaN, infinite or huge values: replace them first.")
    return channels_first(stack)
