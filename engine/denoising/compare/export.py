"""Denoising whole files, plane by plane, so that memory follows the plane and not the stack."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from bayeslens.engine.denoising.compare.comparison import Comparison
from bayeslens.engine.denoising.compare.records import record, score_row
from bayeslens.engine.denoising.compare.results import Request, Result
from bayeslens.engine.denoising.inputs import NoisyInput
from bayeslens.engine.denoising.plan import Plan
from bayeslens.engine.images import Output
from bayeslens.engine.jobs import in_stages
from bayeslens.engine.methods import ConfiguredMethod

_NO_PIXELS = np.empty((0, 0))


@dataclass(frozen=True)
class Exported:
    path: Path
    #: The noise level of each channel that is denoised apart.
    sigmas: tuple[float, ...]
    psnr: float | None
    notes: tuple[str, ...]
    #: For `write_scores`.
    scores: list[object]


def export_denoised(
    source: NoisyInput, method: ConfiguredMethod[Plan], output: Output, name: str | None = None
) -> Exported:
    """Denoise every plane and write the result like its source. `name` is the image's in the scores."""
    image, comparison = source.image, Comparison(spare_results=0)
    output.check(image)
    finished: list[Result] = []

    def denoised_planes() -> Iterator[np.ndarray]:
        for index, step in in_stages(list(image.indices())):
            with step:
                result = comparison.run(Request(source, (method,), index))[-1]
            finished.append(replace(result, pixels=_NO_PIXELS, noisy=_NO_PIXELS, stored=image))
            yield result.pixels
            del result  # Or it would stay in memory while the next plane is denoised.

    # A file's description comes before its pixels, so that of a stack has the notes of its first plane only.
    planes = denoised_planes()
    planes = chain(iter([next(planes)]), planes)
    sigmas = comparison.channel_sigmas(method) if image.is_stack else (finished[0].sigma or 0.0,)
    description = record(finished[0], sigmas)
    path = output.write(planes if image.is_stack else next(planes), image, description)
    total = _total(finished)
    return Exported(path, sigmas, total.psnr, total.notes, score_row(total, name, description))


def _total(results: list[Result]) -> Result:
    """The planes' times, notes and scores as those of one image."""
    total = replace(
        results[0],
        seconds=sum(result.seconds for result in results),
        fit_seconds=sum(result.fit_seconds for result in results),
        notes=tuple(dict.fromkeys(note for result in results for note in result.notes)),
    )
    if len(results) == 1 or total.psnr is None:
        return total
    error = np.mean(10 ** (-np.array([result.psnr for result in results], float) / 10))
    ssim = float(np.mean(np.array([result.ssim for result in results], float)))
    return replace(total, psnr=-10 * math.log10(error) if error else math.inf, ssim=ssim)
