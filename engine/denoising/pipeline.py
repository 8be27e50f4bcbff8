"""The one way through denoising, which the API, the command and the window all take."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from bayeslens.engine.denoising.inputs import NoisyInput
from bayeslens.engine.denoising.noise import NoiseModel, ShotNoise, camera_noise
from bayeslens.engine.denoising.noise.white import noise_field, with_field
from bayeslens.engine.denoising.plan import Noise, NoisyPlane, Plan
from bayeslens.engine.denoising.tiles import Tile, float_type
from bayeslens.engine.errors import require_number
from bayeslens.engine.images import Image
from bayeslens.engine.images.image import Index
from bayeslens.engine.jobs import silent
from bayeslens.engine.methods import ConfiguredMethod, Method
from bayeslens.engine.sparse.prior import SparsePrior

# A channel's noise is found on this many of its planes, which give this many pixels between them.
_SAMPLED_PLANES, _SAMPLED_PIXELS = 5, 2_000_000
# Plane n gets its added noise from the seed plus n times this, so that no two planes or seeds share a field.
_SEED_STEP = 1 << 32


class Pipeline:
    """Plans for the planes of one input. It keeps the latest plane, and the noise found in each channel.

    `draw_field(shape, seed)` gives the unit noise to add; a caller may cache it. Not thread-safe.
    """

    def __init__(
        self, source: NoisyInput, draw_field: Callable[[tuple[int, ...], int], np.ndarray] = noise_field
    ) -> None:
        self.input, self._draw_field = source, draw_field
        self._latest: tuple[Index, Image, NoisyPlane] | None = None
        self._found: dict[tuple[Method[Plan], int], Noise] = {}

    def read(self, index: Index) -> tuple[Image, NoisyPlane]:
        """A plane as it is stored, and as denoisers get it: with any noise added and its gaps filled."""
        if self._latest is None or self._latest[0] != index:
            self._latest = None
            self._latest = index, *self._read(index)
        return self._latest[1:]

    def plane_for(self, method: Method[Plan], index: Index) -> NoisyPlane:
        """The planes of one channel all get the same noise, so that they do not flicker."""
        plane, image = self.read(index)[1], self.input.image
        if plane.noise is not None or np.prod(image.stack_shape) == image.length("C"):
            return plane
        return replace(plane, noise=self.channel_noise(method, image.channel_of(index)), noise_measured=True)

    def channel_noise(self, method: Method[Plan], channel: int) -> Noise:
        """What the method takes a channel's noise to be, from planes all through the stack."""
        if (method, channel) not in self._found:
            indices = self.input.image.sample_indices(channel, _SAMPLED_PLANES)
            with silent():
                self._found[method, channel] = method.configure({}).run(self._mosaic(indices)).noise
        return self._found[method, channel]

    def plan(self, method: ConfiguredMethod[Plan], index: Index, priors: Sequence[SparsePrior] = ()) -> Plan:
        """The plan for a plane, with its neighbours' help, and with its gaps put back."""
        stored, plane = self.read(index)[0], self.plane_for(method.method, index)
        plan = method.run(plane.with_priors(priors) if priors else plane)
        if plane.noise and not plane.noise_measured:
            plan = replace(plan, noise=plane.noise)  # As it was given, whatever the method made of it.
        if self.input.neighbours and self.input.image.is_stack:
            from bayeslens.engine.denoising.stacks.neighbours import nearest_planes, with_neighbours

            lines = nearest_planes(self.input.image, index, self.input.neighbours)
            neighbours = [(self._read(each)[1] for each in line) for line in lines]
            plan = with_neighbours(plan, plane, neighbours, method)
        return plan if stored.missing is None else replace(plan, render=partial(_with_gaps, plan, stored))

    def _read(self, index: Index) -> tuple[Image, NoisyPlane]:
        image = self.input.image
        stored = image.plane(index)
        pixels = stored.values
        if stored.missing is not None:
            from bayeslens.engine.denoising.gaps import fill_gaps

            pixels = fill_gaps(pixels, stored.missing)
        pixels, noise = self._with_noise(pixels, index)
        scientific = not (image.metadata.is_photo or image.is_colour)
        return stored, NoisyPlane(pixels, image.white, noise, scientific=scientific, ignored=_ignored(stored))

    def _with_noise(self, pixels: np.ndarray, index: Index) -> tuple[np.ndarray, Noise | None]:
        image, setting = self.input.image, self.input.noise
        given = self.input.given_noise(image.channel_of(index))
        if given is None or isinstance(given, NoiseModel | ShotNoise):
            return pixels, given
        require_number("σ", given, 0)
        seed = setting.seed + _SEED_STEP * (
            int(np.ravel_multi_index(index, image.stack_shape)) if index else 0
        )
        if setting.added == "camera":
            return camera_noise(pixels, given, seed)
        if setting.added:
            pixels = with_field(pixels, self._draw_field(pixels.shape, seed), given)
        return pixels, NoiseModel.white(float(given))

    def _mosaic(self, indices: Sequence[Index]) -> NoisyPlane:
        """A band from the middle of each plane, one under the other."""
        if len(indices) == 1:
            return self._read(indices[0])[1]
        height, width = self.input.image.size
        rows = min(height, max(64, _SAMPLED_PIXELS // (len(indices) * width)))
        band = slice((height - rows) // 2, (height + rows) // 2)
        bands, masks = [], []
        for index in indices:
            plane = self._read(index)[1]
            bands.append(plane.pixels[band].copy())
            masks.append(
                np.zeros((rows, width), bool) if plane.ignored is None else plane.ignored[band].copy()
            )
        ignored = np.vstack(masks)
        return replace(plane, pixels=np.vstack(bands), ignored=ignored if ignored.any() else None)


def _ignored(plane: Image) -> np.ndarray | None:
    masks = []
    if plane.missing is not None:
        from bayeslens.engine.denoising.gaps import wide_gaps

        masks.append(wide_gaps(plane.missing))
    # An alpha that hides everything says nothing of which pixels count.
    if plane.alpha is not None and plane.alpha.any() and not plane.alpha.all():
        masks.append(plane.alpha == 0)
    return np.any(masks, axis=0) if masks else None


def _with_gaps(plan: Plan, stored: Image, tile: Tile) -> np.ndarray:
    assert stored.missing is not None
    gaps = stored.values[tile].astype(float_type(stored.values))
    return np.where(stored.missing[tile], gaps, plan.render(tile))
