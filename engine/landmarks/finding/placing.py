"""Placing the mesh on one face with the landmark network."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import expit, logit

from bayeslens.engine.landmarks.finding.mesh import MESH_POINTS, frame_of
from bayeslens.engine.landmarks.finding.pyramid import Pyramid
from bayeslens.engine.landmarks.geometry import EyeFrame, as_complex
from bayeslens.engine.landmarks.scheme import built_in_scheme
from bayeslens.engine.networks import run_network

#: The network's view has `SIDE` pixels, with `RESOLUTION` of them to an eye distance.
SIDE, RESOLUTION = 112, 32
_SETTLED = 0.12  # A frame that moves less than this, in eye distances, showed the whole face.
_MOST_MOVES = 3
# On a thing that only resembles a face, the network cannot tell where the eyes and lips are. So the expected error
# there, in eye distances, must stay under a limit. Badly blurred faces come near the higher one, which holds where
# the network is otherwise as sure as the higher logit. In 165 pictures without faces, no logit was over 3.
_EYES_AND_LIPS = [*range(18, 34), *range(87, 109)]
_SURE, _VAGUE, _VAGUE_WIDTH = (3, 5), (0.07, 0.1), 0.007

#: From N×1×SIDE×SIDE views to N×190×3: each point's x, y and log of its error in eye units, then the logit of a face.
Network = Callable[[np.ndarray], np.ndarray]
_shipped = partial(run_network, "face-points")


@dataclass(frozen=True)
class Placement:
    mesh: np.ndarray  # 189 complex positions, in pixels.
    spread: np.ndarray
    score: float


def place(
    pyramid: Pyramid, frame: EyeFrame, give_up_below: float = 0, network: Network = _shipped
) -> Placement:
    """Follow the face from a rough frame, and end with the mean of a plain and a mirrored look at it."""
    for _ in range(_MOST_MOVES):
        plain = _look(pyramid, frame, network, mirrored=False)
        before, frame = frame, frame_of(plain.mesh)
        if plain.score < give_up_below:
            return plain
        if abs(frame.centre - before.centre) + abs(frame.span - before.span) < _SETTLED * abs(frame.span):
            break
    mirrored = _look(pyramid, frame, network, mirrored=True)
    spread = np.hypot((plain.spread + mirrored.spread) / 2, np.abs(plain.mesh - mirrored.mesh) / 2)
    sureness = (plain.score + mirrored.score) / 2
    limit = np.interp(logit(sureness), _SURE, _VAGUE)
    clarity = expit((limit - spread[_EYES_AND_LIPS].mean() / abs(frame.span)) / _VAGUE_WIDTH)
    score = min(sureness, float(clarity))
    return Placement((plain.mesh + mirrored.mesh) / 2, spread, score)


def _look(pyramid: Pyramid, frame: EyeFrame, network: Network, mirrored: bool) -> Placement:
    view = pyramid.view(frame, SIDE, RESOLUTION)
    output = network((view[:, ::-1] if mirrored else view)[None, None])[0]
    points = output[built_in_scheme(MESH_POINTS).mirror_order] * [-1, 1, 1] if mirrored else output[:-1]
    return Placement(
        frame.centre + frame.span * as_complex(points[:, :2]),
        abs(frame.span) * np.exp(points[:, 2], dtype=float),
        float(expit(output[-1, 0])),
    )
