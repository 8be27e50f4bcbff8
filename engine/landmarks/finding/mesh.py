"""The mesh: WebMorph's 189 points, which the landmark network places and from which every scheme follows."""

from functools import cache

import numpy as np

from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex
from bayeslens.engine.landmarks.scheme import built_in_scheme

MESH_POINTS = 189
#: The edge of the face, from the image-left temple round the chin.
OUTLINE = (109, 185, 110, 186, 111, *range(125, 134), 114, 188, 113, 187, 112)
# The outline, the corners of the eyes and the mouth, the brows' ends and the nose's base.
_STEADY = (*OUTLINE, 18, 22, 23, 27, 87, 93, 71, 76, 77, 82, 55)
#: Where the centre of a face's frame lies on a typical face, in eye units.
MIDDLE = 0.6j


@cache
def mesh_template() -> np.ndarray:
    """A typical face's 189 complex positions in eye units."""
    return as_complex(built_in_scheme(MESH_POINTS).template)


def frame_of(mesh: np.ndarray) -> EyeFrame:
    """The frame in which a typical face fits these 189 complex positions best, centred on the face's middle.

    Unlike the eyes' own frame, it keeps its size and its hold on the whole face when the head turns.
    """
    typical, actual = mesh_template()[list(_STEADY)] - MIDDLE, mesh[list(_STEADY)]
    centred = typical - typical.mean()
    span = np.vdot(centred, actual) / np.vdot(centred, centred)
    return EyeFrame(complex(actual.mean() - span * typical.mean()), complex(span))
