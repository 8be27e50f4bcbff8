"""What is to be denoised: an image, and where its noise comes from."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from bayeslens.engine.denoising.plan import Noise
from bayeslens.engine.errors import BayesLensError
from bayeslens.engine.images import Image
from bayeslens.engine.options import Option, checked_values

NOISE_KINDS = ("white", "camera")
NEIGHBOURS = Option(
    "neighbours",
    "Neighbours",
    6,
    "How many nearby planes of a stack may help each plane, where they look alike. With 0 each is denoised alone.",
    (0, 32),
)
SHOT_NOISE_OPTIONS = (
    Option("gain", "Gain", None, "What one photon adds to a pixel's value.", (1e-12, 1e12)),
    Option("offset", "Offset", 0.0, "The value of a pixel that gets no light.", (-1e12, 1e12)),
    Option("read_noise", "Read noise", 0.0, "The standard deviation of the noise without light.", (0, 1e12)),
)

#: A σ in the image's units, a model, None to have it estimated, or one of those for each channel of a stack.
GivenNoise: TypeAlias = float | Noise | tuple[float | Noise | None, ...] | None


def shot_noise(values: Mapping[str, Any]) -> Noise:
    """From the values of `SHOT_NOISE_OPTIONS`."""
    from bayeslens.engine.denoising.noise import ShotNoise

    return ShotNoise(**checked_values(SHOT_NOISE_OPTIONS, values))


@dataclass(frozen=True)
class NoiseSetting:
    #: With `added`, the σ to add.
    given: GivenNoise = None
    #: One of NOISE_KINDS to add to a clean image, or None if the image is noisy already.
    added: str | None = None
    seed: int = 0


@dataclass(frozen=True)
class NoisyInput:
    """All that decides a result, apart from the method. Images compare by identity."""

    image: Image
    noise: NoiseSetting = NoiseSetting()
    neighbours: int = 0

    def __post_init__(self) -> None:
        NEIGHBOURS.check(self.neighbours, {})
        given, channels = self.noise.given, self.image.length("C")
        if isinstance(given, tuple) and len(given) != channels:
            raise BayesLensError(
                f"The noise is given for {len(given)} separate channels, and the image has {channels}."
            )

    def given_noise(self, channel: int) -> float | Noise | None:
        given = self.noise.given
        return given[channel] if isinstance(given, tuple) else given
