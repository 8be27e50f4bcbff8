"""`restore_photo`, for arrays."""

import logging

import numpy as np
from numpy.typing import ArrayLike

from bayeslens.engine.errors import BayesLensError, require_number
from bayeslens.engine.faces.photos import PhotoRestorer, find_eyes
from bayeslens.engine.faces.resampling import resampled
from bayeslens.engine.faces.restorer import Restorer
from bayeslens.engine.faces.whole.restoring import require_restorable, restore_in_photo
from bayeslens.engine.images import Image, join_alpha
from bayeslens.engine.jobs import stage

_log = logging.getLogger(__name__)


def restore_photo(
    image: ArrayLike,
    *,
    restorer: Restorer | PhotoRestorer | None = None,
    strength: float = 1,
    enlarge: int = 1,
    denoise_rest: bool = False,
    eyes: ArrayLike | None = None,
) -> np.ndarray:
    """Restore every face in an H×W or H×W×C photo, as floats in its own units and shape. Alpha passes through.

    With no `restorer` the shipped one undoes blur, low resolution, noise and JPEG. Otherwise give what
    `fit_restorer` or `load_restorer` returned. `strength` runs from 0, the photo itself, to 1. `enlarge` is 1, 2
    or 4, and multiplies the height and the width. The rest of the photo is left alone unless `denoise_rest`.

    `eyes` takes the place of finding faces: 2×2 or N×2×2 pixels, x before y and the image-left eye first.
    Where there is no face, or one is left as it is, the reason is logged as a warning.
    """
    photo = Image.from_array(image)
    require_restorable(photo, enlarge)
    require_number("The strength", strength, 0, 1)
    if isinstance(restorer, Restorer):
        restorer = PhotoRestorer(restorer, white=restorer.input_white)
    if not isinstance(restorer, PhotoRestorer | None):
        raise BayesLensError("The restorer must be what fit_restorer or load_restorer returned.")
    with stage(0, 0.2, "Finding faces"):
        pairs = find_eyes(photo, restorer) if eyes is None else _checked_eyes(eyes)
    with stage(0.2, 1):
        restored = restore_in_photo(
            photo, pairs, restorer=restorer, enlarge=enlarge, denoise_rest=denoise_rest
        )
    for note in restored.notes if not pairs else {face.note for face in restored.faces if face.note}:
        _log.warning(note)
    pixels, alpha = restored.after if strength == 1 else restored.at(strength), photo.alpha
    if alpha is not None and enlarge > 1:
        alpha = resampled(alpha[None].astype(np.float32), pixels.shape[:2])[0].clip(alpha.min(), alpha.max())
    pixels = join_alpha(pixels, alpha).astype(pixels.dtype, copy=False)
    return pixels.reshape(*pixels.shape[:2], *photo.shape[2:])


def _checked_eyes(eyes: ArrayLike) -> list[np.ndarray]:
    try:
        pairs = np.array(eyes, float)
    except (TypeError, ValueError):
        pairs = np.empty(1)
    if pairs.size and pairs.shape[-2:] != (2, 2):
        raise BayesLensError("The eyes must be 2×2 or N×2×2 pixels: x and y of each face's two eyes.")
    return list(pairs.reshape(-1, 2, 2))
