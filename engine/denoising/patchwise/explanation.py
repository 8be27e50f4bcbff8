"""What the posterior says about each place in an image, for a person to look at."""

from dataclasses import dataclass

import numpy as np

from bayeslens.engine.denoising.patchwise.patches import at_least, patch_starts, patch_streams
from bayeslens.engine.denoising.patchwise.plan import PatchPlan
from bayeslens.engine.denoising.patchwise.shrinkage import (
    AtomCurves,
    PatchShrinkage,
    ShareCurves,
    SizePosterior,
)
from bayeslens.engine.jobs import parallel_map
from bayeslens.engine.sparse.estimators import batch_slices


@dataclass(frozen=True)
class BlockMaps:
    """One value for each of the paper's blocks."""

    support_size: np.ndarray
    #: The root of the expected squared error of a pixel, in the image's units.
    expected_error: np.ndarray
    #: How many atoms MAP keeps.
    map_size: np.ndarray


@dataclass(frozen=True)
class PatchExplanation:
    """One patch's atoms. Its own arrays lie on the size×size frequency grid."""

    top: int
    left: int
    coefficients: np.ndarray
    inclusion: np.ndarray
    map_support: np.ndarray
    random_omp_share: np.ndarray
    expected_error: float
    shrinkage: PatchShrinkage
    shares: ShareCurves
    sizes: SizePosterior
    #: The curves of the atom on which MAP and MMSE differ most.
    disputed: AtomCurves

    @property
    def map_size(self) -> int:
        return int(self.map_support.sum())


def block_maps(plan: PatchPlan, channel: int = 0) -> BlockMaps:
    image, patch_filter, size = plan.image, plan.filters[channel], plan.settings.patch_size
    pixels = at_least(image.pixels, size)
    rows, columns = (patch_starts(length, size, size) for length in pixels.shape[:2])
    tops, lefts = np.repeat(rows, len(columns)), np.tile(columns, len(rows))

    def measure(part: slice) -> np.ndarray:
        top, left = tops[part.start], lefts[part].min()
        plane = image.planes(pixels[top : tops[part.stop - 1] + size, left : lefts[part].max() + size])[
            channel
        ]
        inference = patch_filter.model.infer(
            patch_filter.analyse(plane, tops[part] - top, lefts[part] - left)
        )
        error = np.sqrt(patch_filter.model.expected_error(inference)) * (image.sigma / size)
        kept = patch_filter.model.kept_shares("map", inference).sum(axis=0)
        return np.array([inference.inclusion.sum(axis=0), error, kept])[:, : part.stop - part.start]

    return BlockMaps(
        *np.hstack(parallel_map(measure, batch_slices(len(tops)))).reshape(3, len(rows), len(columns))
    )


def explain_patch(plan: PatchPlan, row: int, column: int, channel: int = 0) -> PatchExplanation:
    """The plan's patch whose centre is nearest to a pixel, with the very draws that Random-OMP makes there."""
    image, settings, patch_filter = plan.image, plan.settings, plan.filters[channel]
    size, model, corner = settings.patch_size, patch_filter.model, np.zeros(1, int)
    top, left = (
        int(starts[np.abs(starts + (size - 1) / 2 - at).argmin()])
        for starts, at in zip(plan.starts, (row, column), strict=True)
    )
    plane = image.planes(at_least(image.pixels[top : top + size, left : left + size], size))[channel]
    inference = model.infer(patch_filter.analyse(plane, corner, corner))
    streams = patch_streams(settings.seed, (channel, top, left), corner, corner)
    coefficients, inclusion, support, share = (
        batch[:, 0].reshape(size, size)
        for batch in (
            inference.coefficients.astype(float) * image.sigma,
            inference.inclusion,
            model.kept_shares("map", inference),
            model.kept_shares("random-omp", inference, streams, settings.runs),
        )
    )
    error = float(np.sqrt(model.expected_error(inference)[0])) * image.sigma / size
    shrinkage = PatchShrinkage(model, inference, image.sigma, int(streams[0]), settings.runs)
    disputed = np.abs((inclusion - support).ravel() * model.shrinkage * coefficients.ravel()).argmax()
    curves = (
        shrinkage.share_curves(int(support.sum())),
        shrinkage.sizes(),
        shrinkage.atom_curves(int(disputed)),
    )
    return PatchExplanation(top, left, coefficients, inclusion, support, share, error, shrinkage, *curves)
