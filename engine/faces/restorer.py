"""A fitted restorer of aligned faces, whatever its method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.faces.blind.assistant import Assistant
from bayeslens.engine.faces.blind.surroundings import Surroundings, restore_alone
from bayeslens.engine.faces.familiarity import Signature
from bayeslens.engine.faces.resampling import channels_last, has_colour, to_levels, with_channels
from bayeslens.engine.faces.stacks import checked_planes
from bayeslens.engine.jobs import in_stages, parallel_map, stage

ASKED_FOR = "It was asked for."
CAVEAT = "A restored face is an estimate, and no evidence of identity."
_BATCH = 256


class Model(Protocol):
    """What a method has learned."""

    def predict(self, planes: np.ndarray) -> np.ndarray:
        """N×C×H×W degraded faces to faces with the clean set's size and channels. Both run from 0 to 255."""


@dataclass(frozen=True)
class Verdict:
    """How a learned camera fared in its check."""

    passed: bool
    reason: str  # A sentence.
    likeness: float  # The correlation of the real and the simulated mean face.
    simulated_transfer: float  # How well landmarks are predicted in simulated faces, as a correlation.
    real_transfer: float  # The same in real faces, by the regressor that was trained on simulated ones.


@dataclass(frozen=True, eq=False)
class Restorer:
    """`method` is the one in use, never "auto", and `reason` says why it is."""

    method: str
    model: Model
    input_shape: tuple[int, ...]  # Channels, height and width.
    output_shape: tuple[int, ...]
    input_white: float
    output_white: float
    output_range: tuple[float, float]
    reason: str = ASKED_FOR
    verdict: Verdict | None = None
    #: The method that was asked for, under "method", and its options.
    record: Mapping[str, Any] = field(default_factory=dict)
    #: A face that any of these rejects is left to the blind restorer.
    signatures: tuple[Signature, ...] = ()
    #: Whether a grey face is denied the colour of the clean faces.
    keeps_grey: bool = False
    #: How the blind restorer helps. None where the results owe nothing to it.
    assistant: Assistant | None = None

    def restore(self, images: np.ndarray) -> np.ndarray:
        """Restore aligned faces of the degraded set's size and units, N×H×W or N×H×W×3 (or one H×W).

        The result is float32, with the size, channels and units of the clean set.
        """
        if isinstance(images, np.ndarray) and images.ndim == 2:
            return self.restore(images[None])[0]
        planes = self._planes(images)
        restored, rejected = np.empty((len(planes), *self.output_shape), np.float32), self.rejects(planes)
        restored[~rejected] = self.restore_planes(planes[~rejected])
        for at in np.flatnonzero(rejected):
            restored[at] = with_channels(
                restore_alone(planes[at], restored.shape[2:])[None], restored.shape[1]
            )
        return channels_last((restored * np.float32(self.output_white / 255)).clip(*self.output_range))

    def is_unfamiliar(self, images: np.ndarray) -> np.ndarray:
        """For each face of a stack, whether it is unlike the learned camera's, and left to the blind restorer."""
        return self.rejects(self._planes(images))

    def restore_planes(
        self, planes: np.ndarray, surroundings: Sequence[Surroundings | None] = ()
    ) -> np.ndarray:
        """The restorations, unclipped, of N×C×H×W familiar faces from 0 to 255.

        Given the `surroundings` of a face, the blind restorer works on its photo and not on its crop.
        """
        restored, assistant = np.empty((len(planes), *self.output_shape), np.float32), self.assistant
        seen, assisted = with_channels(planes, self.input_shape[0]), bool(assistant and assistant.share)

        def assist(at: int) -> None:
            assert assistant
            if surroundings and (around := surroundings[at]):
                restored[at] = around.assisted(restored[at], assistant)
            else:
                blind = assistant.restore(seen[at, None], restored.shape[2:])
                restored[at] = assistant.joined(restored[at, None], blind)[0]

        with stage(0, 0.5 if assisted else 1):
            for start, step in in_stages(range(0, len(planes), _BATCH)):
                with step:
                    restored[start : start + _BATCH] = self.model.predict(seen[start : start + _BATCH])
        if assisted:
            with stage(0.5, 1):
                parallel_map(assist, range(len(planes)))
        if self.keeps_grey:
            grey = ~has_colour(seen)
            restored[grey] = with_channels(restored[grey], 1)
        return restored

    def rejects(self, planes: np.ndarray) -> np.ndarray:
        """`is_unfamiliar` for N×C×H×W faces from 0 to 255."""
        # A grey camera took no colour photo. Where the results are grey too, both sets may have been made so.
        grey_camera = (self.keeps_grey or bool(self.signatures)) and self.input_shape[0] < self.output_shape[
            0
        ]
        rejected = has_colour(planes) & grey_camera
        for signature in self.signatures if len(planes) else ():
            rejected |= signature.rejects(with_channels(planes, self.input_shape[0]))
        return rejected

    def _planes(self, images: np.ndarray) -> np.ndarray:
        planes = checked_planes("degraded", images)
        if planes.shape[2:] != self.input_shape[1:]:
            raise BayesLensError(
                f"This restorer takes aligned faces of {self.input_shape[1]}×{self.input_shape[2]} pixels, "
                f"not {planes.shape[2]}×{planes.shape[3]}."
            )
        return to_levels(planes, self.input_white)
